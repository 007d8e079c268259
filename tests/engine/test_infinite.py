"""Worked problems with densities and series."""

import pytest
import sympy as sp
from sympy import Abs, Eq, Max, Min, Mod, erf, exp, floor, log, pi, sqrt
from sympy import Rational as R

import exactest as ex
from exactest import E, P, mmse

half = R(1, 2)
a, b, p, lam, mu = sp.symbols("a b p lam mu", positive=True)
n, m = sp.symbols("n m", positive=True, integer=True)
r, t = sp.symbols("r t", real=True)
U, V = ex.iid("U", ex.Uniform("U", 0, 1), 2)
Z, W = ex.iid("Z", ex.Normal("Z", 0, sd=1), 2)
T, S = ex.iid("T", ex.Exponential("T", rate=1), 2)
K, J, G = ex.Poisson("K", lam), ex.Poisson("J", mu), ex.Geometric("G", p)
B, D = ex.Bernoulli("B", half), ex.Die("D", 6)
Q, L = ex.Beta("Q", a, b), ex.Gamma("L", shape=a, rate=b)
heads, more = ex.Binomial("H", n, p), ex.Binomial("M", m, p)


def disc():
    return ex.from_density("X Y", lambda x, y: 1 / pi, support=lambda x, y: x**2 + y**2 < 1)


def mixture_mean():
    """At X + Z = 1, each variance v gives the slope v/(v + 1), weighted by its likelihood."""
    weights = {v: exp(-R(1, 2 * (v + 1))) / sqrt(v + 1) for v in (1, 2)}
    return sum(R(v, v + 1) * weight for v, weight in weights.items()) / sum(weights.values())


def flips(count, bias):
    return ex.iid("C", ex.Bernoulli("C", bias), count)


def weibull():
    return ex.from_density("X", lambda x: a * x ** (a - 1) * exp(-(x**a)), support=(0, sp.oo))


