"""What a check is, and what it returns."""

from typing import NamedTuple, Protocol

import numpy as np


class Outcome(NamedTuple):
    """What a check found.

    Attributes:
        holds: Whether the measurement meets the prediction.
        measurement: The numbers. Where they are random, also the seeds and an interval.
        cause: Why the claim fails. It is shown only if it does.
    """

    holds: bool | np.bool_
    measurement: str
    cause: str = ""


class Check(Protocol):
    """A module that tests one claim. Its file's name is the check's name.

    Attributes:
        SOURCE: Who makes the claim, and how we know of it.
        CLAIM: The claim, in one sentence.
        PREDICTION: What the measurement must show, with its tolerance, stated before the run.
    """

    SOURCE: str
    CLAIM: str
    PREDICTION: str

    def measure(self) -> Outcome:
        """Run the experiment. A claim that does not reproduce is a result, not an error."""
