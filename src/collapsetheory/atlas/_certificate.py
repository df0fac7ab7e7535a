"""Certificates: integer networks whose cost index anybody can recompute exactly."""

import json
import math
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from collapsetheory._core.checks import positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath, write_text
from collapsetheory.theory import Construction
from collapsetheory.theory._arithmetic import intervals
from collapsetheory.theory._blocks import Block
from collapsetheory.theory._exact import IntegerNetwork, rounded
from collapsetheory.theory._witness import Witness

_FORMAT, _VERSION = "collapsetheory certificate", 1
MAX_BYTES, MAX_L, MAX_K, MAX_WIDTH = 16 * 2**20, 64, 1000, 4000
MAX_ENTRY = 2**53  # any JSON reader holds smaller integers exactly
MAX_WORK = 2 * 10**9  # products of two integers, times the machine words in each
TOLERANCE = Fraction(1, 10**11)


class CertificateError(InputError):
    """A certificate is malformed, too large or false."""


class Verified(NamedTuple):
    """What a certificate establishes.

    Attributes:
        cost_index: Of the integer network.
        width: The most neurons in one of its layers.
        beats_dnc: Whether the index is below K. DNC is then not optimal for any n and any decays at
            which it is not zero, at this width or more.
    """

    L: int
    K: int
    cost_index: float
    width: int
    beats_dnc: bool


def certify(solution: Construction, path: StrPath) -> Verified:
    """Write a solution's certificate, as JSON, and return what it establishes.

    Weights that are not integers are rounded to 30 bits, which moves the index by about 1e-9.
    """
    if not isinstance(solution, Construction) or solution.cost_index == math.inf:
        raise InputError(
            "a certificate needs a construction with a finite cost index, such as ct.best_known(p) "
            f"or ct.from_weights(p, w), got {solution}"
        )
    p = solution.problem
    p.require("a certificate", "width")
    whole("a certificate's L", p.L, most=MAX_L), whole("a certificate's K", p.K, most=MAX_K)
    whole(
        "the width of a certificate's block",
        max(max(b.widths) for b in solution.blocks),
        most=MAX_WIDTH,
    )
    blocks = [_integer_block(block) for block in solution.blocks]
    found = _recomputed(p.L, p.K, blocks)
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "L": p.L,
        "K": p.K,
        "cost_index": found.cost_index,
        "beats_dnc": found.beats_dnc,
        "blocks": [
            {
                "norms": list(map(str, b.integers.norms)),
                "matrices": [x.tolist() for x in b.matrices],
            }
            for b in blocks
        ],
    }
    text = json.dumps(document, separators=(",", ":")) + "\n"
    _check_bytes(len(text))
    write_text(path, text)
    return found


def verify(path: StrPath) -> Verified:
    """Recompute a certificate's claims from its integers.

    Raises:
        CertificateError: If it is malformed, too large or false. The message gives the reason.

    Examples:
        >>> import tempfile, collapsetheory as ct
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = certify(ct.srg(ct.DUFM(L=3, K=10)), f"{folder}/srg.json")
        ...     verify(f"{folder}/srg.json").beats_dnc
        True
    """
    try:
        return _verified(_read(Path(path)))
    except InputError as error:
        raise CertificateError(f"{path} is refused: {error}") from None


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        _check_bytes(len(data))
        return json.loads(data)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})") from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not complete JSON ({error}); it may be truncated") from None


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"a certificate may have {MAX_BYTES:,} bytes, and this one has more")


def _field(item: Any, name: str, *kinds: type) -> Any:
    if not isinstance(item, dict) or type(item.get(name)) not in kinds:
        raise InputError(f"it must have a field '{name}' of type {kinds[0].__name__}")
    return item[name]


def _verified(document: Any) -> Verified:
    if (_field(document, "format", str), _field(document, "version", int)) != (_FORMAT, _VERSION):
        raise InputError(f"it must have the format '{_FORMAT}', version {_VERSION}")
    L = whole("L", _field(document, "L", int), most=MAX_L)
    K = whole("K", _field(document, "K", int), most=MAX_K)
    claim = positive("cost_index", _field(document, "cost_index", float, int))
    items = _field(document, "blocks", list)
    networks = [_matrices(item, L, f"block {b}") for b, item in enumerate(items, 1)]
    if (classes := sum(matrices[0].shape[1] for matrices in networks)) != K:
        raise InputError(f"its blocks must have K={K} classes in all, and they have {classes}")
    _check_work(networks)
    for b, (item, matrices) in enumerate(zip(items, networks, strict=True), 1):
        if _field(item, "norms", list) != list(map(str, IntegerNetwork(matrices).norms)):
            raise InputError(f"the norms of block {b} are not those of its matrices")
    found = _recomputed(L, K, [Witness(matrices, "") for matrices in networks])
    if abs(Fraction(claim) / Fraction(found.cost_index) - 1) > TOLERANCE:
        raise InputError(
            f"it claims the cost index {claim!r}, and its weights give {found.cost_index!r}"
        )
    if _field(document, "beats_dnc", bool) != found.beats_dnc:
        raise InputError(f"its 'beats_dnc' is false for the cost index {claim!r} and K={K}")
    return found


def _matrices(item: Any, L: int, name: str) -> list[np.ndarray]:
    matrices, rows = [], None
    for l, matrix in enumerate(_field(item, "matrices", list), 1):
        if not (
            isinstance(matrix, list)
            and 0 < len(matrix) <= MAX_WIDTH
            and all(isinstance(row, list) and 0 < len(row) == len(matrix[0]) for row in matrix)
            and all(type(x) is int and abs(x) < MAX_ENTRY for row in matrix for x in row)
        ):
            raise InputError(
                f"matrix {l} of {name} must be up to {MAX_WIDTH} equally long rows of integers "
                "below 2^53"
            )
        if rows not in (None, len(matrix[0])):
            raise InputError(f"matrix {l} of {name} must have {rows} columns, got {len(matrix[0])}")
        matrices.append(np.array(matrix, dtype=np.int64))
        rows = len(matrix)
    if len(matrices) != L:
        raise InputError(f"{name} must have L={L} matrices, got {len(matrices)}")
    return matrices


def _check_work(networks: list[list[np.ndarray]]) -> None:
    work = 0.0
    for matrices in networks:
        K, bits = matrices[0].shape[1], sum(int(np.abs(x).max()).bit_length() for x in matrices)
        products = K * (sum(x.size for x in matrices) + K * (K + len(matrices[-1])))
        work += products * (1 + bits / 64) / 3
    if work > MAX_WORK:
        raise InputError(f"checking it takes {work:.1e} operations, over the limit {MAX_WORK:.0e}")


def _integer_block(block: Block) -> Witness:
    if isinstance(block, Witness):
        matrices = block.matrices
        if all(np.abs(x).max() < MAX_ENTRY and (x % 1 == 0).all() for x in matrices):
            return Witness([x.astype(np.int64) for x in matrices], block.name)
    return Witness(rounded(block.factors(), 30), block.name)


def _recomputed(L: int, K: int, blocks: list[Witness]) -> Verified:
    _check_work([block.matrices for block in blocks])
    width = max(map(sum, zip(*(block.widths for block in blocks), strict=True)))
    with intervals() as m:
        index = sum(block.cost_index(m) for block in blocks)
        return Verified(L, K, float(index), width, bool(index < K))
