"""Rows as vectors whose squared distances are shares of the table's variance."""

from dataclasses import dataclass

import numpy as np

from demarcate._domain.evidence import holds_pixels, ranges
from demarcate._tables.table import Table
from demarcate._types import Array

_MOST_CATEGORIES = 32


@dataclass(frozen=True, eq=False)
class Spread:
    """Each column that varies has an equal share, except that pixels keep their own units.

    The `numbers` are centred and weighed, with a gap at the centre. Each of `indicated` is a categorical
    column, and gives an entry with its `weights` for the one of `codes` beside it.
    """

    numbers: Array
    indicated: Array
    codes: Array
    centre: Array
    weights: Array

    @classmethod
    def of(cls, table: Table) -> "Spread":
        (lows, highs), categorical = ranges(table), table.schema.categorical
        numbers, categories = (np.flatnonzero((lows < highs) & kind) for kind in (~categorical, categorical))
        common = [_common_codes(table.values[:, position]) for position in categories]
        indicated = np.repeat(categories, [len(codes) for codes in common])
        codes = np.concatenate([np.empty(0), *common])
        entries = np.hstack([table.values[:, numbers], table.values[:, indicated] == codes])
        known = np.isfinite(entries)
        entries[~known] = 0.0
        centre = entries.sum(axis=0) / known.sum(axis=0)
        entries -= centre
        entries *= known
        variances, columns = np.einsum("ij,ij->j", entries, entries) / len(table), np.r_[numbers, indicated]
        pixels = holds_pixels(table, lows, highs)
        units = np.ones(len(columns)) if pixels else np.bincount(columns, variances)[columns]
        return cls(numbers, indicated, codes, centre, (units * (variances / units).sum()) ** -0.5)

    def vectors(self, values: Array) -> Array:
        """Over the table, these have a mean of 0 and a mean squared length of 1."""
        entries = values[:, self.numbers]
        if len(self.codes):
            entries = np.hstack([entries, values[:, self.indicated] == self.codes])
        entries -= self.centre
        entries *= self.weights
        entries[~np.isfinite(entries)] = 0.0
        return entries

    def share_kept(self, values: Array, stand_ins: Array) -> float:
        """The share of the rows' variance that other rows in their places keep, or 0 if the mean would do better."""
        vectors = self.vectors(values)
        lost = ((vectors - self.vectors(stand_ins)) ** 2).sum()
        return max(1 - float(lost / total), 0.0) if (total := vectors.var(axis=0).sum() * len(values)) else 1.0


def _common_codes(column: Array) -> Array:
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return codes[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
