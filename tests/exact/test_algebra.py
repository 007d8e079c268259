"""The zero test, forms, long numbers and the projection routine."""

import sys
from random import Random

import pytest
import sympy as sp
from sympy import Rational as R
from sympy import cos, exp, log, pi, sin, sqrt

from exactest.exact.deadline import attempt
from exactest.exact.elimination import is_indefinite
from exactest.exact.forms import tidy
from exactest.exact.printing import printable, text
from exactest.exact.projection import project
from exactest.exact.radicals import root
from exactest.exact.zero import is_zero, sign

a, p = sp.symbols("a p", positive=True)
n = sp.Symbol("n", integer=True, positive=True)


@pytest.mark.parametrize(
    "zero",
    [
        sin(1) ** 2 + cos(1) ** 2 - 1,
        sin(2 * a) - 2 * sin(a) * cos(a),
        log(10) - log(2) - log(5),
        sqrt(7 + 4 * sqrt(3)) - 2 - sqrt(3),
        cos(pi / 7) - cos(2 * pi / 7) + cos(3 * pi / 7) - R(1, 2),
        4**n - (2 ** (n - 1)) ** 2 * 4,
    ],
)
def test_hidden_zeros(zero):
    assert is_zero(zero)
    assert not is_zero(zero + exp(-700))


def test_the_sign_of_a_tiny_difference():
    assert sign(exp(pi * sqrt(163)) - 262537412640768744) == -1


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (n * p - n * p**2, "n*p*(1 - p)"),
        (2**n / 2, "2**(n - 1)"),
        (2**n / 3**n, "(2/3)**n"),
        ((exp(a) - 1) / exp(a), "1 - exp(-a)"),
        (1 - p**12, "1 - p**12"),
        (-p / (1 - a), "p/(a - 1)"),
        ((pi**2 - 2 * pi) / pi**2, "1 - 2/pi"),
        (1 / (1 + sqrt(2)), "-1 + sqrt(2)"),
    ],
)
def test_forms(given, written):
    assert str(tidy(given)) == written


def test_factors_with_long_coefficients():
    product = sp.Mul(R(-6, 5), 10**30 * a + p, 3 * 10**30 * a + 7 * p, 2 * a + 3)
    assert tidy(sp.expand(product)) == product


def test_long_numbers_print_and_take_roots():
    limit, number = sys.get_int_max_str_digits(), R(999, 1000) ** 1500
    assert printable(number) == number
    assert str(printable(number)) == text(number)
    assert text(number).endswith("/1" + "0" * 4500)
    assert root(number / 7) ** 2 == number / 7
    assert root(number + 1) ** 2 == number + 1
    assert sys.get_int_max_str_digits() == limit


def test_a_search_that_never_ends_is_stopped():
    def endless():
        while True:
            pass

    assert attempt(endless, seconds=0.05) is None
    assert attempt(lambda: 7) == 7


@pytest.mark.parametrize("extra", [0, a, sqrt(2), sin(1)])
@pytest.mark.parametrize("seed", range(6))
def test_projection_against_vectors(seed, extra):
    random = Random(seed)
    first, second, third, target = (
        sp.Matrix([random.randint(-3, 3) + extra * random.randint(0, 1) for _ in range(4)])
        for _ in range(4)
    )
    terms = [first, 0 * first, second, first - 2 * second, third]
    found = project([[u.dot(v) for v in terms] for u in terms], [[target.dot(v) for v in terms]])
    residual = target - sum(
        (c * v for c, v in zip(found.coefficients[0], terms, strict=True)), 0 * first
    )
    assert {1, 3} <= set(found.redundant)
    assert all(is_zero(residual.dot(term)) for term in terms)
    assert is_zero(found.errors([[target.dot(target)]])[0][0] - residual.dot(residual))
    axes = [
        sum((c * v for c, v in zip(d.combination, terms, strict=True)), 0 * first)
        for d in found.directions
    ]
    for axis, direction in zip(axes, found.directions, strict=True):
        assert all(is_zero(axis.dot(other)) for other in axes if other is not axis)
        assert is_zero(axis.dot(axis) - direction.square)
        assert is_zero(direction.gains[0] * direction.square - axis.dot(target))


def test_covariance_check_against_every_principal_minor():
    random, seen = Random(0), set()
    for _ in range(150):
        half = sp.Matrix(
            3, 3, lambda i, j: random.choice([0, 1, 1, 2] if i == j else [0, 0, 0, 1, -1])
        )
        matrix = half + half.T
        subsets = ([i for i in range(3) if mask >> i & 1] for mask in range(1, 8))
        is_invalid = any(matrix[rows, rows].det() < 0 for rows in subsets)
        assert is_indefinite(list(matrix)) == is_indefinite(list(a * matrix)) == is_invalid
        seen.add(is_invalid)
    assert seen == {True, False}
