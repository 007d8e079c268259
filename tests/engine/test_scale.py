"""Models that are too large to enumerate, limits, interrupts and threads."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from math import comb
from random import Random

import pytest
import sympy as sp
from sympy import Rational as R

import exactest as ex
from exactest import E, P
from exactest.engine import tables

X = ex.Die("X", 6)


def test_a_long_chain_against_the_forward_recursion():
    state, seen, belief = ex.Bernoulli("S0", "1/2"), [], Fraction(1, 2)
    for step in range(1, 301):
        state = ex.Bernoulli(f"S{step}", (1 + 7 * state) / 10)
        seen.append(sp.Eq(ex.Bernoulli(f"Y{step}", (1 + 2 * state) / 4), step % 3 % 2))
        prior, on = (1 + 7 * belief) / 10, Fraction(3 if step % 3 % 2 else 1, 4)
        belief = prior * on / (prior * on + (1 - prior) * (1 - on))
    assert E(state, given=seen) == R(belief)


def test_long_sums_with_a_shared_parent():
    bias = ex.Finite("R", [0.2, 0.7])
    coins = ex.iid("B", ex.Bernoulli("B", bias), 200)
    count = ex.Binomial("N", 200, bias)
    assert E(sp.Add(*coins) ** 3) == E(count**3)
    assert ex.pmf(sp.Add(*coins)) == ex.pmf(count)
    trials = ex.iid("K", ex.Binomial("K", 2, bias), 40)
    doubles = sp.Add(*(ex.indicator(each > 1) for each in trials))
    assert ex.variance(doubles) == ex.variance(ex.Binomial("N", 40, bias**2))


def test_two_long_sums_in_one_event():
    first, second = (sp.Add(*ex.iid(name, ex.Bernoulli(name, "1/2"), 50)) for name in "AB")
    assert P(sp.Eq(first, second)) == R(comb(100, 50), 2**100)


def test_the_largest_die_with_the_total():
    dice = ex.iid("D", X, 40)
    # E[total; largest <= m] is the total's mean on smaller dice, times their chance.
    up_to = [40 * R(m + 1, 2) * R(m, 6) ** 40 for m in range(7)]
    want = sum(m * (up_to[m] - up_to[m - 1]) for m in range(1, 7))
    assert E(ex.largest("M", dice) * sp.Add(*dice)) == want


def test_copies_share_a_table_only_with_true_copies():
    pairs = itertools.combinations(ex.iid("P", ex.Die("P", 20), 8), 2)
    assert ex.variance(sp.Add(*(ex.indicator(sp.Eq(*pair)) for pair in pairs))) == 28 * R(19, 400)
    parent, twin = ex.iid("A", X, 2)
    child = ex.Die("C", parent)
    assert E(ex.indicator(child >= parent) - ex.indicator(child >= twin)) == R(49, 120) - R(3, 8)


def test_birthdays():
    pairs = itertools.combinations(ex.iid("D", ex.Die("D", 365), 23), 2)
    shared = sp.Or(*(sp.Eq(*pair) for pair in pairs))
    assert P(shared) == 1 - sp.ff(365, 23) / 365**23
    assert ex.derive(P, shared).verify()


@pytest.mark.parametrize("seed", range(12))
def test_patterns_of_matches_against_enumeration(seed):
    random, sides = Random(seed), sp.Symbol("n", positive=True, integer=True)
    dice = ex.iid("D", ex.Die("D", sides), 5)

    def event(depth):
        if not depth:
            return random.choice([sp.Eq, sp.Ne])(*random.sample(dice, 2))
        whole = random.choice([sp.And, sp.Or])(*(event(depth - 1) for _ in range(3)))
        return ~whole if random.random() < 0.3 else whole

    chosen = event(2)
    chance, holds = P(chosen), sp.lambdify(dice, chosen, "math")
    for count in (1, 2, 3, 6):
        hits = sum(holds(*roll) for roll in itertools.product(range(count), repeat=5))
        assert chance.subs(sides, count) == R(hits, count**5)


def test_moments_need_no_table():
    sides = ex.Die("S", 100)
    assert E(ex.Binomial("Y", 2**sides, "1/2")) == R(2**100 - 1, 100)
    assert ex.variance(ex.Die("H", 10**12)) == R(10**24 - 1, 12)


@pytest.mark.parametrize(
    "query",
    [
        lambda: E(sp.sqrt(ex.Die("A", 10**12))),
        lambda: ex.pmf(sum(6**place * die for place, die in enumerate(ex.iid("D", X, 30)))),
        lambda: ex.mmse(ex.Die("A", 60), ex.Binomial("K", 2 ** ex.Die("A", 60), "1/2")),
        lambda: ex.pmf(ex.iid_sum("S", X, 10**7)),
        lambda: ex.OutcomeSpace("omega", itertools.count()),
        lambda: E(itertools.count()),
        lambda: E(X**1_000_000_000),
        lambda: E(10 ** (10 ** (X + 3))),
        lambda: ex.llse(X, X, degree=10**9),
        lambda: ex.iid("D", X, 10**9),
        lambda: ex.sample(X, 10**12),
    ],
)
def test_past_a_limit(query):
    with pytest.raises(ex.LimitError):
        query()


def test_sin_of_a_huge_die_has_a_closed_form():
    sides = sp.Integer(10**12)
    want = sp.sin(sides / 2) * sp.sin((sides + 1) / 2) / sp.sin(R(1, 2))
    assert abs((sides * E(sp.sin(ex.Die("A", sides))) - want).evalf(40)) < 1e-30


def test_an_interrupt_leaves_later_answers_right(monkeypatch):
    space, dice = ex.HilbertSpace(X > 2), ex.iid("D", X, 5)
    question = (sp.Add(*dice, X), sp.Max(X, dice[0]))

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tables, "summed", interrupted)
        space.inner(*question)
    assert space.inner(*question) == ex.HilbertSpace(X > 2).inner(*question)


def test_threads_may_share_a_space():
    space, U = ex.HilbertSpace(), ex.Uniform("U", 0, 1)
    targets = [sp.sin(X) * k + sp.Abs(U - R(1, k + 2)) * X**k for k in range(8)]
    with ThreadPoolExecutor(4) as pool:
        errors = list(pool.map(lambda target: space.llse(target, [X, U]).mse, targets))
    assert errors == [ex.llse(target, [X, U]).mse for target in targets]
