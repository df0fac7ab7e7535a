"""The one container of saved results: a versioned .npz file that holds no pickles.

Its member ``__header__`` is JSON with the fields ``kind``, ``version`` and ``content``. In the
content, ``{"__array__": name}`` stands for the member of that name, and ``{"__items__": [[key,
value], ...]}`` for a dictionary whose keys JSON would change.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError
from collapsetheory._core.files import StrPath, atomic

# What a file holds is known only to the class that wrote it, which checks it on loading.
Content: TypeAlias = dict[str, Any]
Members: TypeAlias = dict[str, NDArray[np.generic]]

MAX_UNPACKED_BYTES = 16 * 2**30
_HEADER, _ARRAY, _ITEMS = "__header__", "__array__", "__items__"
_SCALARS = (str, int, float, type(None))


@dataclass(frozen=True)
class FileFormat:
    """One kind of saved result.

    Attributes:
        kind: Its name, in the file and in messages.
        version: The version that is written. Every earlier one is read too.
        migrations: For an earlier version, how its content becomes that of the next. A version
            without an entry needs no change.
        compressed: Whether the file is deflated.
    """

    kind: str
    version: int
    migrations: Mapping[int, Callable[[Content], Content]] = field(default_factory=dict)
    compressed: bool = False

    def save(self, path: StrPath, content: Mapping[str, object]) -> None:
        """Write nested dictionaries, lists, numbers, strings and numpy arrays, atomically."""
        members: Members = {}
        header = {"kind": self.kind, "version": self.version, "content": _encoded(content, members)}
        members[_HEADER] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
        write = np.savez_compressed if self.compressed else np.savez
        with atomic(path) as scratch, scratch.open("wb") as file:
            write(file, **members)  # type: ignore[arg-type]  # no member is called allow_pickle

    def load(self, path: StrPath) -> Content:
        """Return what `save` was given, as of today's version. Tuples come back as lists."""
        members = load_arrays(path)
        try:
            text = members[_HEADER].tobytes()
            header = json.loads(text, object_hook=lambda item: _decoded(item, members))
            kind, version, content = header["kind"], header["version"], dict(header["content"])
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InputError(f"{path} is not a {self.kind} file of collapsetheory") from None
        if kind != self.kind:
            raise InputError(f"{path} must be a {self.kind} file, but its kind is {shown(kind)}")
        if not isinstance(version, int) or not 1 <= version <= self.version:
            raise InputError(
                f"{path} has format version {shown(version)}, and this release reads up to "
                f"version {self.version}; upgrade collapsetheory"
            )
        for earlier in range(version, self.version):
            if earlier in self.migrations:
                content = self.migrations[earlier](content)
        return content


def load_arrays(path: StrPath) -> Members:
    """Read every array of an .npz file, in the file's order. Damage and pickles are refused."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to {size:,} bytes, over {MAX_UNPACKED_BYTES:,}")
            return {
                name.removesuffix(".npy"): _read_member(archive, name)
                for name in archive.namelist()
            }
    except Exception as error:  # on damaged bytes, zipfile and numpy raise a dozen unrelated types
        # Only the first line, as numpy goes on to advise unpickling.
        reason = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise InputError(
            f"cannot read {path}: {reason}. It must be a complete .npz file of numeric arrays"
        ) from None


def _read_member(archive: zipfile.ZipFile, name: str) -> NDArray[np.generic]:
    with archive.open(name) as member:
        array: NDArray[np.generic] = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # zipfile checks the checksum only at a member's end
            raise ValueError(f"{name} is longer than its header says")
    return array


def _encoded(value: object, members: Members) -> object:
    """Return `value` as JSON can hold it, and move its arrays into `members`."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, list | tuple):
        return [_encoded(item, members) for item in value]
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key not in (_ARRAY, _ITEMS) for key in value):
            return {key: _encoded(item, members) for key, item in value.items()}
        return {_ITEMS: _encoded(list(value.items()), members)}
    if isinstance(value, np.ndarray) and not (value.dtype.hasobject or np.ma.isMaskedArray(value)):
        name = f"a{len(members)}"
        members[name] = value
        return {_ARRAY: name}
    raise InputError(
        "only dictionaries, lists, real numbers, strings and plain numpy arrays can be saved, "
        f"got {type(value).__name__}"
    )


def _decoded(item: Content, members: Members) -> object:
    """Undo `_encoded` for one JSON object, whose parts are decoded already."""
    if _ARRAY in item:
        return members[item[_ARRAY]]
    if _ITEMS in item:
        return {_hashable(key): value for key, value in item[_ITEMS]}
    return item


def _hashable(key: object) -> object:
    """A key that JSON holds as a list was a tuple."""
    return tuple(_hashable(part) for part in key) if isinstance(key, list) else key
