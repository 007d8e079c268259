"""`verify` evaluates what is shown, so spoiling any side of any equality is noticed."""

from dataclasses import replace

import pytest
import sympy as sp

from exactest import (
    Binomial,
    Derivation,
    DerivationError,
    Die,
    Normal,
    Uniform,
    define,
    llse,
    mmse,
    qlse,
)
from exactest.explain.formula import Exact, total
from exactest.explain.judge import Judge
from exactest.explain.matrices import Grid
from exactest.explain.steps import equal, step

X, Q, G = Die("X", 3), Uniform("Q", 0, 1), Normal("G", 0, sd=1)
Y, Z = Binomial("Y", X, "1/2"), define("Z", G + Normal("W", 0, sd=1))
DERIVATIONS = {
    "formula": lambda: llse(Y, X).derivation(),
    "normal equations": lambda: qlse(X, Y).derivation(),
    "innovations": lambda: qlse(X, Y).derivation("innovations", short=True),
    "matrix": lambda: qlse([X, X**2], Y).derivation(short=True),
    "table": lambda: mmse(X, Y).derivation(),
    "Bayes": lambda: mmse(Q, Binomial("K", 40, Q)).derivation(),
    "Kalman": lambda: llse(G).update(Z).derivation(),
}


def spoilt(side):
    value = side.value(Judge())
    error = sp.Rational(1, 10**30)
    return side + (Grid(((error,) * value.cols,) * value.rows) if value.is_Matrix else error)


@pytest.mark.parametrize("name", DERIVATIONS)
def test_every_side_of_every_equality_is_checked(name):
    chains = [e.sides for s in DERIVATIONS[name]().steps for e in s.equations() if e.sides[1:]]
    assert len(chains) >= 5
    for sides in chains:
        for place, side in enumerate(sides):
            wrong = equal(*sides[:place], spoilt(side), *sides[place + 1 :])
            with pytest.raises(DerivationError, match="Step 1 is wrong"):
                Derivation([step("Spoilt:", wrong)]).verify()


def test_the_error_names_the_step():
    steps = list(llse(Y, X).derivation().steps)
    (line,) = steps[-1].mathematics
    steps[-1] = replace(steps[-1], mathematics=(equal(*line.sides[:-1], 7),))
    with pytest.raises(DerivationError, match=f"Step {len(steps)} is wrong: .* does not equal 7"):
        Derivation(steps).verify()


def test_terms_that_are_not_shown_are_still_added():
    long = total(range(1, 101))
    assert repr(long) == "1 + 2 + 3 + ... + 100"
    assert Derivation([step("Gauss:", equal(long, 5050))]).verify()
    with pytest.raises(DerivationError):
        Derivation([step("Gauss:", equal(total([1, 2, 3, 0, *range(5, 101)]), 5050))]).verify()


def test_random_variables_need_agree_only_where_they_can_be():
    cubic = (X - 1) * (X - 2) * (X - 3)
    assert Derivation([step("So:", equal(cubic, 0), equal(sp.Abs(Q), Q))]).verify()
    for wrong in (equal((X - 1) * (X - 2), 0), equal(sp.Abs(G), G), equal(Exact(Q**2), Q)):
        with pytest.raises(DerivationError):
            Derivation([step("So:", wrong)]).verify()
