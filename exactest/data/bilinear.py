"""The nearest double to a rational bilinear form on each row, without forming the long fractions.

The weights are cut to fixed point. Their leading bits multiply limbs exactly, and the rest with a
known bound on the error. A row is settled if both ends of its range round to one double.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from exactest.data.blas import one_thread
from exactest.data.column import BASE, LARGEST_LIMB, Column

_LIMB_BITS = LARGEST_LIMB.bit_length()
_REST_BITS = 50
# Past these, cutting the weights costs more than the fractions do.
_MOST_LIMBS, _MOST_WEIGHTS = 16, 2**20
_BLOCK_CELLS, _FEWEST_ROWS = 2**15, 256
_SMALLEST_NORMAL = np.finfo(float).smallest_normal


def nearest_values(
    weights: Sequence[Sequence[Any]], bottom: Any, left: Sequence[Column], right: Sequence[Column]
) -> np.ndarray:
    """`sum(weights[i][j] * left[i] * right[j]) / bottom` on each row, or NaN where in doubt.

    The weights and `bottom` are integers, and so are the columns: their units are ignored.

    >>> x = Column.of_fractions([1, 2])
    >>> nearest_values([[1]], 3, [x], [x]).tolist() == [1 / 3, 4 / 3]
    True
    """
    first, second = (np.concatenate([c.limbs for c in side]) for side in (left, right))
    longest = max(len(column.limbs) for column in (*left, *right))
    if longest > _MOST_LIMBS or len(first) * len(second) > _MOST_WEIGHTS:
        return np.full(first.shape[1], np.nan)
    by_limb = [[weights[i][j] * BASE ** (a + b) for j, b in _limbs(right)] for i, a in _limbs(left)]
    form, step = _FixedPoint(by_limb, bottom), max(_BLOCK_CELLS // len(second), _FEWEST_ROWS)
    blocks = (slice(start, start + step) for start in range(0, first.shape[1], step))
    with one_thread(len(second)):
        return np.concatenate([form.at(first[:, rows], second[:, rows]) for rows in blocks])


def _limbs(columns: Sequence[Column]) -> list[tuple[int, int]]:
    return [(i, place) for i, column in enumerate(columns) for place in range(len(column.limbs))]


class _FixedPoint:
    """Each weight times 2**shift, rounded down, as two short parts and a rest."""

    def __init__(self, weights: list[list[Any]], bottom: Any) -> None:
        # A sum over the left limbs stays exact with factors of `half` bits. A sum over the right
        # ones stays exact, and splits into two such factors, with weights of `bits` bits.
        self._half = 53 - _LIMB_BITS - len(weights).bit_length()
        self._bits = bits = min(53, 2 * self._half) - _LIMB_BITS - len(weights[0]).bit_length()
        size = max(abs(w) for row in weights for w in row).bit_length() - bottom.bit_length() + 1
        self._shift = 2 * bits + _REST_BITS - size
        up, below = max(self._shift, 0), bottom << max(-self._shift, 0)
        fixed = np.array([[int((w << up) // below) for w in row] for row in weights], dtype=object)
        short = fixed >> _REST_BITS
        self._parts = (short >> bits).astype(float), (short % 2**bits).astype(float)
        self._rest = (fixed % 2**_REST_BITS).astype(float)

    def at(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        total, *others = self._exact_terms(left, right)
        small = [_dots(left, self._rest @ right)]
        for term in others:
            total, lost = _two_sum(total, term)
            small.append(lost)
        # Cutting a weight loses under 1, and each rounding in the rest at most 1/8, per product.
        error = (len(left) + len(right)) * abs(left).sum(axis=0) * abs(right).sum(axis=0)
        error += sum(map(abs, small)) * 2.0**-49
        tail = sum(small)
        low, high = total + (tail - error), total + (tail + error)
        with np.errstate(over="ignore", under="ignore"):
            values = np.ldexp(high, -self._shift)
        in_range = (np.isfinite(values) & (abs(values) > _SMALLEST_NORMAL)) | (high == 0)
        return np.where((low == high) & in_range, values, np.nan)

    def _exact_terms(self, left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
        terms = []
        for part, place in zip(self._parts, (self._bits + _REST_BITS, _REST_BITS), strict=True):
            image = part @ right
            upper = np.rint(image * 2.0**-self._half) * 2.0**self._half
            terms += [_dots(left, half) * 2.0**place for half in (upper, image - upper)]
        return terms


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)


def _two_sum(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knuth's rounded sum, with exactly what the rounding lost."""
    total = first + second
    taken = total - first
    return total, (first - (total - taken)) + (second - taken)
