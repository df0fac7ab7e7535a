"""Atomic writes, and the one versioned, pickle-free container that every saved result uses."""

import json
import os
import secrets
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from collapsetheory._errors import InputError

StrPath = str | os.PathLike[str]
MAX_UNPACKED_BYTES = 16 * 2**30
_HEADER = "__header__"


def output_folder(path: StrPath) -> Path:
    """Create a folder and check that it takes files. Call this before the work, not after."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write to the folder {folder} ({error.strerror}); choose another folder"
        ) from None
    return folder


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which replaces `path` if the block succeeds."""
    target = Path(path)
    scratch = output_folder(target.parent) / f".{secrets.token_hex(6)}.{target.name}"
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def save_archive(
    path: StrPath, kind: str, version: int, content: Mapping[str, Any], *, compress: bool = False
) -> None:
    """Write an .npz file whose JSON header holds `kind`, `version` and `content`.

    `content` nests dictionaries, lists, numbers, strings and numpy arrays. Each array becomes a
    member of the file, and the header refers to it as ``{"__array__": member}``.
    """
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise InputError(
                "only dictionaries, lists, numbers, strings and numeric arrays can be saved, "
                f"got {type(value).__name__}"
            )
        member = f"a{len(arrays)}"
        arrays[member] = value
        return {"__array__": member}

    header = json.dumps({"kind": kind, "version": version, "content": content}, default=set_aside)
    arrays[_HEADER] = np.frombuffer(header.encode(), dtype=np.uint8)
    with atomic(path) as scratch, scratch.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, **arrays)


def load_archive(path: StrPath, kind: str, version: int) -> dict[str, Any]:
    """Return the content that `save_archive` wrote. Tuples come back as lists."""
    arrays = load_arrays(path)
    try:
        header = json.loads(
            arrays[_HEADER].tobytes(),
            object_hook=lambda item: arrays[item["__array__"]] if "__array__" in item else item,
        )
        found_kind, found_version, content = header["kind"], header["version"], header["content"]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a {kind} file written by collapsetheory") from None
    if found_kind != kind:
        raise InputError(f"{path} must be a {kind} file, but it is a {found_kind} file")
    if found_version != version:
        raise InputError(
            f"{path} has format version {found_version}, and this release reads version "
            f"{version}; upgrade collapsetheory"
        )
    return content


def load_arrays(path: StrPath) -> dict[str, np.ndarray]:
    """Read every array of an .npz file, in the file's order. Pickled objects are refused."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if size > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to {size:,} bytes, over {MAX_UNPACKED_BYTES:,}")
            return {name: np.asarray(archive[name]) for name in archive.files}
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"cannot read {path}: {error}. It must be a complete .npz file of numeric arrays"
        ) from None
