"""Gaussian, continuous and countable models, beside sympy.stats."""

from functools import partial

import sympy as sp

import exactest as ex
from benchmarks.harness import Workload
from tests.casebook import cases, scope_of

# The problems that need no integral or series.
QUICK = """two-bins uniform-below-exponential cube-plus-noise on-off-light-source
three-standard-normals noisy-middle-state walk-two-readings readings-without-variance named-readings
normal-vector-by-covariance signed-normal n-sensors float-rates""".split()  # noqa: SIM905


def walk(normal):
    state, readings = normal("X0", 2), []
    for step in range(1, 4):
        state = state + normal(f"V{step}", 1)
        readings.append(state + normal(f"W{step}", 3))
    return state, readings


def slopes():
    return list(ex.llse(*walk(lambda name, sd: ex.Normal(name, 0, sd=sd))).matrix)


def slopes_sympy_stats():
    from sympy import stats

    return normal_equations(*walk(lambda name, sd: stats.Normal(name, 0, sd)))


def normal_equations(target, readings):
    from sympy.stats import covariance

    gram = sp.zeros(len(readings))
    for i, left in enumerate(readings):
        for j, right in enumerate(readings[: i + 1]):
            gram[i, j] = gram[j, i] = covariance(left, right)
    return list(gram.LUsolve(sp.Matrix([covariance(target, each) for each in readings])))


def scalar_filter(steps):
    state = ex.Normal("X0", 0, variance=3)
    estimate = ex.llse(state)
    for step in range(1, steps + 1):
        state = ex.define(f"X{step}", state * 9 / 10 + ex.Normal(f"V{step}", 0, variance="1/2"))
        reading = ex.define(f"Y{step}", state + ex.Normal(f"W{step}", 0, variance=2))
        estimate = estimate.predict(state).update(reading)
    return estimate.mse, estimate(*range(steps))


def scalar_filter_by_hand(steps):
    mean, error = sp.S.Zero, sp.S(3)
    for reading in range(steps):
        mean, error = mean * 9 / 10, error * 81 / 100 + sp.Rational(1, 2)
        gain = error / (error + 2)
        mean, error = mean + gain * (reading - mean), (1 - gain) * error
    return error, mean


MOTION, PUSH = sp.Matrix([[1, sp.Rational(1, 2)], [0, 1]]), sp.Matrix([0, 1])


def vector_filter(steps):
    state = sp.Matrix(ex.multivariate_normal("P V", [0, 0], sp.eye(2)))
    estimate = ex.llse(state)
    for step in range(1, steps + 1):
        state = ex.define(f"X{step}", MOTION * state + PUSH * ex.Normal(f"A{step}", 0, sd=1))
        reading = ex.define(f"Y{step}", state[0] + ex.Normal(f"W{step}", 0, variance=2))
        estimate = estimate.predict(state).update(reading)
    return estimate.error_covariance, estimate(*range(steps))


def vector_filter_by_hand(steps):
    mean, error = sp.zeros(2, 1), sp.eye(2)
    for reading in range(steps):
        mean, error = MOTION * mean, MOTION * error * MOTION.T + PUSH * PUSH.T
        gain = error[:, 0] / (error[0, 0] + 2)
        mean, error = mean + gain * (reading - mean[0]), error - gain * error[0, :]
    return error, mean


def whole_case(case):
    scope = scope_of(case)
    return [eval(query, scope) for query in case["expect"]]


class Ours:
    """One interface to both libraries, so that each problem is written once."""

    E, P, variance, covariance = map(staticmethod, (ex.E, ex.P, ex.variance, ex.covariance))
    Uniform, Poisson, Bernoulli, Geometric = ex.Uniform, ex.Poisson, ex.Bernoulli, ex.Geometric

    def Normal(name, mean, sd):
        return ex.Normal(name, mean, sd=sd)

    def Exponential(name, rate):
        return ex.Exponential(name, rate=rate)

    def slopes(target, readings):
        return list(ex.llse(target, readings).matrix)


