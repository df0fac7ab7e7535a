from argparse import ArgumentParser
from dataclasses import fields

import pytest

from collapsetheory import DUFM, bracket
from collapsetheory.cli._problem import add_problem


def test_losses_and_formulas(run):
    printed = run("solve --L 4 --K 10 --n 50 --weight-decay 0.004 --digits 25").out
    assert "0.1748260226723609933891552" in printed and r"\min_{u \ge 0}" in printed
    assert "Zhu et al." in run("solve --L 1 --K 3 --loss cross-entropy").out


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_the_bracket_is_printed(run, loss):
    assert str(bracket(DUFM(3, 7, loss=loss))) in run(f"solve --L 3 --K 7 --loss {loss}").out
    assert "solution is optimal" in run(f"solve --L 3 --K 2 --loss {loss}").out


def test_a_problem_without_a_known_solution(refusal):
    assert "ct.train" in refusal("solve --L 2 --K 3 --layer-norm")


def test_every_argument_of_a_problem_is_an_option():
    parser = ArgumentParser()
    add_problem(parser)
    options = vars(parser.parse_args(["--L", "2", "--K", "3"]))
    assert set(options) == {field.name for field in fields(DUFM)}
