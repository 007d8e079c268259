"""Checking a student's answer."""

import pytest
import sympy as sp

from exactest import (
    Binomial,
    Die,
    E,
    HilbertSpace,
    Normal,
    QueryError,
    UndeterminedError,
    Uniform,
    define,
    from_moments,
    iid,
    llse,
    map_estimate,
    mmse,
    qlse,
)
from tests.explain.typesetting import assert_katex_parses

A, B = iid("D", Die("D", 6), 2)
R = sp.Rational


def test_the_mean_counted_twice_is_diagnosed():
    X, Y, Z = from_moments("X Y Z", mean=[1, 0, 0], cov=[[3, 1, 1], [1, 1, 0], [1, 0, 1]])
    estimate = llse(X, [Y, Z])
    verdict = estimate.check(llse(X, Y) + llse(X, Z))
    assert not verdict and verdict.is_in_span and verdict.unobserved == ()
    assert verdict.failures == ((1, -1),) and verdict.excess == 1
    assert "counts the mean E[X] twice" in str(verdict)
    assert "leaves out the mean" in str(estimate.check(Y + Z))
    assert estimate.check(1 + Y + Z)
    with pytest.raises(UndeterminedError):
        estimate.check(Y**2)


def test_equal_random_variables_are_right_in_any_form(rolls):
    X, Y = rolls
    assert llse(Y, X).check(R(21, 2) + R(201, 35) * (X - R(7, 2)))
    assert mmse(Y, X).check(llse(Y, X, degree=5))
    assert HilbertSpace(given=A > 5).llse(A, B).check(6)
    assert llse([A, B], A + B).check([(A + B) / 2] * 2)
    assert not llse(Y, X).check(llse(Y, X) + R(1, 10**40))


def test_a_guess_that_peeks():
    verdict = mmse(A, A + B).check(A)
    assert verdict.unobserved == (A,) and not verdict.is_in_span
    assert verdict.excess == -R(35, 24) and "smaller by 35/24" in str(verdict)
    assert llse(A, [A + B, A - B]).check(B).unobserved == ()


def test_a_guess_outside_the_span(rolls):
    X, Y = rolls
    verdict = llse(Y, X).check(2 ** (X - 1))
    assert not verdict.is_in_span and verdict.unobserved == () and verdict.failures == ()
    assert verdict.excess == R(21, 4) - R(3683, 140)


@pytest.mark.parametrize("estimator", [llse, qlse, mmse, map_estimate])
def test_the_findings_agree_with_direct_queries(estimator):
    estimate = estimator(A * B, A + B)
    for guess in (A + B, (A + B) ** 3 / 50, A, 7):
        verdict = estimate.check(guess)
        assert verdict.excess == E((A * B - guess) ** 2) - estimate.mse
        assert all(E((A * B - guess) * term) == value != 0 for term, value in verdict.failures)
        assert verdict.failures or estimator is map_estimate


def test_an_mmse_guess_that_passes_the_low_degrees_still_fails_somewhere(rolls):
    X, Y = rolls
    ((_, value),) = mmse(Y, X).check(llse(Y, X, degree=3)).failures
    assert value == -R(41, 756)


def test_common_slips_are_named(rolls):
    X, Y = rolls
    assert "not centred" in str(llse(Y, X).check(R(21, 2) + R(201, 35) * X))
    assert "the best line" in str(mmse(Y, X).check(llse(Y, X)))
    assert "subtract 1" in str(llse(Y, X).check(llse(Y, X) + 1))
    assert "use the innovations" in str(llse(A, [A + B, B]).check(llse(A, A + B) + llse(A, B)))


def test_infinite_models_and_symbols():
    v = sp.Symbol("v", positive=True)
    G, Q = Normal("G", 0, sd=1), Uniform("Q", 0, 1)
    Y, K = define("Y", G + Normal("W", 0, variance=v)), Binomial("K", 30, Q)
    assert mmse(G, Y).check(Y / (1 + v)) and mmse(Q, K).check((K + 1) / 32)
    assert sp.cancel(mmse(G, Y).check(Y / 2).excess - (v - 1) ** 2 / (4 * (v + 1))) == 0
    assert mmse(G, Y).subs(v, 1).check(Y / 2)
    assert mmse(Q, K).check(K / 30).excess == R(1, 180) - R(1, 192)
    heavy = mmse(G, Y).check(1 / Y)
    assert not heavy and heavy.excess is None
    assert llse(G).update(Y).check(Y).failures == ((Y, -v),)


def test_a_guess_of_the_wrong_shape_is_refused():
    with pytest.raises(QueryError, match="each component"):
        llse([A, B], A + B).check(A)


def test_a_verdict_displays_in_a_notebook():
    assert_katex_parses([llse([A, B], A + B).check([A, 1])._repr_markdown_()])
