"""The containers in which a fit returns its numbers."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, overload

from exactest.exact.integers import Divide, nearest_double
from exactest.exact.printing import printable, text
from exactest.exact.values import ratio

_BATCH = 256
_FEWEST_QUICK = 64
_SHOWN_ROWS = 20


class ByName(Mapping[str, Any]):
    """A read-only mapping from the names of coefficients to their values."""

    def __init__(self, entries: Iterable[tuple[str, Any]]) -> None:
        self._entries = {name: printable(value) for name, value in entries}

    def __getitem__(self, name: str) -> Any:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: {text(value)}" for name, value in self.items()) + "}"


class Part(NamedTuple):
    """Some rows, and what gives their values."""

    size: int
    values: Callable[[slice, Divide], list[Any]]
    quick: Callable[[], Any] | None = None
    """Gives an array of all the nearest doubles, with NaN for those that need `values`."""

    def each(self, divide: Divide) -> Iterator[Any]:
        """The values, worked out a few at a time."""
        for start in range(0, self.size, _BATCH):
            yield from self.values(slice(start, start + _BATCH), divide)

    def doubles(self) -> Any:
        """An array of the nearest doubles."""
        import numpy as np

        if self.quick is None or self.size < _FEWEST_QUICK:
            return np.array(list(self.each(nearest_double)), float)
        found = self.quick()
        for start in np.unique(np.flatnonzero(np.isnan(found)) // _BATCH).tolist():
            rows = slice(start * _BATCH, (start + 1) * _BATCH)
            found[rows] = self.values(rows, nearest_double)
        return found


class ByRow(Sequence[Any]):
    """One exact value for each row, worked out when it is asked for.

    A million fractions of a thousand digits would fill the memory. `list(rows)` keeps them all,
    and `numpy.asarray(rows)` rounds each to a double.
    """

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._starts = [0, *itertools.accumulate(part.size for part in parts)]

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        part = bisect.bisect(self._starts, rows) - 1
        row = rows - self._starts[part]
        return printable(self._parts[part].values(slice(row, row + 1), ratio)[0])

    def __iter__(self) -> Iterator[Any]:
        return (printable(value) for part in self._parts for value in part.each(ratio))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple | ByRow):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        import numpy as np

        if dtype is not None and np.dtype(dtype) == object:
            return np.array(list(self), dtype=object)
        parts = [part.doubles() for part in self._parts]
        return np.concatenate(parts or [[]]).astype(dtype or float, copy=False)

    def __repr__(self) -> str:
        if len(self) <= _SHOWN_ROWS:
            return f"[{', '.join(map(text, self))}]"
        return f"[{', '.join(map(text, self[:3]))}, ... {len(self) - 3:,} more]"
