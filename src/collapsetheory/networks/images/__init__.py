"""MNIST, Fashion-MNIST and CIFAR-10: downloading them, reading their files, and choosing images."""

from collapsetheory.networks.images._datasets import DATASETS, download, load_images
from collapsetheory.networks.images._splits import CLASSES, Images, Split, Splits, prepare

__all__ = ["CLASSES", "DATASETS", "Images", "Split", "Splits", "download", "load_images", "prepare"]
