"""An answer in a symbol, against the answer to the same question put with each special value.

Formulas go wrong where a coefficient vanishes, two ends meet or two frequencies agree.
"""

from contextlib import suppress
from random import Random

import pytest
import sympy as sp

import exactest as ex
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
