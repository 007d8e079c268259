"""Infinite laws against quadrature, and symbolic sizes against the finite routes."""

from random import Random

import numpy as np
import pytest
import sympy as sp

import exactest as ex
from exactest.exact import deadline
from exactest.exact.lookup import Lookup
from tests.oracle import seeds
from tests.quadrature import Plane


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(deadline, "SEARCH_SECONDS", 0.5)


def answered(check, count):
    """Run a check on some seeds. A refusal is not a wrong answer, but most must be answered."""
    refused = []
    for seed in seeds(count):
        try:
            check(Random(f"{check.__name__} {seed}"))
        except ex.NoClosedFormError:
            refused.append(seed)
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    assert len(refused) <= len(seeds(count)) / 3, refused


def mean_given_an_event(random):
    plane = Plane(random)
    expr, event = plane.expression(), plane.event() if random.random() < 0.4 else sp.true
    inside = plane.values(ex.indicator(event))
    if plane.mean(inside) == 0:
        with pytest.raises(ex.NullEventError):
            ex.E(expr, given=event)
    else:
        want = plane.mean(plane.values(expr) * inside) / plane.mean(inside)
        assert float(ex.E(expr, given=event).evalf(30)) == pytest.approx(want, rel=1e-8, abs=1e-8)


def probability_with_a_symbolic_threshold(random):
    plane, t = Plane(random), sp.Symbol("t", real=True)
    event = random.choice([sp.Gt, sp.Le])(plane.line(), t)
    formula = ex.P(event)
    for value in (sp.Rational(half, 2) for half in range(-3, 4)):
        want = plane.mean(plane.values(ex.indicator(event.subs(t, value))))
        assert float(formula.subs(t, value).evalf(30)) == pytest.approx(want, abs=1e-8)


def residual_is_orthogonal_to_the_observation(random):
    plane = Plane(random)
    X, Y = plane.X, plane.Y
    target = random.choice([X, X, X**2, ex.indicator(X > sp.S.Half)])
    observed = random.choice([Y, Y, X + Y, X - Y, sp.Max(X, Y), sp.Min(X, Y)])
    estimate = ex.mmse(target, given=observed)
    if estimate.expr.has(Lookup):
        fitted = sp.Piecewise(*((v, sp.Eq(observed, k)) for k, v in estimate.table.items()))
    else:
        fitted = estimate.expr
    seen = plane.values(observed)
    # Far out, and near 0 if they hold exponentials, closed forms lose their digits in floats.
    is_near_zero = (seen != 0) & (abs(seen) < 0.5) & fitted.has(sp.exp)
    residual = np.where(
        (abs(seen) < 3) & ~is_near_zero, plane.values(target) - plane.values(fitted), 0
    )
    for function in (1, seen, seen > 0.5, seen >= 1, np.cos(seen)):
        assert plane.mean(residual * function) == pytest.approx(0, abs=1e-4)


def symbolic_sizes(random):
    n, m = sp.symbols("n m", integer=True, positive=True)
    p = sp.Rational(1, 3)
    builders = [
        lambda name, size: ex.Die(name, size),
        lambda name, size: ex.Binomial(name, size, p),
        lambda name, size: ex.DiscreteUniform(name, -1, size),
        lambda name, size: ex.iid_sum(name, ex.Bernoulli("B", p), size),
        lambda name, size: ex.iid_sum(name, ex.Finite("F", [0, 1, 3]), size),
        lambda name, size: ex.multinomial([name, name + "2", name + "3"], size, [p, p, p])[1],
        lambda name, size: ex.Hypergeometric(name, size + 3, 3, 2),
    ]
    first, second = random.choices(builders, k=2)
    is_nested, c = random.random() < 0.3, random.randint(0, 4)
    query = random.choice(
        [
            lambda X, Y: ex.covariance(X**2, X * Y),
            lambda X, Y: ex.P(X > c),
            lambda X, Y: ex.P(sp.Eq(X + Y, c)),
            lambda X, Y: ex.E(sp.Min(X, c) * Y),
            lambda X, Y: ex.E(2**X * Y),
            lambda X, Y: ex.E(sp.Abs(X - c)),
            lambda X, Y: ex.P(sp.Eq(sp.Mod(X, 2), 0)),
            lambda X, Y: ex.E(1 / (X + 2)),
            lambda X, Y: ex.E(X, given=X + Y <= c + 2),
        ]
    )

    def answer(n, m):
        X = first("X", n)
        return query(X, second("Y", X + 2 if is_nested else m))

    formula = answer(n, m)
    for point in ({n: i, m: j} for i, j in ((1, 1), (1, 3), (2, 1), (3, 2), (4, 4), (7, 2))):
        try:
            got = formula.subs(point)
        except ex.DivergenceError:
            continue
        if got.is_finite:
            assert sp.simplify(got - answer(*point.values())) == 0, point


@pytest.mark.parametrize(
    ("check", "count"),
    [
        (mean_given_an_event, 40),
        (probability_with_a_symbolic_threshold, 15),
        (residual_is_orthogonal_to_the_observation, 25),
        (symbolic_sizes, 30),
    ],
)
def test_property(check, count):
    answered(check, count)
