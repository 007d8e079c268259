from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy as sp
from sympy import Rational as R

from exactest import ExactestError, InexactNumberError, LimitError
from exactest.exact.reading import read


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (0.3, R(3, 10)),
        (1 / 3, R(1, 3)),
        (0.1 * 3, R(3, 10)),
        (1 - 0.99, R(1, 100)),
        (99_989 / 99_991, R(99_989, 99_991)),
        (0.123456789012, R(123456789012, 10**12)),
        (0.5 + 4 * 2**-53, R(1, 2)),
        (2.5e-11, R(1, 4 * 10**10)),
        (1e300, 10**300),
        (" -1.5e2 ", -150),
        ("0.5/4", R(1, 8)),
        (Decimal("0.10"), R(1, 10)),
        (Fraction(2, 6), R(1, 3)),
        (np.float32(0.1), R(1, 10)),
        (np.int64(7), 7),
        (sp.Float("0.1", 30), R(1, 10)),
    ],
)
def test_short_numbers(typed, meant):
    assert read(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [2**0.5, 1 + 1e-15, 0.5 + 5 * 2**-53, float("nan"), float("inf"), "1/0", "x", "", "1+1"],
)
def test_what_stands_for_no_number_is_refused(typed):
    with pytest.raises(InexactNumberError):
        read(typed)


def test_long_text_and_huge_exponents():
    assert read("1" + "0" * 5000) == sp.Integer(10) ** 5000
    with pytest.raises(LimitError):
        read("1e999999999")


def test_any_text_is_read_as_fraction_reads_it_or_refused():
    random, read_count = Random(0), 0
    for _ in range(5000):
        text = "".join(random.choices("0123456789..-+e/ x", k=random.randint(1, 6)))
        try:
            got = read(text)
        except ExactestError:
            continue
        top, _, bottom = text.partition("/")
        assert got == R(Fraction(top.strip()) / Fraction(bottom.strip() or 1))
        read_count += 1
    assert read_count > 500


def test_short_floats_round_trip():
    random = Random(1)
    for _ in range(2000):
        top, bottom = random.randint(-1000, 1000), random.randint(1, 1000)
        assert read(top / bottom) == R(top, bottom)
