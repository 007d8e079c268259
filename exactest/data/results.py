"""The containers in which a fit returns its numbers."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

from exactest.exact.integers import Divide, nearest_double
from exactest.exact.printing import printable, text
from exactest.exact.values import ratio

_BATCH = 256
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


class ByRow(Sequence[Any]):
    """One exact value for each row, worked out when it is asked for.

    A million fractions of a thousand digits would fill the memory. `list(rows)` keeps them all,
    and `numpy.asarray(rows)` rounds each to a double.
    """

    def __init__(self, parts: Sequence[tuple[int, Callable[[slice, Divide], list[Any]]]]) -> None:
        """Each part is a number of rows, and what gives the values on a slice of them."""
        self._parts = parts
        self._starts = [0, *itertools.accumulate(count for count, _ in parts)]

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
        return printable(self._parts[part][1](slice(row, row + 1), ratio)[0])

    def __iter__(self) -> Iterator[Any]:
        return map(printable, self._values(ratio))

    def _values(self, divide: Divide) -> Iterator[Any]:
        for count, values in self._parts:
            for start in range(0, count, _BATCH):
                yield from values(slice(start, start + _BATCH), divide)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | tuple | ByRow):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        import numpy as np

        if dtype is not None and np.dtype(dtype) == object:
            return np.array(list(self), dtype=object)
        return np.array(list(self._values(nearest_double)), dtype or float)

    def __repr__(self) -> str:
        if len(self) <= _SHOWN_ROWS:
            return f"[{', '.join(map(text, self))}]"
        return f"[{', '.join(map(text, self[:3]))}, ... {len(self) - 3:,} more]"