class Theirs:
    def __getattr__(self, name):
        from sympy import stats

        return normal_equations if name == "slopes" else getattr(stats, name)


def cube_plus_noise(lib):
    X, W = lib.Uniform("X", -1, 1), lib.Uniform("W", -1, 1)
    return lib.slopes(X**3 + W, [X])


def three_standard_normals(lib):
    X, Y, Z = (lib.Normal(name, 0, 1) for name in "XYZ")
    return lib.slopes(X + 2 * Y, [X + 3 * Y + 4 * Z]) + lib.slopes(X**2 + Y**2, [X + Y])


def named_readings(lib):
    X, Z1, Z2 = (lib.Normal(name, 0, 1) for name in ("X", "Z1", "Z2"))
    return lib.slopes(X, [X + Z1, X + Z2])


def noisy_middle_state(lib):
    a0, a1, b, s0, su, sv, sw = sp.symbols("a0 a1 b s0 su sv sw", positive=True)
    X0 = lib.Normal("X0", 0, s0)
    X1 = b * X0 + lib.Normal("U", 0, su)
    return lib.slopes(a0 * X0 + a1 * X1 + lib.Normal("W", 0, sw), [X0, X1 + lib.Normal("V", 0, sv)])


def light_source(lib):
    p, lam, mu = sp.symbols("p lam mu", positive=True)
    T = lib.Bernoulli("B", p) * lib.Poisson("K", lam)
    return lib.slopes(T, [T + lib.Poisson("N", mu)])


def two_uniforms_sorted(lib):
    A, B = lib.Uniform("A", 0, 1), lib.Uniform("B", 0, 1)
    return [lib.covariance(sp.Min(A, B), sp.Max(A, B))]


def float_rates(lib):
    rate = sp.Rational(17, 10)
    return [lib.variance(lib.Poisson("A", rate) + lib.Poisson("B", rate))]


def exponential_moments(lib):
    G, T = lib.Geometric("G", sp.S.Half), lib.Exponential("T", 1)
    return [
        lib.E(sp.Rational(3, 2) ** G),
        lib.E(1 / sp.sqrt(lib.Uniform("U", 0, 1))),
        lib.E(sp.exp(T / 2)),
    ]


def continuous_condition(lib):
    U, V = lib.Uniform("U", 0, 2), lib.Uniform("V", 0, 2)
    return [lib.E(U, U > sp.S.Half), lib.E(sp.Max(U, V))]


def same(ours, theirs):
    return all(
        sp.simplify(mine - other.doit()) == 0 for mine, other in zip(ours, theirs, strict=True)
    )


SHARED_PROBLEMS = (
    *(cube_plus_noise, three_standard_normals, named_readings, noisy_middle_state, light_source),
    *(two_uniforms_sorted, float_rates, exponential_moments, continuous_condition),
)
WORKLOADS = [
    Workload("Gaussian walk, 3 readings", slopes, {"sympy.stats": slopes_sympy_stats}, ratio=50),
    *(
        Workload(
            f"200 Kalman steps, {kind}",
            partial(ours, 200),
            {"recursion by hand": partial(peer, 200)},
            seconds=2,
        )
        for kind, ours, peer in (
            ("scalar", scalar_filter, scalar_filter_by_hand),
            ("two states", vector_filter, vector_filter_by_hand),
        )
    ),
    *(
        Workload(
            problem.__name__.replace("_", " ").capitalize(),
            partial(problem, Ours),
            {"sympy.stats": partial(problem, Theirs())},
            ratio=2,
            agree=same,
        )
        for problem in SHARED_PROBLEMS
    ),
    *(
        Workload(
            f"Case {case['id']}",
            partial(whole_case, case),
            seconds=0.2 if case["id"] in QUICK else 2,
        )
        for case in cases("infinite")
    ),
]
