"""What a similarity measure is, and the registry through which everything else finds them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeAlias

from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError
from collapsetheory.measure._registry import Measure, MeasureRegistry
from collapsetheory.measure._similarity.covariances import Covariances
from collapsetheory.measure._similarity.samples import PairedSamples

KernelName: TypeAlias = Literal["linear", "rbf"]
# The measure between a layer of the first side and one of the second, given by their indices.
# It raises UndefinedError where there is none. It is never asked about a constant layer.
PairValue: TypeAlias = Callable[[int, int], float]


@dataclass(frozen=True)
class SimilaritySettings:
    """The keywords of `similarity` that belong to one measure or another, with their defaults."""

    debiased: bool | None = None
    kernel: KernelName = "linear"
    bandwidth: float = 1.0
    variance: float = 0.99


class Option(NamedTuple):
    """A keyword of `similarity` that a measure takes, as a command would offer it.

    Attributes:
        name: The keyword.
        default: What the measure does without it. This also gives its type.
        help: What it means.
        choices: Its values, if they are names.
    """

    name: str
    default: bool | str | float
    help: str
    choices: tuple[str, ...] = ()


class Retention(Enum):
    """What must be kept of data that is too long to hold."""

    COVARIANCES = auto()
    COVARIANCES_AND_NORMS = auto()  # as `Covariances` with `norms`
    SAMPLES = auto()  # nothing shorter will do, so very long data is refused


def _no_checks(settings: SimilaritySettings) -> None:
    """A measure without options has nothing to check."""


def _covariances_suffice(settings: SimilaritySettings) -> Retention:
    return Retention.COVARIANCES


@dataclass(frozen=True, kw_only=True)
class SimilarityMeasure(Measure):
    """One `method` of `similarity`, of the calls on models and of ``collapsetheory compare``.

    `from_samples` and `from_covariances` do the work that the pairs of layers share, and return
    the function that gives each pair's value. Some of the layers that they get may be constant.

    Attributes:
        from_samples: For samples that are all at hand.
        from_covariances: For data that was too long to hold.
        options: The settings that it takes. Any other one is refused.
        check: Raises `InputError` for bad values of those.
        title: Its name with those settings, if that is more than its label.
        retention: What it needs of long data, under those settings.
    """

    from_samples: Callable[[PairedSamples, SimilaritySettings], PairValue]
    from_covariances: Callable[[Covariances, SimilaritySettings], PairValue]
    options: tuple[Option, ...] = ()
    check: Callable[[SimilaritySettings], None] = _no_checks
    title: Callable[[SimilaritySettings], str] | None = None
    retention: Callable[[SimilaritySettings], Retention] = _covariances_suffice


SIMILARITY_MEASURES: MeasureRegistry[SimilarityMeasure] = MeasureRegistry()
"""Every `method` of `similarity` by name. Printing it lists their formulas, ranges and sources."""

_DEFAULTS = SimilaritySettings()


@dataclass(frozen=True)
class SimilarityMethod:
    """A measure with settings that it accepts."""

    measure: SimilarityMeasure
    settings: SimilaritySettings = _DEFAULTS

    def __post_init__(self) -> None:
        self.measure.check(self.settings)
        given = self.settings
        if not given.debiased:  # no other measure is debiased, so saying so asks for nothing
            given = replace(given, debiased=None)
        for name, value in vars(given).items():
            if value != getattr(_DEFAULTS, name) and not _takes(self.measure, name):
                owners = [each.label for each in SIMILARITY_MEASURES.values() if _takes(each, name)]
                raise InputError(
                    f"{name} applies only to {' and '.join(owners)}, got it with {self}"
                )

    @classmethod
    def named(cls, name: str, settings: SimilaritySettings) -> "SimilarityMethod":
        """Look up a user's `method`."""
        return cls(SIMILARITY_MEASURES[choice("method", name, SIMILARITY_MEASURES)], settings)

    def __str__(self) -> str:
        title = self.measure.title
        return self.measure.label if title is None else title(self.settings)


def _takes(measure: SimilarityMeasure, setting: str) -> bool:
    return any(option.name == setting for option in measure.options)
