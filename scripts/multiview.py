"""Train the four learners of the multi-view model. This is ``collapsetheory multiview``."""

import sys

from collapsetheory.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["multiview", *sys.argv[1:]]))
