"""Questions that look fit for a shortcut and are not, or that tell a shortcut's two sides apart."""

from itertools import combinations

import pytest
import sympy as sp
from sympy import Eq, Ne, exp
from sympy import Rational as R

import exactest as ex
from exactest import E, P

r = sp.Symbol("r", real=True)
n = sp.Symbol("n", positive=True, integer=True)
T, S = ex.iid("T", ex.Exponential("T", rate=1), 2)
Z, W = ex.iid("Z", ex.Normal("Z", 0, sd=1), 2)


def all_differ(dice):
    return sp.And(*(Ne(*pair) for pair in combinations(dice, 2)))


def test_a_copy_with_a_child_is_not_pooled():
    # E[exp(-T); T + S < 1]
    assert P((T + S < 1) & Eq(ex.Poisson("K", T), 0)).expand() == R(1, 2) - exp(-1) + exp(-2) / 2


def test_squares_of_shifted_normals_are_no_gamma_variable():
    X, Y = ex.iid("X", ex.Normal("X", 1, sd=1), 2)
    assert sp.simplify(E(exp(-(X**2) - Y**2)) - exp(-R(2, 3)) / 3) == 0


def test_patterns_need_equal_independent_dice():
    assert P(all_differ([ex.Die("A", 20), ex.Die("B", 30), ex.Die("C", 40)])) == R(29 * 38, 30 * 40)
    dice = ex.iid("D", ex.Die("D", ex.Finite("N", [3, 4])), 3)
    assert P(all_differ(dice)) == (R(6, 27) + R(24, 64)) / 2


def test_a_stated_covariance_is_only_given_the_parents():
    X, Y = ex.multivariate_normal("X Y", [Z, 2 * Z], [[2, 1], [1, 2]])
    assert ex.variance([X, Y]) == sp.Matrix([[3, 3], [3, 6]])


def test_a_pivot_that_cancels_is_still_a_condition():
    X, Y = ex.multivariate_normal("X Y", [0, 0], [[1, r], [r, 1]])
    assert [condition.subs(r, -1) for condition in ex.mmse(X, X + Y).conditions] == [False]
    with pytest.raises(ex.ExactestError):
        E(X, given=Eq(X + Y, 1)).subs(r, -1)


def test_a_biased_walk_drifts_the_right_way():
    walk = ex.iid_sum("X", ex.Finite("F", {-1: "1/3", 1: "2/3"}), 2 * n)
    assert P(Eq(walk, 2)).subs(n, 2) == 4 * R(2, 3) ** 3 * R(1, 3)


@pytest.mark.parametrize("odd", [0, 50, 99])
def test_a_table_that_is_a_line_but_for_one_row(odd):
    X, Y = ex.joint("X Y", [(x, 2 * x + (x == odd)) for x in range(100)])
    assert ex.mmse(Y, X)(odd) == 2 * odd + 1


def test_an_event_ties_new_noise_to_the_past():
    A, B, C = ex.iid("D", ex.Die("D", 4), 3)
    space = ex.HilbertSpace(given=A + B + C > 7)
    assert space.llse(A, A + B).update(A + C).expr == space.llse(A, [A + B, A + C]).expr


def test_an_event_ties_an_observation_to_the_target():
    A, B = ex.iid("D", ex.Die("D", 6), 2)
    assert dict(ex.HilbertSpace(given=A + B > 10).mmse(A, B).table) == {5: 6, 6: R(11, 2)}


def test_a_child_of_a_gaussian_unknown_follows_its_posterior():
    X = ex.Uniform("X", Z, Z + 1)
    assert P(X > Z + R(1, 4), given=Z + W) == R(3, 4)


def test_two_divergent_parts_may_cancel():
    assert E((1 - exp(-T)) / T) == sp.log(2)
