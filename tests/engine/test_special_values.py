"""An answer in a symbol, against the answer to the same question put with each special value.

Formulas go wrong where a coefficient vanishes, two ends meet or two frequencies agree.
"""

from contextlib import suppress
from random import Random

import pytest
import sympy as sp
from sympy import Eq, I, cos, exp, pi
from sympy import Rational as R

import exactest as ex
from exactest import E, P
from exactest.exact import deadline
from tests.oracle import seeds

half = sp.S.Half
LAWS = [
    lambda name: ex.Uniform(name, 0, 1),
    lambda name: ex.Uniform(name, -1, 1),
    lambda name: ex.Exponential(name, rate=1),
    lambda name: ex.Normal(name, 0, sd=1),
    lambda name: ex.Die(name, 3),
    lambda name: ex.Bernoulli(name, "1/3"),
    lambda name: ex.Geometric(name, half),
    lambda name: ex.Poisson(name, 1),
]
FORMS = [
    lambda X, Y, t: t * X,
    lambda X, Y, t: t * X - Y,
    lambda X, Y, t: X + t * Y,
    lambda X, Y, t: t * (X + Y) - X,
    lambda X, Y, t: t * X + (1 - t) * Y,
    lambda X, Y, t: t * X * Y,
    lambda X, Y, t: t * X + t - 1,
    lambda X, Y, t: X + Y - t,
    lambda X, Y, t: t * X**2 - Y,
    lambda X, Y, t: sp.Abs(X) - t * sp.Abs(Y),
    lambda X, Y, t: sp.Max(t * X, Y),
    lambda X, Y, t: sp.Min(X, t) - Y,
    lambda X, Y, t: sp.floor(t * X),
    lambda X, Y, t: sp.exp(t * X) - 1,
    lambda X, Y, t: (X - t) ** 2 - X**2,
    lambda X, Y, t: sp.Mod(X, 1) - t * X,
    lambda X, Y, t: sp.cos(sp.pi * t * X) * sp.cos(sp.pi * X),
    lambda X, Y, t: sp.cos(sp.pi * (t * X + Y)),
]
QUERIES = [
    lambda X, Y, form, event: ex.P(event),
    lambda X, Y, form, event: ex.P(event),
    lambda X, Y, form, event: ex.E(form),
    lambda X, Y, form, event: ex.E(sp.Abs(form)),
    lambda X, Y, form, event: ex.E(sp.sign(form) * Y),
    lambda X, Y, form, event: ex.E(X, given=event),
    lambda X, Y, form, event: ex.P(X > half, given=event),
    lambda X, Y, form, event: ex.E(X, given=sp.Eq(form, half)),
    lambda X, Y, form, event: ex.llse(X, form),
    lambda X, Y, form, event: ex.mmse(X, form),
    lambda X, Y, form, event: ex.mmse(X, ex.indicator(event)),
]


def question(random):
    X, Y = (random.choice(LAWS)(name) for name in "XY")
    form, query = random.choice(FORMS), random.choice(QUERIES)
    relation, level = random.choice([sp.Gt, sp.Ge, sp.Lt, sp.Le]), random.choice([0, 0, 1, half])
    return lambda t: query(X, Y, form(X, Y, t), relation(form(X, Y, t), level))


def number(answer):
    return complex(sp.N(getattr(answer, "mse", answer), 30))


def compared_values(random):
    """How many special values gave a number both ways. Any that did must agree."""
    ask, is_whole = question(random), random.random() < 0.3
    t = sp.Symbol("t", integer=True) if is_whole else sp.Symbol("t", real=True)
    formula, count = ask(t), 0
    for value in map(sp.S, (-2, -1, 0, 1, 2) if is_whole else (-1, 0, half, 1, 2)):
        with suppress(ex.ExactestError):
            if hasattr(formula, "mse"):
                holds = all(condition.subs(t, value) for condition in formula.conditions)
                got = formula.mse.subs(t, value) if holds else sp.nan
            else:
                got = formula.subs(t, value)
            if got.is_finite:
                assert number(got) == pytest.approx(number(ask(value)), abs=1e-12), value
                count += 1
    return count


