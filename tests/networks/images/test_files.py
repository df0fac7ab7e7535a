import gzip
import hashlib
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch

from collapsetheory._core.errors import InputError
from collapsetheory.networks import download, load_images
from collapsetheory.networks.images import DATASETS, _reading
from tests.networks.conftest import CIFAR_NAMES, idx_bytes, random_images

IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"


def assert_holds(splits, images, labels):
    assert np.array_equal(torch.cat([s.images for s in splits]).squeeze(1), images)
    assert np.array_equal(torch.cat([s.labels for s in splits]), labels)


def unpack(cifar):
    archive = cifar / "cifar-10-binary.tar.gz"
    with tarfile.open(archive) as file:
        file.extractall(cifar, filter="data")
    archive.unlink()
    return cifar / "cifar-10-batches-bin"


@pytest.mark.parametrize("layout", ["gzip", "plain", "dotted", "torchvision"])
def test_idx_files_as_users_have_them(mnist, layout):
    for path in list(mnist.iterdir()) if layout != "gzip" else []:
        name = path.stem.replace("-idx", ".idx") if layout == "dotted" else path.stem
        target = mnist / ("MNIST/raw" if layout == "torchvision" else "") / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    assert_holds(load_images("mnist", mnist), *random_images(40, 28, 28))


def test_cifar_packed_and_unpacked(cifar):
    expected = random_images(18, 3, 32, 32)
    assert_holds(load_images("cifar-10", cifar), *expected)
    for folder in (unpack(cifar), cifar):
        assert_holds(load_images("cifar-10", folder), *expected)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (IMAGES, lambda old: old[:-50], "cannot read .*train-images"),
        (IMAGES, lambda old: b"<html>Not found</html>", "Not a gzipped file"),
        (IMAGES, lambda old: b"", "not an IDX file of images"),
        (IMAGES, lambda old: gzip.compress(gzip.decompress(old)[:-1]), "23519 bytes follow"),
        (IMAGES, lambda old: gzip.compress(idx_bytes(np.ones(30, "u1"))), "not an IDX file"),
        (IMAGES, lambda old: gzip.compress(idx_bytes(np.ones((30, 8, 8), "u1"))), "one shape"),
        (LABELS, lambda old: gzip.compress(idx_bytes(np.ones(29, "u1"))), "30 images for 29"),
        (LABELS, lambda old: gzip.compress(idx_bytes(np.full(30, 26, "u1"))), "0 to 9, got 26"),
    ],
)
def test_damaged_idx_files_are_named(mnist, name, damage, message):
    (mnist / name).write_bytes(damage((mnist / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_images("mnist", mnist)


@pytest.mark.parametrize(("cut", "message"), [(1, "records of 3073"), (3073, "cut short")])
def test_truncated_cifar_batch(cifar, cut, message):
    batch = unpack(cifar) / CIFAR_NAMES[2]
    batch.write_bytes(batch.read_bytes()[:-cut])
    with pytest.raises(InputError, match=message):
        load_images("cifar-10", cifar)


def test_missing_wrong_and_oversized_data(mnist, cifar, monkeypatch):
    archive = cifar / "cifar-10-binary.tar.gz"
    archive.write_bytes(archive.read_bytes()[:20_000])
    monkeypatch.setattr(_reading, "MAX_FILE_BYTES", 10_000)
    for dataset, folder, message in [
        ("cifar-10", cifar, "cannot read .*tar.gz"),
        ("cifar-10", mnist, "must hold cifar-10-binary"),
        ("mnist", cifar, "must hold train-images"),
        ("mnist", mnist / "absent", "is no folder"),
        ("mnist", mnist, "over 10,000 bytes"),
        ("svhn", mnist, "dataset must be one of"),
    ]:
        with pytest.raises(InputError, match=message):
            load_images(dataset, folder)


@pytest.fixture
def requests_seen(mnist, monkeypatch):
    """Serve the small files on the loopback interface, as the source of MNIST."""
    seen = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            seen.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=mnist)) as server:
        source = DATASETS["mnist"]
        files = [mnist / name for name in source.checksums]
        sums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(DATASETS, "mnist", replace(source, address=address, checksums=sums))
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield seen
        server.shutdown()
        thread.join()


def test_download_fetches_once_and_repairs_its_cache(requests_seen, tmp_path):
    folder = download("mnist", tmp_path / "cache")
    download("mnist", folder)
    assert len(requests_seen) == 4
    (folder / IMAGES).write_bytes(b"damaged")
    assert_holds(load_images("mnist", download("mnist", folder)), *random_images(40, 28, 28))
    assert requests_seen[4:] == [f"/{IMAGES}"]


def test_download_keeps_no_wrong_file(requests_seen, mnist, tmp_path):
    (mnist / IMAGES).write_bytes(b"something else")
    with pytest.raises(InputError, match="SHA256 hash"):
        download("mnist", tmp_path / "cache")
    (mnist / IMAGES).unlink()
    with pytest.raises(InputError, match="404"):
        download("mnist", tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())
