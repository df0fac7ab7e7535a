"""Where the reader of models finds the precision of a layer."""

from collapsetheory._core.rounding import Precision

__all__ = ["Precision"]
