"""Training: gradient descent on the DUFM, in many runs at once.

`train` checks its arguments (`_settings`), draws the starts (`_starts`) and hands the runs to a
`_job`. That divides them into groups (`_group`), whose runs share machines (`_batch`) and descend
at a `_fixed_rate` or an `_automatic` one. A run that has settled gets the `_polish` and its test.
`_endings` says how a run has ended, and `_free_factors` what a decay of zero changes in that.
"""

from collapsetheory.solvers.descent._train import train

__all__ = ["train"]
