"""Reading a certificate, and recomputing its claims. Nothing in the file is trusted."""

import json
from fractions import Fraction
from pathlib import Path
from typing import TypeGuard, TypeVar

import numpy as np

from collapsetheory._core.checks import positive, whole
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath
from collapsetheory.atlas import _claims
from collapsetheory.atlas._claims import Verified
from collapsetheory.theory.blocks import Witness

Field = TypeVar("Field")

_TOLERANCE = Fraction(1, 10**11)  # relative, between the claimed index and the true one


class CertificateError(InputError):
    """A certificate is malformed, too large or false."""


def verify(path: StrPath) -> Verified:
    """Recompute a certificate's claims from its integers.

    Raises:
        CertificateError: If it is malformed, too large or false. The message gives the reason.

    Examples:
        >>> import tempfile, collapsetheory as ct
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = ct.certify(ct.srg(ct.DUFM(L=3, K=10)), f"{folder}/srg.json")
        ...     verify(f"{folder}/srg.json").beats_dnc
        True
    """
    try:
        return _verified(_read(Path(path)))
    except InputError as error:
        raise CertificateError(f"{path} is refused: {error}") from None


def _read(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(_claims.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})") from None
    _claims.check_bytes(len(data))
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not complete JSON ({error}); it may be truncated") from None


def _verified(document: object) -> Verified:
    stated_format = _field(document, "format", str), _field(document, "version", int)
    if stated_format != (_claims.FORMAT, _claims.VERSION):
        raise InputError(f"it must have the format '{_claims.FORMAT}', version {_claims.VERSION}")
    L = whole("L", _field(document, "L", int), most=_claims.MAX_L)
    K = whole("K", _field(document, "K", int), most=_claims.MAX_K)
    claimed_index = positive("cost_index", _field(document, "cost_index", float, int))

    items = _field(document, "blocks", list)
    blocks = [_block(item, L, f"block {count}") for count, item in enumerate(items, start=1)]
    classes = sum(block.K for block in blocks)
    if classes != K:
        raise InputError(f"its blocks must have K={K} classes in all, and they have {classes}")
    _claims.check_work(blocks)
    for item, block in zip(items, blocks, strict=True):
        if _field(item, "norms", list) != _claims.norms_as_text(block):
            raise InputError(f"the norms of {block.name} are not those of its matrices")

    found = _claims.established(blocks)
    if abs(Fraction(claimed_index) / Fraction(found.cost_index) - 1) > _TOLERANCE:
        raise InputError(
            f"it claims the cost index {claimed_index!r}, and its weights give {found.cost_index!r}"
        )
    if _field(document, "beats_dnc", bool) != found.beats_dnc:
        raise InputError(f"its 'beats_dnc' is false for the cost index {claimed_index!r} and K={K}")
    return found


def _field(item: object, name: str, *kinds: type[Field]) -> Field:
    """Return a field of a JSON object, if it is of exactly one of these types: true is no int."""
    if not isinstance(item, dict) or type(item.get(name)) not in kinds:
        raise InputError(f"it must have a field '{name}' of type {kinds[0].__name__}")
    value: Field = item[name]
    return value


def _block(item: object, L: int, name: str) -> Witness:
    """Return a block whose L matrices are well-formed, and can each multiply the one before."""
    matrices = []
    for l, rows in enumerate(_field(item, "matrices", list), start=1):
        if not _is_integer_matrix(rows):
            raise InputError(
                f"matrix {l} of {name} must be up to {_claims.MAX_WIDTH} equally long rows of "
                "integers below 2^53"
            )
        matrices.append(np.array(rows, dtype=np.int64))
        if l > 1 and len(rows[0]) != len(matrices[-2]):
            raise InputError(
                f"matrix {l} of {name} must have {len(matrices[-2])} columns, got {len(rows[0])}"
            )
    if len(matrices) != L:
        raise InputError(f"{name} must have L={L} matrices, got {len(matrices)}")
    return Witness(matrices, name)


def _is_integer_matrix(rows: object) -> TypeGuard[list[list[int]]]:
    if not isinstance(rows, list) or not 0 < len(rows) <= _claims.MAX_WIDTH:
        return False
    if not all(isinstance(row, list) and 0 < len(row) == len(rows[0]) for row in rows):
        return False
    limit = _claims.MAX_ENTRY
    return all(type(entry) is int and abs(entry) < limit for row in rows for entry in row)
