import pickle

import pytest
import sympy as sp
from sympy import Rational as R

import exactest as ex
from exactest import E, llse, mmse
from exactest.hilbert.filtering import Update

p, q, v = sp.symbols("p q v", positive=True)
a = sp.Symbol("a", real=True)
X, D, B = ex.Die("X", 6), ex.Die("D", 4), ex.Bernoulli("B", p)


def test_values_by_position_and_by_name():
    estimate = llse(X, [ex.define("T", X + D), D**2])
    assert (
        estimate(5, 4)
        == estimate([5, 4])
        == estimate.at({"T": 5, D: 2})
        == estimate.at({X: 3, D: 2})
    )
    assert ex.HilbertSpace().project(X, [1, X + D])(5) == llse(X, X + D)(5) == R(14, 5)
    with pytest.raises(ex.QueryError, match="value of T"):
        estimate.at({D: 2})
    with pytest.raises(ex.QueryError, match="one value for each"):
        estimate(1)


def test_a_pivot_that_cancels_is_still_a_condition():
    estimate = llse(3 * B, B)
    assert (estimate.expr, estimate.conditions) == (3 * B, (sp.Ne(p * (1 - p), 0),))
    assert "provided that" in str(estimate)
    assert llse(B, B + D).conditions == ()
    with pytest.raises(ex.UndefinedError, match="fails at"):
        estimate.subs(p, 1)


@pytest.mark.parametrize("estimator", [llse, mmse, ex.map_estimate])
def test_subs_is_the_estimate_of_the_numeric_model(estimator):
    numeric = ex.Bernoulli("B", "2/3")
    got, want = estimator(B, B + D).subs(p, q).subs({"q": "2/3"}), estimator(numeric, numeric + D)
    assert (got.mse, got(3), got.at({B: 1, D: 1})) == (want.mse, want(3), want(2))
    assert got.expr.free_symbols == {B, D}
    with pytest.raises(ex.ModelError, match="between 0 and 1"):
        estimator(B, B + D).subs(p, 2)


def test_estimates_are_immutable_and_pickle():
    estimate = llse(B, B + D).subs(p, "1/3").update(X)
    assert pickle.loads(pickle.dumps(estimate)).coefficients == estimate.coefficients
    assert pickle.loads(pickle.dumps(mmse(X, X + D).expr)) == mmse(X, X + D).expr
    with pytest.raises(AttributeError):
        estimate.expr = 0
    with pytest.raises(TypeError):
        estimate.coefficients[X] = 0


def test_a_table_has_values_only_where_the_observation_has():
    estimate = mmse(X, X + D)
    assert estimate.table[3] == estimate(3) == R(3, 2)
    assert E(estimate * (X + D)) == E(X * (X + D))
    for impossible in (
        lambda: estimate(11),
        lambda: mmse(X**2, X)(7),
        lambda: mmse(D, [X + D, X])(9, 1),
    ):
        with pytest.raises(ex.NullEventError):
            impossible()


def test_symbolic_values_that_may_coincide():
    assert mmse(X, a * X).conditions == (sp.Ne(a, 0),)
    for query in (lambda: ex.pmf(a * X), lambda: E(X, given=a * X)):
        with pytest.raises(ex.UndecidableError):
            query()


def test_an_event_that_a_symbol_can_make_impossible():
    assert E(X, given=X > a).subs(a, R(9, 2)) == R(11, 2)
    with pytest.raises(ex.UndefinedError):
        E(D, given=X > a).subs(a, 6)


def test_compare_leaves_out_what_the_model_does_not_fix():
    rows = ex.compare(*ex.from_moments("A C", [0, 0], [[2, 1], [1, 2]]))
    assert list(rows) == ["constant", "line"]
    with pytest.raises(ex.UndeterminedError, match="A, C"):
        rows["MMSE"]


