"""Draw the map of depth with and without shortcuts into docs/figures, and print its last panel."""

from pathlib import Path

from tabulate import tabulate

import collapsetheory as ct
from collapsetheory.plots.residual import draw

PICTURE = Path(__file__).parent.parent / "docs" / "figures" / "residual.png"
DOTS_AN_INCH = 150
DEPTHS = (2, 3, 4, 6, 8, 12, 16, 24, 32)
CLASSES = (3, 5, 10, 20, 50, 100, 200, 500, 1000)

if __name__ == "__main__":
    found = ct.residual_map(DEPTHS, CLASSES)
    draw(found).savefig(PICTURE, dpi=DOTS_AN_INCH)
    ratios = found.residual / found.collapsed
    print(tabulate(ratios, headers=["K", *map(str, DEPTHS)], showindex=CLASSES, floatfmt=".3f"))
