"""Draw the atlas and some of its geometries into docs/figures."""

from pathlib import Path

from collapsetheory import atlas
from collapsetheory.plots.atlas import geometries, table

FOLDER = Path(__file__).parent.parent / "docs" / "figures"
CELLS = [(2, 27), (3, 7), (4, 16), (8, 8), (8, 28)]

if __name__ == "__main__":
    table().savefig(FOLDER / "atlas.png", dpi=130)
    figure = geometries([atlas.entry(*cell) for cell in CELLS])
    figure.savefig(FOLDER / "atlas-geometries.png", dpi=130)
