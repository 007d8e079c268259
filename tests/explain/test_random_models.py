"""Derivations of generated models, which cross the features, verify."""

from random import Random

import pytest
import sympy as sp

from exactest import (
    Bernoulli,
    Binomial,
    Derivation,
    Die,
    DiscreteUniform,
    E,
    Finite,
    HilbertSpace,
    Normal,
    Poisson,
    Uniform,
    covariance,
    define,
    derive,
    iid_sum,
    indicator,
    joint,
)

P = sp.Symbol("p", positive=True)


def model(random, is_finite):
    """Some variables, and a whole one among them."""
    N = random.choice([Die("N", 3), Binomial("N", 2, "1/3"), Finite("N", {1: "1/4", 4: "3/4"})])
    A, B = joint("A B", {(0, 1): "1/6", (1, 1): "1/3", (2, -1): "1/2"})
    children = [
        Binomial("C", N, random.choice([P, "1/2"])),
        Bernoulli("C", (N + A) / 7),
        DiscreteUniform("C", B, N + 1),
        iid_sum("C", Die("D", 2), N),
        Finite("C", {N: "1/3", A - 2: "2/3"}),
    ]
    if not is_finite:
        children = [Normal("C", N, variance=A + 1), Poisson("C", N + 1), Uniform("C", B, N + 2)]
    C = random.choice(children)
    return [N, A, B, C, define("S", C + 2 * A)], N


def expression(random, variables, is_finite):
    a, b = random.sample(variables, 2)
    forms = [a, a, a + b, a * b, a - 2 * b + 1, a**2, (a + 1) * b / 3]
    return random.choice(forms + [sp.Max(a, b), indicator(a > b), sp.Abs(a - 1)] * is_finite)


def question(seed) -> Derivation:
    random = Random(seed)
    is_finite = random.random() < 0.7
    variables, N = model(random, is_finite)
    target, other, *given = (expression(random, variables, is_finite) for _ in range(4))
    given, event = given[: random.randint(1, 2)], [N < 3] * (random.random() < 0.25)
    space, seen = HilbertSpace(event), given if is_finite else [N]
    method = random.choice([None, "normal-equations", "innovations", "matrix"])
    questions = [
        lambda: space.llse(target, given).derivation(method),
        lambda: space.project([target, other], given).derivation(method),
        lambda: space.llse(target, given[0]).predict(other).update(given[-1]).derivation(),
        lambda: space.mmse(target, seen).derivation(),
        lambda: derive(E, target * other, given=[*seen, *event]),
        lambda: derive(covariance, target, other, given=event),
        lambda: derive(space.gram_schmidt, [1, target, *given]),
    ]
    return random.choice(questions)()


@pytest.mark.parametrize("seed", range(60))
def test_a_generated_derivation_verifies(seed):
    assert question(seed).verify()
