"""Functions for the sweep's tests. Workers import them from here."""

import functools
import os
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import collapsetheory as ct


def mark(marks, name):
    """Note that a job has started, and in which process, so that reruns can be counted."""
    with (Path(marks) / str(name)).open("a") as file:
        print(os.getpid(), file=file)


def solve(K, marks, pause=0.0):
    with suppress(KeyboardInterrupt):  # as a training loop does that returns what it has so far
        mark(marks, K)
        time.sleep(pause)
    solution = ct.srg(ct.DUFM(4, K))
    return {"loss": solution.loss, "values": solution.spectra[-1].values}


def show(**arguments):
    return repr(arguments)


def echo(value):
    return value


def triple(x):
    return 3 * x


def times(x, factor):
    return factor * x


def append_and_count(items, item):
    items.append(item)
    return len(items)


def scaled(function, factor):
    @functools.wraps(function)
    def wrapper(x):
        return factor * function(x)

    return wrapper


@functools.cache
def decorated(x):
    return x + 1


@dataclass
class Scaler:
    factor: object

    def job(self, x):
        return float(self.factor * x)

    def __call__(self, x):
        return self.job(x)


class Square:
    power = 2

    @classmethod
    def job(cls, x):
        return x**cls.power


class Cube(Square):
    power = 3


class TwoPartError(Exception):
    """It pickles, but does not unpickle."""

    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def misbehave(how):
    match how:
        case "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        case "exits":
            raise SystemExit("it gave up")
        case "returns a lock":
            return threading.Lock()
        case "returns a set":
            return {1, 2}
        case "raises in two parts":
            raise TwoPartError("this", "that")
        case "raises a lock":
            raise ValueError("held", threading.Lock())
    return how
