import io
import pickle
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from exactest import (
    DataError,
    E,
    ExactestError,
    Finite,
    HilbertSpace,
    InexactNumberError,
    ModelError,
    P,
    covariance,
    define,
    empirical,
    llse,
    mmse,
    pmf,
    regress,
)
from tests.data.oracle import exact

DATA = {"x": [0.1, 0.1, 0.3, 0.1 * 3, 2], "y": [1, 3, 2, 6, 4], "note": list("abcde")}


@pytest.mark.parametrize("seed", range(8))
def test_queries_are_averages_over_the_rows(seed):
    rng = random.Random(seed)
    data = {name: rng.choices([0, -1.5, 1e20, Fraction(1, 3), 7], k=12) for name in "abc"}
    rows = list(zip(*(map(exact, cells) for cells in data.values()), strict=True))
    a, b, c = empirical(data, "a b c")
    i, j, k = (rng.randint(0, 4) for _ in range(3))
    assert exact(E(a**i * b**j * c**k)) == sum(p**i * q**j * r**k for p, q, r in rows) / 12
    assert exact(E(sp.Max(a, b) * c)) == sum(max(p, q) * r for p, q, r in rows) / 12
    event = ((a >= b) & sp.Ne(c, 0)) | ~((a * b < 7) & sp.Eq(b, c) | (c <= Fraction(1, 3)))
    inside = [
        abs(p - r) * min(p, q, 1)
        for p, q, r in rows
        if (p >= q and r != 0) or not (p * q < 7 and q == r or r <= Fraction(1, 3))
    ]
    assert exact(P(event)) == Fraction(len(inside), 12)
    assert exact(E(abs(a - c) * sp.Min(a, b, 1), given=event)) == sum(inside) / len(inside)
    assert {exact(v): 12 * p for v, p in pmf(a + b).items()} == Counter(p + q for p, q, _ in rows)


def test_regression_is_the_llse_under_the_uniform_law():
    data = dict(zip("yab", np.random.default_rng(0).normal(size=(3, 40_000)), strict=True))
    y, a, b = empirical(data, "y a b")
    estimate, fit = llse(y, given=[a, b]), regress("y ~ a + b", data)
    assert list(estimate.coefficients.values()) == list(fit.coefficients.values())
    assert 40_000 * estimate.mse == fit.rss


def test_calls_on_the_same_data_share_rows():
    x, y = empirical(DATA, "x y")
    assert (empirical(dict(DATA), "x"), pickle.loads(pickle.dumps(y))) == (x, y)
    assert covariance(empirical(DATA, "x"), empirical(DATA, "y")) == covariance(x, y) != 0
    assert covariance(x, empirical({"y": [1, 3, 2]}, "y")) == 0
    u, v = (empirical(io.StringIO("u,v\n1,2\n3,6\n"), name) for name in "uv")
    assert mmse(v, given=u).mse == 0


@pytest.mark.parametrize(
    "later", [{**DATA, "z": range(5)}, {"y": DATA["y"]}, {**DATA, "x": [0] * 5}]
)
def test_an_edited_table_does_not_pass_for_independent(later):
    x, y = empirical(DATA, "x"), empirical(later, "y")
    for query in (covariance, lambda a, b: llse(define("d", a), given=b), lambda a, b: E(a, b > 2)):
        with pytest.raises(ModelError, match="one call"):
            query(x, y)
    assert E(x * Finite("z", pmf(y))) == E(x) * sp.Rational(16, 5)


def test_calls_that_drop_other_rows_do_not_pass_for_independent():
    data = {"u": [1, 2, None, 4], "v": [1, 2, 3, 4]}
    u, v = (empirical(data, name, missing="drop") for name in "uv")
    assert (E(u), E(v)) == (sp.Rational(7, 3), sp.Rational(5, 2))
    with pytest.raises(ExactestError, match="one call"):
        covariance(u, v)


def test_a_float_on_which_the_two_rules_differ_is_refused():
    x = empirical(DATA, "x")
    assert P(sp.Eq(x, 0.3)) == sp.Rational(1, 5)
    for query in (lambda: P(sp.Eq(x, 0.1 * 3)), lambda: P(x > 1 / 3), lambda: E(x * (1 - 0.99))):
        with pytest.raises(InexactNumberError, match="data"):
            query()


@pytest.mark.parametrize("number", [0.1 * 3, np.float64(0.1 * 3), sp.Float(0.1 * 3)])
def test_such_a_float_is_refused_wherever_a_value_is_given(number):
    x, y = empirical(DATA, "x y")
    best, line = mmse(y, given=x), llse(y, given=define("d", x))
    for query in (
        lambda: best(number),
        lambda: best.table[number],
        lambda: line.at({x: number}),
        lambda: line([number]),
        lambda: pmf(x).get(number),
        lambda: pmf([x, y])[number, 6],
        lambda: P(define("d", x) > number),
    ):
        with pytest.raises(InexactNumberError, match="data"):
            query()
    assert (best(0.3), best("0.30000000000000004"), pmf(x)[0.1]) == (2, 6, sp.Rational(2, 5))


def test_text_is_no_variable():
    with pytest.raises(DataError, match="numbers are needed"):
        empirical(DATA, "note")


def test_other_values_make_another_variable():
    assert [E(empirical({"x": iter(cells)}, "x")) for cells in ([1, 3], [5, 7])] == [2, 6]
    days, weeks = (empirical({"t": np.array([1], f"M8[{unit}]")}, "t") for unit in "DW")
    assert (E(days), E(weeks)) == (1, 7)


@pytest.mark.parametrize("seed", range(4))
def test_grouped_means_add_up_across_parts_with_other_units(seed):
    rng = random.Random(seed)
    rows = [(rng.choice([0, 1, 2.5]), rng.randint(0, 1), rng.randint(-9, 9)) for _ in range(70_000)]
    rows[-3:] = [(2.5, 1, 1e-30), (0.125, 0, 1e40), (1, 1, -0.001)]
    a, b, y = empirical(dict(zip("aby", zip(*rows, strict=True), strict=True)), "a b y")
    groups = {}
    for (p, q, r), ways in Counter(rows).items():
        if r < 5:
            groups.setdefault((exact(p) + q, q), Counter())[exact(r) ** 2 * q] += ways
    table = HilbertSpace(given=y < 5).mmse(y**2 * b, given=[a + b, b]).table
    assert {tuple(map(exact, key)): exact(mean) for key, mean in table.items()} == {
        key: sum(value * ways for value, ways in group.items()) / group.total()
        for key, group in groups.items()
    }
