import numpy as np
import torch

from collapsetheory.networks.training import augmented


def test_augmentation_gives_exactly_the_crops_and_their_mirror_images():
    image = torch.arange(1.0, 25).reshape(2, 3, 4)
    padded = np.pad(image.numpy(), [(0, 0), (1, 1), (1, 1)])
    crops = [padded[:, i : i + 3, j : j + 4] for i in range(3) for j in range(3)]
    expected = {crop[..., ::side].tobytes() for crop in crops for side in (1, -1)}
    drawn = augmented(image.expand(500, -1, -1, -1), 1)
    assert {one.numpy().tobytes() for one in drawn} == expected
