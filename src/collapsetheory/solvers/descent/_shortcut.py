"""Which samples one column of H1 can stand for.

Samples of a class that coincide take the same steps for ever. A *layout* gives each sample's
column, with one row for each run. Columns 0 to K-1 belong to the classes.
"""

import numpy as np

from collapsetheory.theory import DUFM

COLLAPSED = 1e-5  # the DNC1 below which samples count as coinciding


def spare_columns(p: DUFM) -> int:
    """How many stray samples may keep columns of their own. None, if that would save little."""
    spare = max(6, p.K // 2)
    return spare if 3 * (p.K + spare) <= p.N else 0


def layout(p: DUFM, strays: np.ndarray) -> np.ndarray:
    """One column for each class, and one for each of the samples in a row of `strays`."""
    columns = np.tile(p.labels, (len(strays), 1))
    np.put_along_axis(columns, strays, p.K + np.arange(strays.shape[1]), axis=1)
    return columns


def members(p: DUFM, columns: np.ndarray) -> np.ndarray:
    """Whether each sample (axis 1) lies in each column (axis 2)."""
    return columns[..., None] == np.arange(max(p.K, columns.max() + 1))


def merged(p: DUFM, H: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Average stacked features over the samples of each column."""
    inside = members(p, columns).astype(float)
    return (H @ inside / np.maximum(inside.sum(1, keepdims=True), 1)).astype(H.dtype)


def expanded(H: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give each sample its column."""
    return np.take_along_axis(H, columns[:, None], axis=2)


def find_strays(p: DUFM, H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples farthest from their classes, and whether the others have collapsed."""
    means = p.class_means(H)
    strays = np.argsort(-np.square(H - means[..., p.labels]).sum(1))[:, : spare_columns(p)]
    columns = layout(p, strays)
    within = np.square(H - expanded(merged(p, H, columns), columns)).sum(1).mean(1)
    return strays, within <= COLLAPSED * means.var(2).sum(1)
