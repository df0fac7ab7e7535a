"""Sums over the features that a sample holds.

A table has one row for each level and feature. A sample holds about ten features, so its logits
are the sum of about ten rows: the product of a sparse matrix of zeros and ones with the table.
"""

from dataclasses import dataclass
from typing import Annotated, Self

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from collapsetheory.multiview.data._levels import ABSENT


@dataclass(frozen=True, eq=False)
class Incidence:
    """A sparse matrix of zeros and ones, which multiplies dense matrices from the left.

    Attributes:
        columns: The column of each one, row by row.
        row_starts: Where in `columns` each row begins.
    """

    columns: Annotated[Tensor, "one"]
    row_starts: Annotated[Tensor, "row"]

    @classmethod
    def with_ones_at(
        cls, rows: Annotated[Tensor, "one"], columns: Annotated[Tensor, "one"], height: int
    ) -> Self:
        """Return the matrix of `height` rows that has a one at each (row, column)."""
        row_lengths = torch.bincount(rows, minlength=height)
        return cls(columns[rows.argsort(stable=True)], row_lengths.cumsum(0) - row_lengths)

    @classmethod
    def of_owners(cls, owners: Annotated[Tensor, "column"], height: int) -> Self:
        """Return the matrix of `height` rows that has a one in each column's owner's row."""
        return cls.with_ones_at(owners, torch.arange(len(owners), device=owners.device), height)

    def __matmul__(self, dense: Annotated[Tensor, "column", "entry"]) -> Tensor:
        return embedding_bag(self.columns, dense, self.row_starts, mode="sum")


def occurrences(levels: Annotated[Tensor, "model", "sample", "feature"]) -> tuple[Tensor, Tensor]:
    """Return the sample and the table row of each feature that occurs in each model's samples.

    Samples are numbered in the order (model, sample), and table rows in the order (level, model,
    feature).
    """
    models, samples, features = levels.shape
    model, sample, feature = torch.nonzero(levels != ABSENT, as_tuple=True)
    level = levels[model, sample, feature].long()
    return model * samples + sample, (level * models + model) * features + feature


def sum_over_features(
    table: Annotated[Tensor, "level", "feature", "..."],
    levels: Annotated[Tensor, "sample", "feature"],
) -> Annotated[Tensor, "sample", "..."]:
    """For each sample, add up the table's rows of the features that it holds."""
    samples, table_rows = occurrences(levels.to(table.device).unsqueeze(0))
    incidence = Incidence.with_ones_at(samples, table_rows, height=len(levels))
    matrix = table.flatten(0, 1).flatten(1).contiguous()
    return (incidence @ matrix).view(len(levels), *table.shape[2:])
