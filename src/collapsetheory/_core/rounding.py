"""A user's numbers, and how much of them is rounding.

A matrix of low rank has full rank once it is rounded, and a measure that magnifies small singular
values would then report the rounding. So each input is read with its `Precision`, which is judged
from the values as well as their type: widening them, or saving them as text, hides nothing.
"""

import math
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal, DecimalTuple
from functools import reduce
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.arrays import FloatArray
from collapsetheory._core.errors import InputError

Matrix: TypeAlias = Annotated[FloatArray, "row", "column"]

DOUBLE_EPS = float(np.finfo(np.float64).eps)
_SINGLE_EPS = float(np.finfo(np.float32).eps)
# The relative error of the sums that made a layer. Half precision takes them in float32 too.
ARITHMETIC_ERROR = 4 * _SINGLE_EPS

_FLOAT16_BITS = 11  # of the significand
_SINGLE_BITS = 24
_GLANCED_ENTRIES = 13
_INSPECTED_ENTRIES = 509  # a prime, so that evenly spaced entries do not all share a column
_INSPECTED_DECIMALS = 64
# Short decimals count as rounded only if there are too many for a typed example, and if they
# have more places than a count or a score would.
_FEWEST_DECIMALS = 24
_FEWEST_PLACES = 2
# With more digits than these, text is as exact as the type that it is read into.
_MOST_DIGITS = {np.dtype(np.float32): 7, np.dtype(np.float64): 13}
_HALF_WITNESSES = 6  # so many values that just fit a half-precision type do not do so by chance
_CLEAR_MARGIN = 16  # a spacing this many times the error of the text shows through the text


class Precision(NamedTuple):
    """How finely numbers were stored.

    Attributes:
        eps: The spacing of the numbers at 1. It grows and shrinks with them.
        tiny: The size below which that spacing stops shrinking.
        step: The spacing of a fixed number of decimal places, or 0.
    """

    eps: float
    tiny: float
    step: float = 0.0

    @property
    def coarse(self) -> bool:
        """Whether storing the numbers may have lost more than float32 would."""
        return self.eps > _SINGLE_EPS or self.step > 0

    def joined(self, other: "Precision") -> "Precision":
        """The precision of numbers that went through both."""
        return Precision(
            max(self.eps, other.eps), max(self.tiny, other.tiny), max(self.step, other.step)
        )

    def storage_errors(self, sizes: FloatArray) -> FloatArray:
        """The most that storing can have moved numbers of these absolute values."""
        return (self.eps * np.maximum(sizes, self.tiny) + self.step) / 2

    def errors(self, sizes: FloatArray) -> FloatArray:
        """The storage errors, and those of the arithmetic that made the numbers."""
        arithmetic = 4 * DOUBLE_EPS if self == DOUBLE else ARITHMETIC_ERROR
        return self.storage_errors(sizes) + arithmetic * np.maximum(sizes, self.tiny)


DOUBLE = Precision(DOUBLE_EPS, float(np.finfo(np.float64).tiny))
SINGLE = Precision(_SINGLE_EPS, float(np.finfo(np.float32).tiny))
_FLOAT16 = Precision(2.0**-10, 2.0**-14)
_BFLOAT16 = Precision(2.0**-7, SINGLE.tiny)


def as_array(name: str, value: object) -> NDArray[np.generic]:
    """Return an array, a tensor or nested lists as an array, without a copy if none is needed."""
    torch = sys.modules.get("torch")  # whoever holds a tensor has imported it
    if torch is not None and isinstance(value, torch.Tensor):
        tensor = value.detach().cpu().to_dense()
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()  # numpy has no bfloat16
        return np.asarray(tensor.numpy(force=True))
    if isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        raise InputError(f"{name} must have no masked entries; drop those samples")
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} must be one rectangular array or tensor: {error}") from None


def as_floats(name: str, value: object) -> FloatArray:
    """Return real numbers of any shape in float64, or in float32 if they came so."""
    array = as_array(name, value)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a dense array of real numbers, got {type(value).__name__} "
            f"of dtype {array.dtype}"
        )
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must have samples and features, got shape {array.shape}")
    floats: FloatArray = array.astype(
        np.float32 if array.dtype == np.float32 else float, copy=False
    )
    return floats


def largest_size(name: str, floats: FloatArray) -> float:
    """Return the largest absolute value, if every value is finite."""
    largest = float(np.maximum(floats.max(), -floats.min()))
    if not np.isfinite(largest):
        bad = np.argwhere(~np.isfinite(floats))
        raise InputError(
            f"{name} must be finite, got {floats[tuple(bad[0])]} at index {bad[0].tolist()} "
            f"({len(bad):,} in all); drop those samples, or check whether training diverged"
        )
    return largest


