"""Derivations, checks and plots. Each time includes the estimate, so it bounds what they add."""

from sympy import Symbol

from benchmarks.harness import Workload
from exactest import (
    Bernoulli,
    Binomial,
    Die,
    Normal,
    Poisson,
    Uniform,
    compare,
    define,
    iid,
    llse,
    mmse,
    qlse,
)


def rolls(sides=6):
    X = Die("X", sides)
    return Binomial("Y", 2**X, "1/2"), X


def readings(count):
    X = Normal("X", 0, sd=1)
    return X, [define(f"Y{k}", X + Normal(f"W{k}", 0, variance=k)) for k in range(1, count + 1)]


def filtered(steps):
    state = Normal("X0", 0, sd=1)
    estimate = llse(state)
    for k in range(1, steps + 1):
        state = define(f"X{k}", state / 2 + Normal(f"V{k}", 0, sd=1))
        estimate = estimate.predict(state).update(define(f"Y{k}", state + Normal(f"W{k}", 0, sd=1)))
    return estimate


def one_die_and_total(count):
    dice = iid("D", Die("D", 6), count)
    return dice[0], sum(dice)


def chain_ends(length):
    first = last = Bernoulli("C0", "1/2")
    for k in range(1, length):
        last = Bernoulli(f"C{k}", (1 + last) / 3)
    return first, last


def thinned():
    T = Poisson("T", 30)
    return T, Binomial("K", T, "1/3")


def coin(flips):
    Q = Uniform("Q", 0, 1)
    return Q, Binomial("K", flips, Q)


def derived(name, build, seconds, method=None):
    def work():
        return build().derivation(method).latex()

    return Workload(f"Derivation: {name}", work, seconds=seconds)


def plotted(name, build, seconds):
    def work():
        from matplotlib.figure import Figure

        return build().plot(Figure().subplots())

    return Workload(f"Plot: {name}", work, seconds=seconds)


WORKLOADS = [
    derived("line, running example", lambda: llse(*rolls()), 0.2),
    derived("parabola, normal equations", lambda: qlse(*rolls()), 0.2),
    derived("parabola, innovations", lambda: qlse(*rolls()), 0.2, "innovations"),
    derived("parabola, matrices", lambda: qlse(*rolls()), 0.2, "matrix"),
    derived("posterior table, two dice", lambda: mmse(*one_die_and_total(2)), 0.2),
    derived("Gaussian, 3 readings", lambda: mmse(*readings(3)), 0.2),
    derived("2 Kalman steps", lambda: filtered(2), 0.2),
    derived("thinned Poisson", lambda: mmse(*thinned()), 0.2),
    derived(
        "bias of a coin from n flips",
        lambda: mmse(*coin(Symbol("n", integer=True, positive=True))),
        0.2,
    ),
    derived("bias of a coin from 100 flips", lambda: mmse(*coin(100)), 0.2),
    derived("200 Kalman steps", lambda: filtered(200), 2),
    derived("100 readings", lambda: llse(*readings(100)), 2),
    derived("1,000 dice", lambda: llse(*one_die_and_total(1000)), 2),
    derived("chain of 300", lambda: llse(*chain_ends(300)), 2),
    derived("2**100 flips", lambda: llse(*rolls(100)), 2),
    Workload("Verify: running example", lambda: llse(*rolls()).derivation().verify(), seconds=0.2),
    Workload("Check: running example", lambda: str(llse(*rolls()).check(10)), seconds=0.2),
    Workload("Display: 200 Kalman steps", lambda: filtered(200)._repr_latex_(), seconds=2),
    plotted("running example", lambda: compare(*rolls()), 0.2),
    plotted("total of 300 dice", lambda: mmse(*one_die_and_total(300)), 2),
    plotted("100 readings", lambda: llse(*readings(100)), 2),
]
