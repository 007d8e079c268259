import json
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import sympy as sp

from exactest import DataError, QueryError, UndefinedError, UndeterminedError, regress
from exactest.data.rounding import decimal, decimal_root
from exactest.exact.tails import StudentInterval, f_tail

DATA = {"x": [0.5, 1, 2, 3.25, 4, 7], "z": [1, 0, 0, 1, 5, 2], "y": [1, 3, 2.5, 6, 5, 9]}
WEIGHTS = [1, 2, Fraction(1, 3), 4, 1, 0.5]


def rationals(values):
    return [sp.Rational(str(value)) for value in values]


def close(ours, theirs):
    np.testing.assert_allclose(np.array(list(ours), dtype=float), theirs, rtol=1e-6, atol=1e-9)


def test_every_statistic_equals_its_matrix_formula():
    fit, sigma = regress("y ~ x + z", DATA, WEIGHTS), sp.Symbol("sigma")
    X = sp.Matrix([[1] * 6, rationals(DATA["x"]), DATA["z"]]).T
    y, W = sp.Matrix(rationals(DATA["y"])), sp.diag(*rationals(WEIGHTS))
    inverse = (X.T * W * X).inv()
    beta = inverse * X.T * W * y
    rss = ((y - X * beta).T * W * (y - X * beta))[0]
    centred = y - sp.ones(6, 1) * sum(W * y) / W.trace()
    total = (centred.T * W * centred)[0]
    errors = [sp.sqrt(inverse[i, i] * rss / 3) for i in range(3)]
    assert list(fit.coefficients.values()) == list(beta)
    assert (fit.residuals, fit.fitted) == (list(y - X * beta), list(X * beta))
    assert fit.leverages == list((X * inverse * X.T * W).diagonal())
    assert (fit.covariance, fit.residual_sd) == (inverse * rss / 3, sp.sqrt(rss / 3))
    assert list(fit.standard_errors.values()) == errors
    assert list(fit.t_statistics.values()) == [b / e for b, e in zip(beta, errors, strict=True)]
    assert (fit.r_squared, fit.adjusted_r_squared) == (1 - rss / total, 1 - rss / total * 5 / 3)
    assert fit.f_statistic == (total - rss) / 2 / (rss / 3)
    assert fit.covariance_given(sigma) == sigma**2 * inverse
    assert fit.expected_squared_error(sigma) == sigma**2 * inverse.trace()
    assert fit.predict({"x": ["1/7"], "z": [0.001]}) == [beta.dot([1, sp.S(1) / 7, sp.S(1) / 1000])]
    assert pickle.loads(pickle.dumps(fit)).residuals[-1] == fit.residuals[5]


@pytest.mark.parametrize(
    ("name", "formula", "weights"),
    [
        ("stackloss", "STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC", None),
        ("ccard", "AVGEXP ~ AGE + INCOME + I(INCOME**2)", "AGE"),
        ("engel", "np.log(foodexp) ~ 0 + np.log(income)", None),
        ("grunfeld", "invest ~ firm + value + capital", None),
        ("fair", "affairs ~ C(religious) + age*educ", None),
    ],
)
def test_statsmodels_agrees_on_its_own_data(name, formula, weights):
    data = getattr(sm.datasets, name).load_pandas().data
    fit = regress(formula, data, weights)
    theirs = smf.wls(formula, data, weights=data[weights] if weights else 1.0).fit()
    close(fit.coefficients.values(), theirs.params)
    close(fit.standard_errors.values(), theirs.bse)
    close(fit.p_values().values(), theirs.pvalues)
    close(fit.confidence_intervals(0.9).values(), theirs.conf_int(0.1))
    close([fit.adjusted_r_squared, fit.f_p_value()], [theirs.rsquared_adj, theirs.f_pvalue])
    predicted = theirs.get_prediction(data[:5], weights=np.full(5, 2.0))
    close(fit.prediction_intervals(data[:5], weight=2), predicted.conf_int(obs=True))
    close(fit.prediction_intervals(data[:5], mean=True), predicted.conf_int())