def cauchy():
    return ex.from_density("C", lambda x: 1 / (pi * (1 + x**2)))


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (lambda: P(Z + W > t), (1 - erf(t / 2)) / 2),
        (lambda: E(ex.largest("M", ex.iid("X", Z, 3))), 3 / (2 * sqrt(pi))),
        (lambda: P((Z > 0) & (Z + W > 0)), R(3, 8)),
        (lambda: E(sp.cos(Z)), exp(-half)),
        (lambda: E(exp(sp.I * t * Z)), exp(-(t**2) / 2)),
        (lambda: E(log(Z**2)), -log(2) - sp.EulerGamma),
        (lambda: P(U * V < half), (1 + log(2)) / 2),
        (lambda: E(1 / (U + V)), 2 * log(2)),
        (lambda: E(1 / U - 1 / (U * (1 + U))), log(2)),
        (lambda: P(ex.iid_sum("X", U, 3) < 1), R(1, 6)),
        (lambda: P(U - ex.Uniform("X", 0, U) > t).subs(t, 0), 1),
        (lambda: E(Abs(sp.cos(ex.Uniform("X", 0, 2 * pi)))), 2 / pi),
        (lambda: P(sp.sin(2 * ex.Uniform("X", 0, 2 * pi)) > half), R(1, 3)),
        (lambda: P(disc()[0] > half), R(1, 3) - sqrt(3) / (4 * pi)),
        (lambda: mmse(disc()[1] ** 2, disc()[0]).mse, R(1, 18)),
        (lambda: E(Z, given=Eq(r * Z + t, 1)).subs({r: 2, t: 3}), -1),
        (lambda: ex.llse(X := ex.from_moments("X", 2, 3), ex.Poisson("N", X))(7), 5),
        (lambda: mmse(Z, Z + W).update(Z + ex.Normal("X", 0, sd=1)).coefficients[Z + W], R(1, 3)),
        (lambda: P(ex.Poisson("X", U) > U), exp(-1)),
        (lambda: P(Eq(floor(ex.Uniform("X", -U, U)), 0)), half),
        (lambda: mmse(T, sp.frac(T))(0), 1 / (sp.E - 1)),
        (lambda: P(ex.iid_sum("X", T, ex.Geometric("N", half)) > 1), exp(-half)),
        (lambda: E(Q, given=Eq(ex.Binomial("X", 300, Q), 100)), (a + 100) / (a + b + 300)),
        (lambda: mmse(U, r * U + t).mse.subs(r, 0), R(1, 12)),
        (lambda: mmse(U, ex.indicator(U > r)).mse.subs(r, R(1, 3)), R(1, 36)),
        (lambda: mmse(U, ex.indicator(U > r)).mse.subs(r, 2), R(1, 12)),
        (lambda: mmse(D, ex.indicator(D > r)).mse.subs(r, 3), R(2, 3)),
        (lambda: mmse(ex.indicator(U >= half), Max(U, V))(half), half),
        (lambda: P(U < t, given=Eq(Max(U, V), half)).subs(t, half), half),
        (lambda: mmse(Z, [U, U * Z + W]).mse, pi / 4),
        (lambda: mmse(X := ex.Geometric("X", half), ex.Binomial("N", X, half))(2), 3),
        (
            lambda: ex.variance(ex.iid_sum("X", ex.from_density("F", lambda x: 2 * x, (0, 1)), K)),
            lam / 2,
        ),
        (lambda: mmse(D, sp.sign(D - r)).mse.subs(r, 3), R(5, 12)),
        (lambda: P(Eq(ex.iid_sum("X", D, K), 2)), exp(-lam) * (lam / 6 + lam**2 / 72)),
        (
            lambda: P(ex.iid_sum("X", ex.Finite("F", [0, 2]), K) > 2),
            P(ex.Poisson("N", lam / 2) > 1),
        ),
        (lambda: E(K, given=Eq(ex.iid_sum("X", D, K), 2)), (12 + 2 * lam) / (12 + lam)),
        (lambda: E(sp.Piecewise((0, Z < 0), (sqrt(Z) ** 3, True)) * sqrt(Abs(Z))), half),
        (lambda: mmse(X := ex.Normal("X", 0, variance=B + 1), X + Z)(1), mixture_mean()),
        (
            lambda: E(sp.prod(ex.multivariate_normal("X Y", [0, 0], [[1, r], [r, 1]])) ** 2),
            1 + 2 * r**2,
        ),
        (lambda: E(floor(T)), 1 / (sp.E - 1)),
        (lambda: P(cauchy() > 1), R(1, 4)),
        (lambda: E(ex.Normal("X", 0, sd=1 / sqrt(U))), 0),
        (lambda: E(1 / (K + 2)), (lam - 1 + exp(-lam)) / lam**2),
        (lambda: E(1 / G), -p * log(p) / (1 - p)),
        (lambda: P(Eq(Mod(heads, 2), 0)), (1 + (1 - 2 * p) ** n) / 2),
        (lambda: P(Eq(K + J, n)), (lam + mu) ** n * exp(-lam - mu) / sp.factorial(n)),
        (lambda: P(K <= n), sp.uppergamma(n + 1, lam) / sp.factorial(n)),
        (lambda: E(2 ** ex.iid_sum("X", D, K)), exp(20 * lam)),
        (lambda: P(ex.iid_sum("X", T, K) > 0), 1 - exp(-lam)),
        (lambda: P(ex.iid_sum("X", B, sp.Symbol("n")) > 0).subs("n", 3), R(7, 8)),
        (lambda: P(ex.Die("X", 10**12) > 10**11), R(9, 10)),
        (lambda: ex.pmf(K, given=K < 2)[1], lam / (1 + lam)),
        (lambda: ex.pmf(ex.Binomial("X", 3, U))[2], R(1, 4)),
        (lambda: mmse(Q, ex.Binomial("X", n, Q))(2), (a + 2) / (a + b + n)),
        (lambda: mmse(U, ex.Binomial("X", 20, U))(7), R(4, 11)),
        (lambda: mmse(Q, ex.Geometric("X", Q))(3), (a + 1) / (a + b + 3)),
        (lambda: mmse(U, ex.Geometric("X", U)).mse, (10 - pi**2) / 3),
        (lambda: mmse(L, ex.iid_sum("X", ex.Poisson("X", L), n))(4), (a + 4) / (b + n)),
        (lambda: mmse(L, ex.Exponential("X", rate=L)).mse, a * (a + 1) / (b**2 * (a + 2))),
        (lambda: mmse(heads, heads + more).expr, n * (heads + more) / (n + m)),
        (lambda: mmse(U, U * V).mse, R(1, 3) - log(R(4, 3))),
        (lambda: mmse(U, Max(U, V)).expr, 3 * Max(U, V) / 4),
        (lambda: mmse(Z, Max(Z, 0))(0), -sqrt(2 / pi)),
        (lambda: mmse(B, B * Z).mse, 0),
        (lambda: mmse(Z**2, Z + W)(2), R(3, 2)),
        (lambda: mmse(exp(Z), Z + W)(0), exp(R(1, 4))),
        (lambda: ex.map_estimate(B, B + Z).mse, (1 - erf(sqrt(2) / 4)) / 2),
        (lambda: E(ex.Geometric("X", U), given=U), 1 / U),
        (lambda: P(T / (T + S) < t).subs(t, 1), 1),
        (lambda: P(r * U < V).subs(r, 0), 1),
        (lambda: P(Abs(Z) > r * Abs(W)).subs(r, 0), 1),
        (lambda: E(sp.cos(2 * pi * n * U) * sp.cos(2 * pi * m * U)).subs({n: 3, m: 3}), half),
        (lambda: E(sp.cos(2 * pi * K * U)), exp(-lam)),
        (lambda: E((-1) ** (m * ex.Die("X", 2 * n))).subs(m, 2), 1),
        (lambda: P(1 / cauchy() < t).subs(t, 0), half),
        (lambda: E(weibull()), sp.gamma(1 + 1 / a)),
        (lambda: P(Z**2 + W**2 < a), 1 - exp(-a / 2)),
        (lambda: P(sum(ex.iid("X", T, 20)) > t).subs(t, 25), P(ex.Poisson("N", 25) < 20)),
        (lambda: E(S / (S + sum(ex.iid("X", T, 3)))), R(1, 4)),
        (lambda: P(sum(ex.iid("X", U, 12)) > 7), R(12831419, 79833600)),
        (lambda: P(ex.iid_sum("X", ex.Uniform("F", -a, a), 3) > a), R(1, 6)),
        (lambda: P(Eq(ex.iid_sum("X", ex.Finite("F", [-1, 1]), 2 * n), 0)).subs(n, 3), R(5, 16)),
        (lambda: mmse(Q, flips(20, Q))(*[1, 0, 0, 0] * 5), (a + 5) / (a + b + 20)),
        (lambda: mmse(U, flips(12, U)).mse, R(1, 84)),
        (lambda: ex.pmf(sum(flips(20, U)))[13], R(1, 21)),
    ],
)
def test_closed_forms(query, answer):
    assert sp.simplify(query() - answer) == 0


