"""Between floats and exact columns. A float means the decimal that it prints as, or its bits."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

import numpy as np

from exactest.data.column import BASE, Column

# Two decimals of at most 15 digits never round to one double, so a round trip identifies one.
_SHORT = 1e15
# Every power of ten up to here is a double.
_SCALES = np.array([float(10**places) for places in range(23)])
_SAMPLE = 64
# `_shortest` computes to within 2**-19. It leaves anything this near a tie to `repr`.
_MARGIN = 2.0**-17
_LOWEST_EXPONENT = -1073


def printed_values(values: np.ndarray) -> Column:
    """The shortest decimal that rounds to each double.

    >>> printed_values(np.array([0.1, 0.1 + 0.2])).fractions()
    [Fraction(1, 10), Fraction(7500000000000001, 25000000000000000)]
    """
    values = np.ascontiguousarray(values)
    short = _short_decimals(values)
    return _shortest(values) if short is None else short


def stored_values(values: np.ndarray) -> Column:
    """The binary fraction that each float of up to 64 bits holds."""
    mantissas, exponents = np.frexp(values.astype(float))
    return Column.of_integers((mantissas * 2.0**53).astype(np.int64)).times_powers(
        2, exponents - 53
    )


def nearest_doubles(top: Column, bottom: Column) -> np.ndarray:
    """The double nearest to each quotient, or NaN if that is out of a double's range."""
    unit = top.unit / bottom.unit
    sides = [(top.integers(), unit.numerator), (bottom.integers(), unit.denominator)]
    if all(int(abs(values).max(initial=1)) * scale < 2**53 for values, scale in sides):
        return np.divide(*(values.astype(float) * scale for values, scale in sides))
    above, below = np.broadcast_arrays(*(values.astype(object) * scale for values, scale in sides))
    return np.array(list(map(_quotient, above.tolist(), below.tolist())), dtype=float)


def _quotient(top: int, bottom: int) -> float:
    try:
        return top / bottom or (math.nan if top else 0.0)
    except OverflowError:
        return math.nan


def decimal_scale(sample: np.ndarray) -> float | None:
    """The least power of ten that turns these doubles into short whole numbers, if any does."""
    scales = _SCALES[:, None]
    with np.errstate(over="ignore"):
        whole = np.rint(sample * scales)
    fits = ((whole / scales == sample) & (abs(whole) < _SHORT)).all(axis=1)
    return float(_SCALES[fits.argmax()]) if fits.any() else None


def _short_decimals(values: np.ndarray) -> Column | None:
    """The column, if its values have few decimals. A guess from a sample is checked on all."""
    sample = values[:_SAMPLE]
    while scale := decimal_scale(sample):
        if abs(values).max(initial=0) >= _SHORT / scale:
            return None
        whole = np.rint(values * scale)
        missed = whole / scale != values
        if not missed.any():
            return Column.of_limbs(whole[None], Fraction(1, int(scale)))
        sample = np.concatenate([sample, values[missed][:_SAMPLE]])
    return None


def _shortest(values: np.ndarray) -> Column:
    """Scale each double by the power of ten that makes the gap to its neighbours 1 to 10.

    The numbers that round to it then include at most one multiple of ten, which is the shortest.
    If there is none, the nearest whole number is the one that prints.
    """
    fractions, exponents = np.frexp(values)
    index = np.subtract(exponents, _LOWEST_EXPONENT, dtype=np.intp)
    gap_high, gap_low, powers = (table.take(index) for table in _gap_tables())
    millions, rest = _scaled(fractions * 2.0**53, gap_high, gap_low)
    tens, ones = np.rint(rest * 0.1) * 10, np.rint(rest)
    distance = abs(tens - rest)
    slack = (gap_high + gap_low) * 0.5 - distance
    limbs = np.zeros((3, len(values)))
    limbs[0], limbs[1] = ones + (slack > 0) * (tens - ones), millions
    doubtful = (abs(slack) < _MARGIN) | (abs(ones - rest) > 0.5 - _MARGIN)
    # The gap below a power of two is half as wide, and subnormals have wider ones.
    doubtful |= ((abs(fractions) == 0.5) & (distance > _MARGIN)) | (exponents < -1021)
    if doubtful.any():
        parts = np.array([_by_repr(value) for value in values[doubtful].tolist()]).T
        limbs[0, doubtful], limbs[1, doubtful], powers[doubtful] = parts
    return Column.of_limbs(limbs).times_powers(10, powers)


def _scaled(
    mantissas: np.ndarray, gap_high: np.ndarray, gap_low: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mantissa times gap, as whole millions and a rest. Products of 26-bit halves are exact."""
    upper = np.rint(mantissas * 2.0**-27) * 2.0**27
    bulk = upper * gap_high
    millions = np.rint(bulk * (1 / BASE))
    return millions, bulk - millions * BASE + (mantissas - upper) * gap_high + mantissas * gap_low


def _by_repr(value: float) -> tuple[int, int, int]:
    mantissa, _, exponent = repr(value).partition("e")
    whole, _, decimals = mantissa.partition(".")
    millions, rest = divmod(int(whole + decimals), BASE)
    return rest, millions, int(exponent or 0) - len(decimals)


@cache
def _gap_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each binary exponent, the gap between doubles as `(high + low) * 10**power`."""
    highs, lows, powers = [], [], []
    for exponent in range(_LOWEST_EXPONENT - 53, 1025 - 53):
        power = math.floor(exponent * math.log10(2))
        top = 2 ** max(exponent, 0) * 10 ** max(-power, 0)
        bottom = 2 ** max(-exponent, 0) * 10 ** max(power, 0)
        high, low = divmod(top << 22, bottom)
        highs.append(high / 2**22)
        lows.append(low / (bottom << 22))
        powers.append(power)
    return np.array(highs), np.array(lows), np.array(powers)