@pytest.mark.parametrize("freedom", [1, 2, 7, 1000, 20_000_000])
@pytest.mark.parametrize("level", ["1/1000000", "0.95", "0.999999999999999999999"])
def test_the_quantile_inverts_the_tail_to_sixty_digits(freedom, level):
    level = sp.Rational(level)
    _, t = StudentInterval(level, freedom, 70).around(sp.S.Zero, sp.S.One)
    assert abs(f_tail(sp.Rational(t) ** 2, 1, freedom, 70) / (1 - level) - 1) < 1e-60


def test_tails_match_closed_forms():
    with mpmath.workdps(220):
        cauchy = 1 - 2 * mpmath.atan(3) / mpmath.pi
        assert abs(mpmath.mpf(f_tail(sp.Integer(9), 1, 1, 200)) - cauchy) < mpmath.mpf("1e-200")
    # With 2 degrees of freedom above, the tail is a power.
    tail = f_tail(sp.Integer(9 * 10**6), 2, 2 * 10**6, 20)
    assert decimal(tail, 15) == "1e-1000000"
    assert StudentInterval(sp.S.Half, 1, 15).around(sp.S.One, sp.S.One) == (
        sp.Float(0),
        sp.Float(2),
    )


def test_decimals_are_rounded_correctly():
    assert [decimal(sp.Rational(v), 3) for v in ("999.5", "0.00012349", "-12", "1e-5")] == [
        "1e+03",
        "0.000123",
        "-12",
        "1e-05",
    ]
    assert decimal_root(sp.Integer(2), 30) == "1.41421356237309504880168872421"


def test_a_row_of_no_weight_is_no_observation():
    fit = regress("y ~ x", DATA, [1, 1, 1, 1, 1, 0])
    fewer = regress("y ~ x", {name: cells[:5] for name, cells in DATA.items()})
    assert (fit.rows, fit.standard_errors) == (5, fewer.standard_errors)
    with pytest.raises(DataError, match="row 2.*negative"):
        regress("y ~ x", DATA, [1, -1, 1, 1, 1, 1])


def test_predictions_that_the_data_do_not_fix_are_refused():
    data = {"y": [1, 3, 2, 6], "x": [0.1, 0.2, 0.4, 0.7], "z": [0.3, 0.4, 0.6, 0.9]}
    fit = regress("y ~ x + z", data)
    assert "z is collinear" in str(fit.summary())
    assert fit.predict({"x": [5], "z": [5.2]}) == regress("y ~ x", data).predict({"x": [5]})
    with pytest.raises(UndeterminedError, match="row 2"):
        fit.predict({"x": [5, 5], "z": [5.2, 5]})
    by_site = regress("y ~ g", {"y": [1, 3, None, 6], "g": list("aabb")}, missing="drop")
    assert by_site.predict({"g": ["b", "a"]}) == [6, 2]
    for cells in (["c"], ["a", None], [1]):
        with pytest.raises(DataError):
            by_site.predict({"g": cells})
    with pytest.raises(DataError):
        regress("y ~ x", data).predict({"x": ["a"]})
    assert regress("y ~ 1", data).predict({"x": [1, 2]}) == [3, 3]


def test_later_edits_to_small_data_do_not_reach_the_fit():
    y = np.array([1.0, 2.0, 4.0])
    fit = regress(y, [1, 2, 3])
    y[0] = 9
    assert fit.residuals == rationals(["1/6", "-1/3", "1/6"])


def test_what_is_undefined_is_refused_and_left_out_of_the_summary():
    perfect, two = regress([1, 2, 3], [2, 4, 6]), regress([2, 7], [1, 3])
    for undefined in (perfect.p_values, two.confidence_intervals, lambda: perfect.f_statistic):
        with pytest.raises(UndefinedError):
            undefined()
    assert "fit is perfect" in str(perfect.summary())
    assert json.loads(two.summary().json())["terms"][1] == {"name": "x1", "coefficient": "2.5"}
    with pytest.raises(QueryError, match="between 0 and 1"):
        perfect.confidence_intervals(95)


def test_correct_digits():
    fit = regress("y ~ x", {"x": [0, 3], "y": [1, 2]})
    assert list(fit.correct_digits(np.array([1.001, 1 / 3])).values()) == [3, 16]
    assert list(fit.correct_digits({"x": -5.0, "Intercept": np.nan}).values()) == [0, 0]
    with pytest.raises(QueryError, match="2 coefficients"):
        fit.correct_digits([1])