@pytest.mark.parametrize(
    ("target", "given", "answer"),
    [
        (Z, Eq(Z + W, t), t / 2),
        (floor(T), Eq(T + U, 2), 1),
        (ex.indicator(U >= half), Eq(U + B, R(3, 2)), 1),
        (ex.indicator(Eq(U, half)), Eq(Max(U, V), half), half),
        (ex.indicator(Z >= 1), Eq(Z**2, 1), half),
        (V, [Eq(U + V, 1), U > half], R(1, 4)),
        (T, Eq(Min(T, 1), 1), 2),
        (T, Eq(Min(T, 1), t), sp.Piecewise((2, Eq(t, 1)), (t, True))),
        (U, Eq(ex.Uniform("X", 0, U), 1), 1),
        (1 / T, Eq(ex.Exponential("X", rate=T), 1), 2),
        (1 / sqrt(Z), Eq(Z, 4), half),
    ],
)
def test_the_value_of_a_continuous_observation(target, given, answer):
    assert E(target, given=given) == answer


@pytest.mark.parametrize(
    ("query", "values"),
    [
        (lambda X, Y: P((X > 0) & (Y > 0)), (0, R(1, 3), half)),
        (lambda X, Y: E(X, given=Y > 0) * sqrt(pi / 2), (-1, half, 1)),
        (lambda X, Y: E(Max(X, Y)) * sqrt(pi), (sqrt(2), sqrt(half), 0)),
        (lambda X, Y: E(Abs(X - Y)) * sqrt(pi), (2 * sqrt(2), sqrt(2), 0)),
        (lambda X, Y: ex.variance(X, given=X + Y), (1, R(1, 4), 0)),
        (lambda X, Y: log(E(exp(X + Y))), (0, R(3, 2), 2)),
        (lambda X, Y: P(X > 0, given=Eq(Y, 1)), (0, (1 + erf(1 / sqrt(6))) / 2, 1)),
    ],
)
def test_a_correlation_may_be_perfect(query, values):
    formula = query(*ex.multivariate_normal("X Y", [0, 0], [[1, r], [r, 1]]))
    for correlation, value in zip((-1, half, 1), values, strict=True):
        assert sp.simplify(formula.subs(r, correlation) - value) == 0


