"""Print the package's dependencies without torch, each pinned to its declared minimum."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in [*project["dependencies"], *extras["dask"], *extras["parquet"]]:
    print(requirement.replace(">=", "=="))
