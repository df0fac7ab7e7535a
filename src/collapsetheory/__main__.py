"""``python -m collapsetheory`` is the ``collapsetheory`` command."""

from collapsetheory.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
