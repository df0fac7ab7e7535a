"""Claims, each measured through the public API of collapsetheory.

    papers/      published claims, a folder for each source
    findings/    this project's own claims
    shared/      training runs and wording that several checks use
    recorded/    each check's last result, from which docs/paper-checks.md is written

To add a check, put a module in its source's folder (`check.Check` says what it holds), and run
``python -m paper_checks NAME --record``. A new source needs a folder with an ``__init__.py``, whose
docstring opens with the heading for the manual.
"""
