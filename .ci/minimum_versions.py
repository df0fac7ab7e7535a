"""Print the package's dependencies without torch, each pinned to its declared minimum."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirement in [*project["dependencies"], *project["optional-dependencies"]["dask"]]:
    print(requirement.replace(">=", "=="))