def test_events_and_observations_are_not_confused():
    with pytest.raises(ex.QueryError, match=r"indicator.*HilbertSpace"):
        llse(X, given=X > 2)
    with pytest.raises(ex.QueryError, match="llse or mmse"):
        ex.HilbertSpace(given=X)


def test_a_narrow_angle_keeps_its_digits():
    assert float(ex.HilbertSpace().angle(1, X + 10**9).evalf(4)) == pytest.approx(
        1.7078e-9, rel=1e-3
    )


def test_names_may_be_redefined_between_queries_of_one_space():
    space, other = ex.HilbertSpace(), ex.Die("X", 2)
    assert (space.inner(X, 1), space.inner(other, 1)) == (R(7, 2), R(3, 2))
    with pytest.raises(ex.ModelError, match="name X"):
        space.llse(D, X).update(other)


def same_solution(stepped, whole):
    pairs = [(stepped.matrix, whole.matrix), (stepped.error_covariance, whole.error_covariance)]
    pairs.append((sp.Matrix([stepped.intercept]), sp.Matrix([whole.intercept])))
    for mine, theirs in zip(stepped.innovations, whole.innovations, strict=True):
        pairs += [(sp.Matrix([x]), sp.Matrix([y])) for x, y in zip(mine, theirs, strict=True)]
    return all((mine - theirs).applyfunc(sp.cancel).is_zero_matrix for mine, theirs in pairs)


@pytest.mark.parametrize("gain", [R(1, 2), a])
@pytest.mark.parametrize("is_named", [True, False])
def test_scalar_kalman_steps_agree_with_one_projection(gain, is_named):
    state, readings = ex.Normal("X0", 1, variance=v), []
    estimate = llse(state)
    for step in range(3):
        state = gain * state + ex.Normal(f"V{step}", 2, sd=1)
        state = ex.define(f"S{step}", state) if is_named else state
        readings.append(ex.define(f"Y{step}", 2 * state + ex.Uniform(f"W{step}", 0, 3)))
        estimate = estimate.predict(state).update(readings[-1])
    assert isinstance(estimate.solution, Update) or not is_named
    assert same_solution(estimate, llse(state, readings))


def test_vector_kalman_steps_agree_with_one_projection():
    state, readings = sp.Matrix(ex.multivariate_normal("P V", [0, 1], [[2, 1], [1, 1]])), []
    estimate = llse(state)
    for step in range(4):
        push = sp.Matrix([1, 2]) * ex.Normal(f"A{step}", 1, sd=1)
        state = ex.define(f"S{step}", sp.Matrix([[1, 1], [0, 1]]) * state + push)
        noise = ex.Normal(f"W{step}", 0, variance=2)
        new = [state[0] + noise, 2 * state[0] + 2 * noise, state[1] - noise][: 1 + step % 3]
        estimate, readings = estimate.predict(state).update(new), readings + new
    assert isinstance(estimate.solution, Update)
    assert estimate.redundant == llse(state, readings).redundant != ()
    assert same_solution(estimate, llse(state, readings))


def test_noise_that_is_shared_with_an_earlier_reading_is_no_kalman_step():
    state, noise, fresh = ex.iid("N", ex.Normal("N", 0, sd=1), 3)
    readings = [state + noise, state + 2 * noise + fresh]
    assert same_solution(llse(state, readings[0]).update(readings[1]), llse(state, readings))


def test_an_observation_that_is_a_line_in_a_variable_reveals_it():
    assert mmse(X**2, given=2 * X + 1)(7) == 9


def test_moments_that_turn_on_many_thresholds():
    steps = [sum(ex.indicator(X * k > a + j) * D**j for j in range(3)) for k in (1, 2)]
    estimate, at = llse(sp.Max(X, a), steps), {a: R(5, 2)}
    want = llse(sp.Max(X, a).subs(at), [step.subs(at) for step in steps])
    assert (estimate.intercept.subs(at), estimate.mse.subs(at)) == (want.intercept, want.mse)
