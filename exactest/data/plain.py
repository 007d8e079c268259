"""A shortcut to `Sums` for the commonest input: plain columns with a few decimals each.

It needs no limbs, and treats all the columns of a block at once while they are in the cache.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from fractions import Fraction

import numpy as np

from exactest.data.blas import one_thread
from exactest.data.floats import decimal_scale
from exactest.data.sums import Sums

_SAMPLE = 24
_BLOCK_CELLS = 2**15
_FEWEST_ROWS = 512
# Doubles in a cache line.
_LINE = 8
# On fewer columns, BLAS's general product is up to five times as fast as its symmetric one.
_NARROW = 32
# This many sums below 2**53 add up within an int64.
_MOST_BLOCKS = 2**10


def plain_sums(columns: Mapping[Hashable, np.ndarray], ones: Hashable) -> tuple[Sums, int]:
    """The sums of as many leading rows as suit the shortcut, and the number of those rows.

    The columns hold doubles, read as they print, or integers. `ones` keys a column of ones.
    """
    arrays = list(columns.values())
    scales = [decimal_scale(array[:_SAMPLE].astype(float)) or np.nan for array in arrays]
    with one_thread(len(arrays) + 1):
        total, done = _leading_products(arrays, np.array(scales)[:, None])
    units = [Fraction(1, int(scale) if done else 1) for scale in (*scales, 1)]
    return Sums((*columns, ones), tuple(units), total.astype(object)), done


def _leading_products(arrays: list[np.ndarray], scales: np.ndarray) -> tuple[np.ndarray, int]:
    count, length = len(arrays), len(arrays[0])
    rows = max(_BLOCK_CELLS // count // _LINE * _LINE, _FEWEST_ROWS)
    total, done = np.zeros((count + 1, count + 1), dtype=np.int64), 0
    raw = whole = back = factors = np.empty((0, 0))
    for start in range(0, length, rows)[:_MOST_BLOCKS]:
        size = min(rows, length - start)
        if size != raw.shape[1]:
            raw, back, factors, whole = _work_space(scales, size)
        for row, array in zip(raw, arrays, strict=True):
            row[:] = array[start : start + size]
        products = _block_products(raw, factors, whole, back)
        if products is None:
            break
        total += products.astype(np.int64)
        done += size
    return total, done


def _work_space(scales: np.ndarray, rows: int) -> tuple[np.ndarray, ...]:
    """Blocks that begin on cache lines. The scales fill one, since broadcasting is slower."""
    count, cells = len(scales), (4 * len(scales) + 1) * rows
    spare = np.empty(cells + _LINE)
    space = spare[-spare.ctypes.data // 8 % _LINE :][:cells].reshape(-1, rows)
    raw, back, factors = space[: 3 * count].reshape(3, count, rows)
    factors[:], space[-1] = scales, 1
    return raw, back, factors, space[3 * count :]


def _block_products(
    raw: np.ndarray, scales: np.ndarray, whole: np.ndarray, back: np.ndarray
) -> np.ndarray | None:
    """The exact products of a block, or None. `whole` and `back` are work space."""
    scaled = whole[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        np.rint(np.multiply(raw, scales, out=scaled), out=scaled)
        if not (np.divide(scaled, scales, out=back) == raw).all():
            return None
        products = _self_products(whole)
    # Rounding never takes a sum of squares from 2**53 to below it. So these are exact, and by
    # Cauchy-Schwarz they bound every other partial sum. They also keep each value to 8 digits,
    # few enough for the round trip to identify it.
    return products if products.diagonal().max() < 2**53 else None


def _self_products(whole: np.ndarray) -> np.ndarray:
    """`whole @ whole.T`, where the last row is all ones."""
    if len(whole) >= _NARROW:
        return whole @ whole.T
    products = np.empty((len(whole), len(whole)))
    np.matmul(whole[:-1], whole.T, out=products[:-1])
    products[-1, :-1], products[-1, -1] = products[:-1, -1], whole.shape[1]
    return products
