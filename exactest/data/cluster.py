"""Dask frames and arrays. Each partition is reduced where it lives, and only sums travel."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import dask

from exactest.data.chunk import Chunk
from exactest.data.containers import library_of
from exactest.data.matrices import matrix_table, numbered
from exactest.data.sources import Source, Table
from exactest.errors import DataError

Result = TypeVar("Result")
_FAN_IN = 8


class Partitions(Source):
    """Delayed tables with one header."""

    def __init__(self, header: Sequence[Any], parts: Sequence[Any]) -> None:
        self.header, self._parts = [str(name) for name in header], parts

    @classmethod
    def of_frame(cls, frame: Any) -> Partitions:
        """From a Dask frame."""
        if not hasattr(frame, "dtypes") or frame.ndim != 2:
            raise DataError("A Dask array has no named columns. Call regress(y, X) on it.")
        return cls.of_matrix(frame, {})

    @classmethod
    def of_matrix(cls, matrix: Any, beside: Mapping[str, Any]) -> Partitions:
        """From a Dask frame or array, and vectors with the same rows."""
        if hasattr(matrix, "rechunk"):
            matrix = matrix[:, None] if matrix.ndim == 1 else matrix.rechunk({1: -1})
            header, blocks = numbered(matrix.shape[1]), list(matrix.to_delayed().ravel())
        else:
            matrix = matrix.to_frame() if matrix.ndim == 1 else matrix
            header, blocks = list(matrix.columns), matrix.to_delayed()
        vectors = {name: _blocks_like(matrix, vector, name) for name, vector in beside.items()}
        parts = [
            dask.delayed(matrix_table)(
                block, {name: own[index] for name, own in vectors.items()}, f"partition {index}"
            )
            for index, block in enumerate(blocks)
        ]
        return cls([*header, *beside], parts)

    def chunks(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        for part in self._parts:
            yield from part.compute().chunks(columns)

    def reduce(self, summarise: Callable[[Table], Result]) -> Result:
        """The sum of `summarise` over the partitions, computed on the cluster."""
        results = [dask.delayed(summarise)(part) for part in self._parts]
        while len(results) > 1:
            groups = [results[start : start + _FAN_IN] for start in range(0, len(results), _FAN_IN)]
            results = [dask.delayed(functools.reduce)(operator.add, group) for group in groups]
        return results[0].compute()


def _blocks_like(matrix: Any, vector: Any, name: str) -> list[Any]:
    """The blocks of a vector, cut where the matrix is cut."""
    rows = matrix.chunks[0] if hasattr(matrix, "rechunk") else None
    if rows and (not library_of(vector) or hasattr(vector, "rechunk")):
        from dask import array

        vector = array.asarray(vector)
        if vector.shape[0] == sum(rows):
            vector = vector.rechunk({0: rows})
    if library_of(vector) == "dask" and vector.npartitions == matrix.npartitions:
        return (
            list(vector.to_delayed().ravel()) if hasattr(vector, "rechunk") else vector.to_delayed()
        )
    raise DataError(f"{name} must be a Dask vector with the same rows and partitions as the data.")
