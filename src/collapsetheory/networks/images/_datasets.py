"""The data sets by name: where each comes from, and how it is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from collapsetheory._core.checks import choice
from collapsetheory._core.errors import InputError, require
from collapsetheory._core.files import StrPath, output_folder
from collapsetheory.networks.images._cifar import ARCHIVE, FOLDER_IN_THE_ARCHIVE, read_cifar_folder
from collapsetheory.networks.images._idx import read_idx_folder
from collapsetheory.networks.images._splits import Split


@dataclass(frozen=True)
class ImageSource:
    """One data set.

    Attributes:
        address: Of the folder that its files are downloaded from.
        checksums: The SHA-256 sum of each file there.
        subfolder: Where torchvision, or unpacking the archive, leaves the files.
        read: Returns the training and the test images of a folder.
    """

    address: str
    checksums: Mapping[str, str]
    subfolder: str
    read: Callable[[Path], tuple[Split, Split]]


_TRAIN_IMAGES = "train-images-idx3-ubyte.gz"
_TRAIN_LABELS = "train-labels-idx1-ubyte.gz"
_TEST_IMAGES = "t10k-images-idx3-ubyte.gz"
_TEST_LABELS = "t10k-labels-idx1-ubyte.gz"

DATASETS = {
    "mnist": ImageSource(
        address="https://storage.googleapis.com/cvdf-datasets/mnist/",
        checksums={
            _TRAIN_IMAGES: "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            _TRAIN_LABELS: "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            _TEST_IMAGES: "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            _TEST_LABELS: "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        },
        subfolder="MNIST/raw",
        read=read_idx_folder,
    ),
    "fashion-mnist": ImageSource(
        address="http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        checksums={
            _TRAIN_IMAGES: "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            _TRAIN_LABELS: "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            _TEST_IMAGES: "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            _TEST_LABELS: "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        },
        subfolder="FashionMNIST/raw",
        read=read_idx_folder,
    ),
    "cifar-10": ImageSource(
        address="https://www.cs.toronto.edu/~kriz/",
        checksums={ARCHIVE: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
        subfolder=FOLDER_IN_THE_ARCHIVE,
        read=read_cifar_folder,
    ),
}


def download(dataset: str, folder: StrPath | None = None, *, progress: bool = False) -> Path:
    """Fetch a data set's files, unless they are there already, and check their SHA-256 sums.

    Args:
        dataset: "mnist", "fashion-mnist" or "cifar-10".
        folder: Where to keep them. The default is in the user's cache folder.
        progress: Show a progress bar.

    Returns:
        The folder, for `load_images`.
    """
    source = DATASETS[choice("dataset", dataset, DATASETS)]
    require("pooch", "torch")
    import pooch  # it loads the libraries for HTTP, which nothing else needs

    home = output_folder(pooch.os_cache("collapsetheory") / dataset if folder is None else folder)
    logger = pooch.get_logger()
    was_disabled = logger.disabled
    logger.disabled = not progress
    try:
        for name, checksum in source.checksums.items():
            pooch.retrieve(source.address + name, checksum, name, home, progressbar=progress)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {source.address}{name}: {error}\nTry again, or put "
            f"{', '.join(source.checksums)} in a folder and name it (--data)"
        ) from None
    finally:
        logger.disabled = was_disabled
    return home


def load_images(dataset: str, folder: StrPath) -> tuple[Split, Split]:
    """Read a data set from a folder.

    The files' structure is checked. Their checksums are not, since distributions recompress them.

    Args:
        dataset: "mnist", "fashion-mnist" or "cifar-10".
        folder: It holds the four IDX files, gzipped or not, or CIFAR-10's binary version, unpacked
            or not. torchvision's MNIST and Fashion-MNIST folders work too.

    Returns:
        The training and the test set. The images are bytes, (N, channels, height, width).

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:  # batches of one black image of class 0
        ...     for name in ["test_batch"] + [f"data_batch_{k}" for k in range(1, 6)]:
        ...         _ = Path(folder, f"{name}.bin").write_bytes(bytes(3073))
        ...     train, test = load_images("cifar-10", folder)
        >>> tuple(train.images.shape), test.labels.tolist()
        ((5, 3, 32, 32), [0])
    """
    source = DATASETS[choice("dataset", dataset, DATASETS)]
    home = Path(folder).expanduser()
    if not home.is_dir():
        raise InputError(f"the data must be a folder of {dataset} files, but {home} is no folder")
    if (home / source.subfolder).is_dir():
        home /= source.subfolder
    train, test = source.read(home)
    if train.images.shape[1:] != test.images.shape[1:]:
        raise InputError(
            f"the training and test images in {home} must have one shape, got "
            f"{tuple(train.images.shape[1:])} and {tuple(test.images.shape[1:])}"
        )
    return train, test
