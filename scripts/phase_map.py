"""The same as ``collapsetheory phase-map``."""

import sys

from collapsetheory.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["phase-map", *sys.argv[1:]]))
