"""The printed formula of the residual model's collapsed solution."""

from dataclasses import replace

import pytest

import collapsetheory as ct
from collapsetheory import DUFM
from tests.oracles import close
from tests.writing.reader import Reading

ONE_DECAY = DUFM(8, 10, weight_decay=0.004, residual=True)
PROBLEMS = [
    ONE_DECAY,
    DUFM(3, 5, 4, 0.01, 0.002, loss="cross-entropy", residual=True),
    DUFM(4, 6, 3, [0.004, 0.001, 0.004, 0.02], 0.01, residual=True),
]


@pytest.mark.parametrize("p", PROBLEMS)
def test_the_text_gives_the_loss_and_the_threshold(p):
    display = ct.display(ct.dnc(p))
    other = ct.dnc(replace(p, n=2, feature_decay=0.003))
    reading = Reading(display.latex())
    assert float(reading.value("F", other.problem)) == close(other.loss, 1e-12)
    assert float(reading.value(r"\bar{\lambda}_{*}", other.problem)) == close(other.threshold, 1e-9)
    assert float(display.evaluate(other.problem)) == close(other.loss, 1e-14)
    assert float(display.evaluate(other.problem, "lambdabar_*")) == close(other.threshold, 1e-13)


@pytest.mark.parametrize("change", [{"residual": False}, {"weight_decay": [0.004] * 7 + [0.001]}])
def test_it_refuses_problems_that_it_is_not_for(change):
    with pytest.raises(ct.InputError, match="outside this display's range"):
        ct.display(ct.dnc(ONE_DECAY)).evaluate(replace(ONE_DECAY, **change))