def precision_of(value: object) -> Precision:
    """The precision of the type of an array or a tensor. Its values are not read."""
    torch = sys.modules.get("torch")
    dtype = getattr(value, "dtype", None)
    if torch is not None and isinstance(dtype, torch.dtype) and dtype.is_floating_point:
        info = torch.finfo(dtype)
    elif isinstance(dtype, np.dtype) and dtype.kind == "f":
        info = np.finfo(dtype)
    else:
        return DOUBLE
    return DOUBLE.joined(Precision(float(info.eps), float(info.tiny)))


def precision_in(floats: FloatArray) -> Precision:
    """The precision that finite values show: of a narrower type, of decimal text, or of both.

    Whole numbers are exact, and so are a few short ones, such as a typed example has.

    Examples:
        >>> roots = np.sqrt(np.arange(100.0))
        >>> precision_in(roots) == DOUBLE, precision_in(np.float64(np.float32(roots))) == SINGLE
        (True, True)
        >>> precision_in(roots.round(4)).step
        0.0001
    """
    if _is_plainly_full(floats):
        return SINGLE if floats.dtype == np.float32 else DOUBLE
    values = _some_sizes(floats)
    largest = values.max(initial=0)
    if not SINGLE.tiny < largest < 1 / SINGLE.tiny:
        return DOUBLE
    if largest < 1 / SINGLE.eps and not np.any(values % 1):
        return DOUBLE
    fits_single = np.all(values.astype(np.float32) == values)
    text = _decimal_precision(values.astype(np.float32) if fits_single else values)
    if text is None and not fits_single:
        return DOUBLE
    slack = np.zeros_like(values) if text is None else text.storage_errors(values)
    for half in (_FLOAT16, _BFLOAT16):
        if _witnesses(half, values, slack) >= _HALF_WITNESSES:
            return half
    if text is not None:
        return text
    return SINGLE if _witnesses(SINGLE, values, slack) else DOUBLE


def precision_of_pooled(precision: Precision, sample: object) -> Precision:
    """The precision of means over positions, given that of the entries and one sample of them.

    A mean that cancels, as after instance normalisation, keeps the float32 error of its terms.
    """
    if precision != SINGLE:
        return precision
    sizes = np.abs(as_floats("a layer", sample))
    typical = np.median(np.where(np.isfinite(sizes), sizes, 0))  # padding may hold anything
    return SINGLE._replace(tiny=max(float(typical), SINGLE.tiny))


