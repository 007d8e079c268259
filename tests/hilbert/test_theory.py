"""The identities of estimation as projection, on one model."""

import pytest
import sympy as sp
from sympy import Rational as R

import exactest as ex
from exactest import E, covariance, llse, mmse, variance

X, D = ex.Die("X", 6), ex.Die("D", 4)
Y = ex.Binomial("Y", 2**X, "1/2")
T = ex.define("T", X + D)
H = ex.HilbertSpace()


def test_the_llse_is_the_projection_on_a_span_with_one():
    assert llse(Y, [X, T]).expr == H.project(Y, onto=[1, X, T]).expr
    assert H.project(Y, onto=[X]).expr == E(X * Y) / E(X**2) * X


def test_nothing_observed_and_everything_observed():
    assert llse(Y).expr == llse(Y, 7).expr == mmse(Y).expr == E(Y)
    assert llse(2 * D - 1, [X, T]).mse == 0


def test_one_variable_formula_and_the_angle():
    slope = covariance(X, Y) / variance(X)
    assert llse(Y, X).expr == E(Y) + slope * (X - E(X))
    angle = H.angle(X - E(X), Y - E(Y))
    assert sp.cos(angle) == ex.correlation(X, Y)
    assert llse(Y, X).mse == H.norm(Y - E(Y)) ** 2 * sp.sin(angle) ** 2
    assert H.distance(Y, llse(Y, X)) ** 2 == llse(Y, X).mse


def test_orthogonality_is_the_same_as_stationarity():
    estimate, (a, b) = llse(Y, X), sp.symbols("a b")
    assert [H.inner(estimate.residual, term) for term in (1, X, estimate)] == [0, 0, 0]
    error = E((Y - a - b * X) ** 2)
    assert sp.solve([error.diff(a), error.diff(b)]) == {a: estimate.intercept, b: R(201, 35)}


def test_gram_schmidt_standardises_and_gives_innovations():
    assert sp.expand(H.gram_schmidt([1, X], normalize=True)[1] - H.standardize(X)) == 0
    assert (
        H.innovations([X, T]) == [X - E(X), T - llse(T, X)] == list(H.gram_schmidt([1, X, T]))[1:]
    )
    assert H.innovations([X, 2 * X, T]).redundant == (2 * X,)


def test_a_new_observation_adds_one_term():
    before, after = llse(Y, T), llse(Y, T).update(X)
    assert sp.expand(after - before - H.project(Y, after.innovations[-1].innovation)) == 0


def test_separate_estimates_count_the_mean_twice():
    assert llse(Y + D, X) + llse(Y + D, D) - llse(Y + D, [X, D]) == E(Y + D)


def test_the_matrix_formula():
    targets, readings = sp.Matrix([Y, D]), sp.Matrix([T, X**2])
    gain = covariance(targets, readings) * variance(readings).inv()
    estimate = llse(targets, readings)
    assert estimate.matrix == gain
    assert estimate.intercept == E(targets) - gain * E(readings)
    assert estimate.error_covariance == variance(targets) - gain * covariance(readings, targets)
    assert estimate.mse == H.inner(estimate.residual, estimate.residual)
    assert variance([X, D, T]).det() == 0
    assert llse(Y, [X, D, T]).redundant == (T,)


@pytest.mark.parametrize("method", ["gram-schmidt", "spectral"])
@pytest.mark.parametrize(
    ("variables", "rank"),
    [([X, T], 2), ([X, Y, T], 3), ([X, D, T], 2), (ex.iid("A", X, 3), 3), ([X, sp.sqrt(2) * T], 2)],
)
def test_whitening(method, variables, rank):
    white = H.whiten(variables, method)
    assert H.gram([1, *white]) == sp.eye(rank + 1)
    assert sp.N(sum(H.inner(Y, each) ** 2 for each in white) + llse(Y, variables).mse, 30) == sp.N(
        variance(Y), 30
    )


def test_spectral_axes_are_eigenvectors_largest_first():
    A, B = ex.from_moments("A B", [0, 0], [[2, 1], [1, 2]])
    first, second = H.whiten([A, B], "spectral")
    assert sp.expand(first - (A + B) / sp.sqrt(6)) == sp.expand(second - (A - B) / sp.sqrt(2)) == 0


def test_any_functions_can_be_terms():
    assert list(ex.qlse(Y, [X, D]).coefficients) == [1, X, D, X**2, X * D, D**2]
    waves = llse(Y, [sp.sin(X), sp.cos(X)])
    assert H.inner(waves.residual, sp.sin(X)) == 0
    assert len(str(waves.coefficients[sp.sin(X)])) < 4000


def test_the_errors_are_ordered_and_differ_by_a_distance():
    rows = ex.compare(Y, X)
    assert [each.mse for each in rows.values()] == [R(245, 2), R(3683, 140), R(1921, 280), R(21, 4)]
    assert rows["line"].mse - rows["MMSE"].mse == E((rows["MMSE"] - rows["line"]) ** 2)
    assert H.inner(mmse(X, Y).residual, sp.floor(Y / 7)) == 0