def test_spans_over_the_same_parameters_are_not_counted_twice():
    X, Y, whole = ex.Geometric("X", half), ex.Poisson("Y", 1), sp.Symbol("j", integer=True)
    assert P(whole * (X + Y) - X <= half).subs(whole, 1) == exp(-1)


def test_a_conditional_variance_is_written_by_cases():
    total = ex.define("S", U + V)
    cases = (total**2 / 12, total <= 1), ((total - 2) ** 2 / 12, True)
    assert ex.variance(U, given=total) == sp.Piecewise(*cases)


def test_a_coefficient_may_be_zero():
    assert P(r * Z + t * W > 0).subs({r: 0, t: 0}) == 0
    assert [P(r * T > t).subs({r: 0, t: bound}) for bound in (-1, 1)] == [1, 0]


@pytest.mark.parametrize(
    ("query", "error", "words"),
    [
        (lambda: E(ex.Geometric("X", U)), ex.DivergenceError, "is infinite"),
        (lambda: E(ex.Normal("X", 0, sd=1 / U)), ex.DivergenceError, "is infinite"),
        (lambda: E(ex.Normal("X", 0, sd=1 / U), given=B), ex.DivergenceError, "is infinite"),
        (
            lambda: E(sp.sign(X := ex.Normal("X", 0, sd=U)) / X**2),
            ex.DivergenceError,
            "conditional",
        ),
        (
            lambda: E(Abs(X := ex.Normal("X", 0, sd=1 / U)) * sp.sign(X)),
            ex.DivergenceError,
            "conditional",
        ),
        (lambda: E((-3) ** ex.Poisson("X", T)), ex.DivergenceError, "does not exist"),
        (lambda: E(Z / W), ex.DivergenceError, "conditionally"),
        (lambda: E(1 / (Z - 1)), ex.DivergenceError, "conditionally"),
        (lambda: E(cauchy()), ex.DivergenceError, "conditionally"),
        (
            lambda: E((-2) ** (X := ex.Geometric("X", half)) / X),
            ex.DivergenceError,
            "conditionally",
        ),
        (lambda: E(1 / Z, given=Z + W), ex.DivergenceError, "infinite"),
        (lambda: E(exp(t * T)).subs(t, 2), ex.DivergenceError, "infinite"),
        (lambda: E(K, given=t * K >= 1).subs(t, 0), ex.DivergenceError, "undefined"),
        (lambda: E(sqrt(Z)), ex.UndefinedError, "no real value"),
        (lambda: E(1 / K), ex.UndefinedError, "no real value"),
        (lambda: E(B, given=Eq(U + B, 1)), ex.UndefinedError, "jumps"),
        (lambda: E(V, given=[Eq(U, half), U > half]), ex.NullEventError, "cannot occur"),
        (lambda: E(U, given=Eq(U + V, 3)), ex.NullEventError, "cannot occur"),
        (lambda: mmse(Z, [Z + W, 2 * Z + 2 * W])(1, 3), ex.NullEventError, "cannot occur"),
        (lambda: mmse(U, ex.Binomial("X", n, U))(half), ex.NullEventError, "cannot occur"),
        (lambda: mmse(B, B + Z).mse, ex.NoClosedFormError, "sample"),
        (lambda: E(Z, given=r * Z), ex.UndecidableError, "mmse"),
        (lambda: ex.variance(Z, given=[Z + W, Z + r * W]), ex.UndecidableError, "mmse"),
        (lambda: E(U**t / (1 + U)), ex.NoClosedFormError, "sample"),
        (lambda: ex.pmf(K), ex.QueryError, "infinitely many"),
    ],
)
def test_refusals_say_why(query, error, words):
    with pytest.raises(error, match=words):
        query()


