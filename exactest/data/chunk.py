"""Rows as a source hands them over, and how to point a user to one of their cells."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactest.errors import DataError

# A NumPy array, or a Polars series of text, of decimals, or of doubles that print as their text.
Cells = Any
_LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Places:
    """Where some rows came from: their indices in the data, and their lines if in a file."""

    indices: range | np.ndarray
    lines: range | np.ndarray | None = None
    origin: str = ""

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: slice | np.ndarray) -> Places:
        lines = None if self.lines is None else _picked(self.lines, rows)
        return Places(_picked(self.indices, rows), lines, self.origin)

    def index_array(self) -> np.ndarray:
        """The indices, as an array."""
        return _as_array(self.indices)

    def row(self, position: int) -> str:
        """A row, in the words of a message."""
        index = self.indices[position]
        detail = f"index {index}" if self.lines is None else f"line {self.lines[position]}"
        return f"row {index + 1} ({detail}{' of ' * bool(self.origin)}{self.origin})"


@dataclass(frozen=True)
class Chunk:
    """Some rows of the columns in use, not yet read as numbers."""

    cells: dict[str, Cells]
    places: Places
    decimal_comma_likely: bool = False

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: slice) -> Chunk:
        cells = {name: column[rows] for name, column in self.cells.items()}
        return dataclasses.replace(self, cells=cells, places=self.places[rows])


@dataclass(frozen=True)
class Spot:
    """The cells of one column, for messages about them."""

    column: str
    places: Places

    def cell(self, position: int, content: object) -> str:
        """What one cell holds, and where."""
        return f"{quoted(content)} in {self.places.row(position)}"

    def error(self, position: int, content: object, complaint: str) -> DataError:
        """A refusal of one cell."""
        return DataError(f"Column {self.column!r} has {self.cell(position, content)}, {complaint}")


def quoted(content: object) -> str:
    """A cell as a message shows it: short, and with control characters spelled out."""
    if isinstance(content, int) and content.bit_length() > 1000:
        return "a long integer"
    text = str(content)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def _picked(numbers: range | np.ndarray, rows: slice | np.ndarray) -> range | np.ndarray:
    return numbers[rows] if isinstance(rows, slice) else _as_array(numbers)[rows]


def _as_array(numbers: range | np.ndarray) -> np.ndarray:
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