def test_formulas_hold_at_special_values(monkeypatch):
    monkeypatch.setattr(deadline, "SEARCH_SECONDS", 0.2)
    monkeypatch.setattr(deadline, "CALCULUS_SECONDS", 2)
    count = 0
    for seed in seeds(20):
        try:
            with suppress(ex.ExactestError):
                count += compared_values(Random(seed))
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    assert count >= 2 * len(seeds(20))


a, b = sp.symbols("a b")
n = sp.Symbol("n", positive=True, integer=True)
U, W, T = ex.Uniform("U", 0, 1), ex.Uniform("W", 0, 3), ex.Uniform("T", 0, 2 * pi)
Z, K, D = ex.Normal("Z", 0, sd=1), ex.Poisson("K", 1), ex.Die("D", 2)
G, whole = ex.Geometric("G", half), sp.Symbol("j", integer=True)
middle = ex.define("Y", W * ex.indicator(W > 1) - W * ex.indicator(W > 2))


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (lambda: P(Eq(sp.Mod(W, 2), W)), R(2, 3)),
        (lambda: E(W, given=W - sp.frac(W) >= 1), 2),
        (lambda: P(W * sp.floor(W) >= W), R(2, 3)),
        (lambda: P((U - K) ** 2 <= U**2), 3 * exp(-1) / 2),
        (lambda: P((Z - a) ** 2 <= (Z - b) ** 2).subs({a: 1, b: 1}), 1),
        (lambda: P(exp(K * Z) >= 1), (1 + exp(-1)) / 2),
        (lambda: P(sp.log(1 + K * U) > 0), 1 - exp(-1)),
        (lambda: P(Eq(U**K, 1)), exp(-1)),
        (lambda: P(sp.log(U * W) >= sp.log(U) + sp.log(W)), 1),
        (lambda: E(U, given=Eq(exp(a * U), 1)).subs(a, 0), half),
        (lambda: P(Eq(cos(a) * Z, Z)).subs(a, 0), 1),
        (lambda: P(sp.Min(2 * U, 1) > sp.sin(a)).subs(a, pi / 2), 0),
        (lambda: ex.mmse(W, given=middle).mse, R(13, 18)),
        (lambda: ex.mmse(G, sp.Mod(G, 1) - whole * G).mse.subs(whole, 0), 2),
        (lambda: E(exp(-I * pi * ex.iid_sum("S", U, 1))), -2 * I / pi),
        (lambda: E((a**2) ** ex.iid_sum("S", ex.Finite("F", [half, 1]), n)).subs(a, -2), 3**n),
        (lambda: E(cos(sp.floor(a) * T)).subs(a, half), 1),
        (lambda: E((-1) ** (2 * a) * D).subs(a, half), R(-3, 2)),
    ],
)
def test_ties_with_a_volume_and_other_exceptions(query, answer):
    assert sp.simplify(query() - answer) == 0


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (lambda: P(Eq(sp.asin(sp.sin(T)), T)), "changes sign"),
        (lambda: P(Eq(sp.sqrt(Z**2 - 2 * Z + 1), Z - 1)), "changes sign"),
        (lambda: P(Z**n > 0), "changes sign"),
        (lambda: E(exp(I * (n - 1) * ex.iid_sum("S", T, n))), "density"),
        (
            lambda: P(Eq(ex.iid_sum("S", ex.iid_sum("V", ex.Finite("F", [2, 2]), 1), n), a)),
            "density",
        ),
        (lambda: E((2 * cos(a)) ** ex.Geometric("G", half)).subs(a, pi), "infinite"),
        (lambda: ex.pmf(middle), "infinitely many"),
        (
            lambda: E(ex.Binomial("C", (ex.indicator(U > half) + ex.indicator(W > 1)) / 2, a)),
            "whole",
        ),
        (lambda: ex.mmse(D, ex.Uniform("Y", D, D + a))(2), "jumps"),
        (lambda: ex.map_estimate(D, ex.Uniform("Y", D, D + a))(2), "jumps"),
    ],
)
def test_an_exception_that_cannot_be_worked_out_is_refused(query, words):
    with pytest.raises(ex.ExactestError, match=words):
        query()
