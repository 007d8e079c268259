"""Every query and estimator on random small models, against the oracle."""

from contextlib import contextmanager
from itertools import combinations_with_replacement
from random import Random

import pytest
import sympy as sp

import exactest as ex
from exactest.engine import buckets, network
from tests.oracle import Undefined, World, seeds


@pytest.fixture(params=seeds(60))
def seed(request, monkeypatch):
    if request.param % 2:
        # Small models then take the routes of large ones: folding, and sums carried in weights.
        monkeypatch.setattr(network, "_DIRECT", 1)
    if request.param % 3:
        monkeypatch.setattr(buckets, "_FEW_OUTCOMES", 0)
    return request.param


def world_of(seed, topic, symbolic=None):
    return World(Random(f"{topic} {seed}"), seed % 3 == 0 if symbolic is None else symbolic)


def some_event(world):
    """An event that can occur, and the outcomes given it."""
    event = world.event() if world.random.random() < 0.5 else sp.true
    outcomes = world.given(event)
    return (event, outcomes) if outcomes else (sp.true, world.outcomes)


def agrees(world, got, want, values=None):
    """Whether a result is right, if it is defined at the values of the parameters."""
    try:
        return world.value(got, values or {}) == want
    except (Undefined, ex.DivergenceError):
        return bool(world.parameters)


@contextmanager
def refusable_in_symbols(world):
    """With symbols, values may coincide; with none, every one of these queries has an answer."""
    try:
        yield
    except (ex.UndecidableError, ex.LimitError):
        if not world.parameters:
            raise


def test_moments_and_probabilities(seed):
    world = world_of(seed, "moments")
    event, outcomes = some_event(world)
    first, second, question = world.expression(total=True), world.expression(1, True), world.event()
    means = [world.mean(each, outcomes) for each in (first, second, first * second, second**2)]
    with refusable_in_symbols(world):
        assert agrees(world, ex.E(first, given=event), means[0])
        assert agrees(world, ex.covariance(first, second, event), means[2] - means[0] * means[1])
        assert agrees(world, ex.variance(second, event), means[3] - means[1] ** 2)
        assert agrees(world, ex.HilbertSpace(event).inner(first, second), means[2])
        chance = sum(mass for values, mass in outcomes if world.value(question, values))
        assert agrees(world, ex.P(question, given=event), chance)


def test_poles_and_impossible_events_are_refused_and_nothing_else(seed):
    world = world_of(seed, "poles", symbolic=False)
    event, expr = world.event(), world.expression() / (world.polynomial() + 1)
    outcomes = world.given(event)
    try:
        want = world.mean(expr, outcomes) if outcomes else ex.NullEventError
    except Undefined:
        want = ex.UndefinedError
    if isinstance(want, type):
        with pytest.raises(want):
            ex.E(expr, given=event)
    else:
        assert ex.E(expr, given=event) == want


def test_tables(seed):
    world = world_of(seed, "tables", symbolic=False)
    event, outcomes = some_event(world)
    for exprs in ([world.expression(total=True)], [sp.Add(*world.variables), world.polynomial()]):
        want = {key: mass for key, (_, mass) in sorted(world.groups(exprs, outcomes).items())}
        assert list(ex.pmf(exprs, given=event).items()) == list(want.items())


def test_conditional_means(seed):
    world = world_of(seed, "conditional")
    event, outcomes = some_event(world)
    target = world.expression(1, total=True)
    given = [world.expression(1, total=True), *world.random.choices(world.variables, k=seed % 2)]
    groups = world.groups(given, outcomes)
    with refusable_in_symbols(world):
        estimate = ex.HilbertSpace(event).mmse(target, given)
        if not all(world.value(condition, {}) for condition in estimate.conditions):
            return
        spread, error = ex.variance(target, given=[event, *given]), 0
        for key, (inside, mass) in groups.items():
            mean, values = world.mean(target, inside), inside[0][0]
            variance = world.mean(target**2, inside) - mean**2
            error += mass * variance
            assert agrees(world, estimate.expr, mean, values)
            assert agrees(world, spread, variance, values)
            assert world.parameters or estimate(*key) == mean
        assert agrees(world, estimate.mse, error)
        assert agrees(world, ex.E(estimate.residual * given[0], given=event), 0)


def test_posterior_modes(seed):
    world = world_of(seed, "modes", symbolic=False)
    target, observed = world.polynomial(), world.expression(1, total=True)
    estimate = ex.map_estimate(target, given=observed)
    for key, (inside, _) in world.groups([observed], world.outcomes).items():
        masses = {value: mass for (value,), (_, mass) in world.groups([target], inside).items()}
        assert estimate(*key) == min(
            v for v, mass in masses.items() if mass == max(masses.values())
        )


def check_projection(world, estimate, target, terms, outcomes):
    if not all(world.value(condition, {}) for condition in estimate.conditions):
        return
    error = 0
    for want, (values, mass) in zip(
        world.projection(target, terms, outcomes), outcomes, strict=True
    ):
        assert agrees(world, estimate.expr, want, values)
        error += mass * (world.value(target, values) - want) ** 2
    assert agrees(world, estimate.mse, error)


def test_polynomial_estimates(seed):
    world = world_of(seed, "projections")
    event, outcomes = some_event(world)
    target, space = world.expression(1, total=True), ex.HilbertSpace(event)
    given = [world.polynomial(), world.random.choice(world.variables)]
    degree = 1 if world.parameters else 1 + seed % 2
    terms = [sp.Mul(*pick) for pick in combinations_with_replacement([1, *given], degree)]
    with refusable_in_symbols(world):
        check_projection(world, space.llse(target, given, degree), target, terms, outcomes)
        check_projection(world, space.project(target, given), target, given, outcomes)


def test_updates_predictions_and_innovations(seed):
    world = world_of(seed, "updates", symbolic=False)
    choose, outcomes = lambda: world.random.choice(world.variables), world.outcomes
    target, given = choose(), [choose()]
    estimate = ex.llse(target, given)
    for _ in range(3):
        noise = ex.Bernoulli(f"W{len(world.variables)}", "1/3")
        if len(world.outcomes) < 40:
            world.add([noise], lambda at: [((0,), sp.Rational(2, 3)), ((1,), sp.Rational(1, 3))])
        new, outcomes = (
            world.random.choice([target, choose()]) * 2 - world.variables[-1],
            world.outcomes,
        )
        if world.random.random() < 0.4:
            estimate, target = estimate.predict(new), new
        else:
            estimate, given = estimate.update(new), [*given, new]
        check_projection(world, estimate, target, [1, *given], outcomes)
        rebuilt = ex.E(target) + sum(step.gain * step.innovation for step in estimate.innovations)
        assert sp.expand(rebuilt - estimate.expr) == 0
        for step in estimate.innovations:
            assert world.mean(step.innovation**2, outcomes) == step.variance
