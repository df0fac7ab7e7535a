"""How a run can end."""

from enum import StrEnum


class Status(StrEnum):
    """How a run ended. The first that applies is given.

    Attributes:
        DIVERGED: The loss overflowed.
        ZERO: H1 and the weight matrices have vanished.
        LOST_CLASSES: The outputs no longer tell all classes apart.
        NO_MINIMUM: It took all its steps, and a factor without decay would grow for ever.
        CONVERGED: It passed the test of stationarity, and its ranks have stopped falling.
        OUT_OF_STEPS: None of these.
        UNFINISHED: Only in the checkpoint of an interrupted job.
    """

    DIVERGED = "diverged"
    ZERO = "zero solution"
    LOST_CLASSES = "lost classes"
    NO_MINIMUM = "no minimum"
    CONVERGED = "converged"
    OUT_OF_STEPS = "out of steps"
    UNFINISHED = "unfinished"