def test_a_generating_function_keeps_its_region_of_convergence():
    assert E(exp(t * T)) == ex.Provided(1 / (1 - t), t < 1)
    assert E(t ** ex.Geometric("X", half)).args[1] == (t > -2) & (t < 2)
    assert E(Q**r * (1 - Q) ** t).args[1] == (a + r > 0) & (b + t > 0)
    assert ex.llse(L, ex.Exponential("X", rate=L)).conditions == (a > 2,)


def test_draws_follow_the_model():
    X, Y = ex.from_density("X Y", lambda x, y: 2, support=lambda x, y: [x > 0, x < y, y < 1])
    variables = [
        *(D / 2, Z + U, T * B, X, X * Y, ex.Binomial("N", 2**D, half), ex.Geometric("G", half)),
        *(ex.Finite("F", {D: U, 0: 1 - U}), ex.Hypergeometric("H", 10, 4, D), ex.Beta("Q", 2, D)),
        *(
            ex.iid_sum("A", D, ex.Poisson("K", 2)),
            ex.iid_sum("C", T, D - 1),
            ex.Gamma("L", shape=2, scale=3),
        ),
        *ex.multinomial("M1 M2 M3", D, [0.2, 0.3, 0.5]),
        sp.prod(ex.multivariate_normal("N1 N2", [1, U], [[1, -1], [-1, 2]])),
    ]
    size = 20_000
    rows = ex.sample(variables, size, seed=0)
    for variable, column in zip(variables, rows.values(), strict=True):
        spread = float(ex.variance(variable))
        assert column.astype(float).mean() == pytest.approx(
            float(E(variable)), abs=4.5 * (spread / size) ** 0.5
        )
        assert column.astype(float).var() == pytest.approx(spread, rel=0.1)
    assert (ex.sample(variables, 5, seed=3)["X"] == ex.sample(variables, 5, seed=3)["X"]).all()
    with pytest.raises(ex.QueryError, match="lam is a symbol"):
        ex.sample(K, 5)


def test_a_wrong_integral_from_sympy_is_not_passed_on(monkeypatch):
    assert E(1 / (1 + U**2)) == pi / 4
    monkeypatch.setattr(sp, "integrate", lambda *_: pi / 3)
    with pytest.raises(ex.NoClosedFormError):
        E(1 / (1 + U**2))
