import errno
import json

import numpy as np
import pytest

from collapsetheory import InputError
from collapsetheory._core.archive import FileFormat
from collapsetheory._core.files import WriteError, atomic, together, write_text

FORMAT = FileFormat("test", 1)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_flipped_bit_anywhere_gives_the_same_content_or_a_clear_error(compressed, tmp_path):
    path, content = tmp_path / "a.npz", {"x": np.arange(12.0), "y": [1, "two"]}
    FileFormat("test", 1, compressed=compressed).save(path, content)
    clean, refused = path.read_bytes(), 0
    for position in range(len(clean)):
        damaged = bytearray(clean)
        damaged[position] ^= 1 << position % 8
        path.write_bytes(damaged)
        try:
            np.testing.assert_equal(FORMAT.load(path), content)
        except InputError as error:
            refused += str(path) in str(error)
    assert refused > len(clean) / 2


@pytest.mark.parametrize(
    "header",
    [b"[" * 200_000, b"[]", json.dumps({"kind": "test", "version": 1, "content": 3}).encode()],
)
def test_a_strange_header_is_refused(header, tmp_path):
    np.savez(tmp_path / "a.npz", __header__=np.frombuffer(header, np.uint8))
    with pytest.raises(InputError, match="not a test file"):
        FORMAT.load(tmp_path / "a.npz")


def test_keys_come_back_as_they_were(tmp_path):
    content = {"a": {4: 1, "4": 2, (1, (2, 3)): 3, None: 4, 0.5: {"__array__": "a0"}}}
    FORMAT.save(tmp_path / "a.npz", content)
    assert FORMAT.load(tmp_path / "a.npz") == content


@pytest.mark.parametrize("value", [{1}, 1j, np.ma.masked_array([1, 2], [0, 1]), np.array([None])])
def test_what_would_come_back_changed_is_refused(value, tmp_path):
    with pytest.raises(InputError, match="can be saved"):
        FORMAT.save(tmp_path / "a.npz", {"a": value})
    assert not list(tmp_path.iterdir())


def test_earlier_versions_migrate_and_later_ones_are_refused(tmp_path):
    later = FileFormat("test", 3, migrations={2: lambda content: content | {"b": 2}})
    FORMAT.save(tmp_path / "a.npz", {"a": 1})
    assert later.load(tmp_path / "a.npz") == {"a": 1, "b": 2}
    later.save(tmp_path / "a.npz", {})
    with pytest.raises(InputError, match="upgrade"):
        FORMAT.load(tmp_path / "a.npz")


def test_a_failed_write_names_its_file_and_leaves_the_folder_all_old(tmp_path):
    write_text(tmp_path / "table.md", "old")
    with pytest.raises(WriteError) as failure, together(tmp_path) as scratch:
        write_text(scratch / "table.md", "new")
        with atomic(scratch / "figure.png"):
            raise OSError(errno.EFBIG, "File too large")
    assert f"{tmp_path / 'figure.png'} (File too large)" in str(failure.value)
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [("table.md", "old")]
