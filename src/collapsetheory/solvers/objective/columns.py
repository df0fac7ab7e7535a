"""Which samples one column of H1 can stand for.

Samples of a class that coincide take the same steps for ever, so one column can take those steps
for all of them. A *layout* gives the column of each sample. Its columns are numbered from 0 without
gaps, and each belongs to one class.
"""

from typing import Annotated, TypeAlias

import numpy as np

from collapsetheory._core.arrays import BoolArray, FloatArray, IntArray
from collapsetheory.theory import DUFM

Layouts: TypeAlias = Annotated[IntArray, "run", "sample"]
Features: TypeAlias = Annotated[FloatArray, "run", "neuron", "sample"]
Columns: TypeAlias = Annotated[FloatArray, "run", "neuron", "column"]
Strays: TypeAlias = Annotated[IntArray, "run", "stray"]

COLLAPSED = 1e-5  # the DNC1 below which the samples of every class count as coinciding
NEARLY_COLLAPSED = 0.1  # and that below which it is worth looking for some that do
_LEAST_SPARE_COLUMNS = 6
_LEAST_SAVING = 3  # merging all but the strays has to cut the columns by this factor
# Two samples coincide if their squared distance is below this share of a sample's squared norm.
_TOGETHER = 1e-4


def counts(layouts: Layouts) -> Annotated[IntArray, "run"]:
    """Return how many columns each run has."""
    return np.asarray(layouts.max(axis=1) + 1)


def copies(layouts: Layouts, room: int) -> Annotated[FloatArray, "run", "column"]:
    """Return how many samples each of `room` columns stands for."""
    return _sums(np.ones(layouts.shape), layouts, room)


def merged(H: Features, layouts: Layouts, room: int) -> Columns:
    """Average the samples of each of `room` columns. A column without samples is zero."""
    if room == H.shape[2] and (layouts == np.arange(room)).all():
        return H
    sums = np.stack([_sums(neuron, layouts, room) for neuron in H.swapaxes(0, 1)], axis=1)
    return sums / np.maximum(copies(layouts, room), 1)[:, None]


def expanded(H: Columns, layouts: Layouts) -> Features:
    """Give each sample its column."""
    return np.stack([features[:, layout] for features, layout in zip(H, layouts, strict=True)])


def spare_columns(p: DUFM) -> int:
    """Return how many stray samples may keep columns of their own: 0 if that would save little."""
    spare = max(_LEAST_SPARE_COLUMNS, p.K // 2)
    return spare if _LEAST_SAVING * (p.K + spare) <= p.N else 0


def with_strays(p: DUFM, strays: Strays) -> Layouts:
    """Return one column for each class, and then one for each stray sample."""
    layouts = np.tile(p.labels, (len(strays), 1))
    np.put_along_axis(layouts, strays, p.K + np.arange(strays.shape[1]), axis=1)
    return layouts


def find_strays(p: DUFM, H: Features) -> tuple[Strays, Annotated[BoolArray, "run"]]:
    """Return the samples farthest from their classes, and whether the others have collapsed."""
    means = p.class_means(H)
    distances = np.square(H - means[..., p.labels]).sum(axis=1)
    strays = np.argsort(-distances)[:, : spare_columns(p)]
    return strays, coincide(p, H, with_strays(p, strays))


def coincide(p: DUFM, H: Features, layouts: Layouts) -> Annotated[BoolArray, "run"]:
    """Return whether the samples that these layouts give one column have collapsed."""
    rounded_off = expanded(merged(H, layouts, int(counts(layouts).max())), layouts)
    within = np.square(H - rounded_off).sum(axis=1).mean(axis=1)
    between = p.class_means(H).var(axis=2).sum(axis=1)
    return np.asarray(within <= COLLAPSED * between)


def find_clusters(p: DUFM, H: Features) -> Layouts:
    """Return one column for each set of samples that coincide, however the classes have split.

    Along any fixed direction, samples that coincide are neighbours. So each class is sorted along
    one, and cut wherever two neighbours are apart. A needless cut only costs a column.
    """
    direction = np.cos(np.arange(H.shape[1]))  # nothing that a network has a reason to avoid
    positions = direction @ H
    order = np.lexsort((positions, np.broadcast_to(p.labels, positions.shape)))
    gaps = np.square(np.diff(expanded(H, order), axis=2)).sum(axis=1)
    typical = np.square(H).sum(axis=1).mean(axis=1, keepdims=True)
    cuts = (gaps > _TOGETHER * typical) | (np.diff(p.labels) != 0)
    layouts = np.zeros(order.shape, dtype=int)
    np.put_along_axis(layouts, order[:, 1:], cuts.cumsum(axis=1), axis=1)
    return layouts


def _sums(
    values: Annotated[FloatArray, "run", "sample"], layouts: Layouts, room: int
) -> Annotated[FloatArray, "run", "column"]:
    runs = len(layouts)
    bins = layouts + room * np.arange(runs)[:, None]
    return np.bincount(bins.ravel(), values.ravel(), runs * room).reshape(runs, room).astype(float)
