"""How a measure says that it has no value."""

from collapsetheory._core.errors import InputError

UNDEFINED = "undefined"  # what a table shows in place of the number


class UndefinedError(InputError):
    """The measure has no value on these features. The message names the layer and the cause."""


class UndefinedWarning(UserWarning):
    """Some entries of a similarity matrix have no value, and hold NaN."""