def _is_plainly_full(floats: FloatArray) -> bool:
    """Whether one of a few entries needs the array's own type, as is usual. This saves time."""
    narrower_bits = _FLOAT16_BITS if floats.dtype == np.float32 else _SINGLE_BITS
    for place in range(0, floats.size, 1 + floats.size // _GLANCED_ENTRIES):
        value = floats.flat[place]
        fits_narrower = math.ldexp(math.frexp(value)[0], narrower_bits).is_integer()
        if not fits_narrower and len(_written(value).digits) > _MOST_DIGITS[floats.dtype]:
            return True
    return False


def _written(value: np.floating) -> DecimalTuple:
    """The digits and the exponent of the shortest text that gives this value in its type."""
    return Decimal(str(value)).as_tuple()


def _some_sizes(floats: FloatArray) -> FloatArray:
    """The distinct absolute values, in rising order, of entries from all over the array."""
    stride = floats.size / min(floats.size, _INSPECTED_ENTRIES)
    places = np.arange(0, floats.size - 0.5, stride).astype(int)
    sizes = np.sort(np.abs(floats.flat[places], dtype=float))
    distinct: FloatArray = sizes[1:][sizes[1:] > sizes[:-1]]
    return np.append(sizes[0], distinct) if sizes[0] > 0 else distinct


def _decimal_precision(values: FloatArray) -> Precision | None:
    """The precision of a format such as %.6f or %.4g, if one wrote all these values."""
    if len(values) < _FEWEST_DECIMALS:
        return None
    digits, places = [], []
    for value in values[:: 1 + len(values) // _INSPECTED_DECIMALS]:
        written = _written(value)
        if len(written.digits) > _MOST_DIGITS[values.dtype]:
            return None
        digits.append(len(written.digits))
        places.append(-int(written.exponent))
    if max(places) < _FEWEST_PLACES:
        return None
    if places.count(max(places)) >= digits.count(max(digits)):
        return SINGLE._replace(step=10.0 ** -max(places))
    if max(digits) <= _FEWEST_PLACES:  # round numbers of many sizes, such as 0.001 and 20
        return None
    return SINGLE._replace(eps=max(10.0 ** (1 - max(digits)), SINGLE.eps))


def _witnesses(precision: Precision, values: FloatArray, slack: FloatArray) -> int:
    """How many values need the last bits of a binary type; 0 unless all fit it within `slack`."""
    exponents = np.frexp(np.maximum(values, precision.tiny))[1]
    spacings = np.ldexp(precision.eps / 2, exponents)
    multiples = np.rint(values / spacings)
    if np.any(np.abs(multiples * spacings - values) > slack):
        return 0
    needs_last_bits = multiples % 8 != 0
    return int(np.count_nonzero(needs_last_bits & (spacings > _CLEAR_MARGIN * slack)))


def entry_errors(precision: Precision, squares: Matrix, ties: Matrix | float = 1.0) -> Matrix:
    """The likely error of each entry of a matrix whose rows are samples, or means of samples.

    Args:
        precision: Of the samples, and not `DOUBLE`.
        squares: The mean square of the samples behind each entry.
        ties: The share of those samples that are equal. Their errors do not average out.
    """
    squares = np.maximum(squares, precision.tiny**2)
    # A sum that nearly cancels keeps the error of its terms, which are of the row's size.
    errors: Matrix = ARITHMETIC_ERROR * np.sqrt(squares + squares.mean(axis=1, keepdims=True))
    errors += precision.storage_errors(np.sqrt(squares)) * np.sqrt(ties)
    return errors


class Rounding:
    """What the errors in the entries of a matrix can explain.

    In place of that matrix M, the methods take any R with RᵀR = MᵀM.

    Args:
        errors: Gives the `entry_errors`, in blocks of rows. It is called twice.

    Attributes:
        reach: No larger singular value is explained.
        mean_row_errors: The likely errors in the mean of the rows.
    """

    def __init__(self, errors: Callable[[], Iterable[Matrix]]) -> None:
        # Each column is in units of its own error, so that one large neuron hides no others.
        self._units = reduce(np.maximum, (block.max(axis=0) for block in errors()))
        row_squares = []
        column_squares = np.zeros(len(self._units))
        for block in errors():
            squares = (block / self._units) ** 2
            row_squares.append(squares.sum(axis=1))
            column_squares += squares.sum(axis=0)
        self._rows = sum(map(len, row_squares))
        # Independent errors have a spectral norm near their longest row plus longest column.
        self._floor = np.sqrt(column_squares.max()) + np.sqrt(np.concatenate(row_squares).max())
        self.reach = float(self._floor * self._units.max())
        self.mean_row_errors: FloatArray = self._units * np.sqrt(column_squares) / self._rows

    def rank(self, M: Matrix) -> int:
        """The number of singular values of M that these errors cannot explain.

        If an a × b matrix had rank r before rounding, its further singular values are those of
        an (a − r) × (b − r) block of errors. So the last few must be far smaller than the errors'
        whole norm, which a matrix of full rank often has several true ones below.
        """
        values = np.linalg.svd(M / self._units, compute_uv=False)
        ranks = np.arange(len(values))
        block_norms = np.sqrt(self._rows - ranks) + np.sqrt(M.shape[1] - ranks)
        explained = values <= np.minimum(block_norms, self._floor)
        return int(explained.argmax()) if explained.any() else len(values)

    def explains(self, M: Matrix) -> bool:
        """Whether M is nothing but these errors."""
        return bool(np.abs(M / self._units).max() <= self._floor) and self.rank(M) == 0


def spectrum_of(samples: Matrix, precision: Precision) -> FloatArray:
    """The singular values of a matrix, largest first, with zeros for those that are rounding."""
    samples = samples.astype(float, copy=False)
    values: FloatArray = np.linalg.svd(samples, compute_uv=False)
    if precision != DOUBLE:
        largest = max(samples.max(), -samples.min())
        worst_entry = float(precision.errors(largest)) + ARITHMETIC_ERROR * largest
        if values[-1] <= worst_entry * np.sqrt(samples.shape).sum():
            if precision.coarse:  # copies share their errors, which then add up; they add no rank
                samples = np.unique(np.unique(samples, axis=0), axis=1)
            errors = entry_errors(precision, samples**2)
            rank = Rounding(lambda: [errors]).rank(samples)
            values[max(rank, 1) :] = 0.0
    return values
