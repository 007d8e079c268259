"""What a column of cells turns into: numbers or the levels of a category, with gaps marked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactest.data.column import Column

Level = Fraction | str


@dataclass(frozen=True)
class Levels:
    """Row i has the level `labels[codes[i]]`."""

    codes: np.ndarray
    labels: tuple[Level, ...]

    @classmethod
    def of(cls, codes: np.ndarray, labels: Sequence[Level]) -> Levels:
        """From labels that may repeat."""
        places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
        return cls(np.array([places[label] for label in labels])[codes], tuple(places))

    @classmethod
    def of_numbers(cls, column: Column) -> Levels:
        """Each distinct number as a level."""
        values, codes = np.unique(column.integers(), return_inverse=True)
        return cls(codes, tuple(value * column.unit for value in values.tolist()))

    def __getitem__(self, rows: np.ndarray) -> Levels:
        return Levels(self.codes[rows], self.labels)


class Reading(NamedTuple):
    """The values of a column, and a mask of the rows that have none, if there are any."""

    values: Column | Levels
    gaps: np.ndarray | None = None


def any_of(mask: np.ndarray) -> np.ndarray | None:
    """The mask, or None if it marks nothing."""
    return mask if mask.any() else None
