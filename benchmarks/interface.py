"""The rest of the public calls, small and large, beside a peer or a direct script."""

import os
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations, product
from math import comb
from random import Random

import sympy as sp

import exactest as ex
from benchmarks.finite import fractions, line, line_from_weights, same_table, work


def dice(count, sides=6):
    return ex.iid("D", ex.Die("D", sides), count)


def conditional_mean(count):
    rolls = dice(count)
    return fractions([ex.E(rolls[0] * rolls[1], given=sp.Add(*rolls) > 4 * count)])[0]


def conditional_mean_icepool(count):
    import icepool

    die = icepool.Die(range(1, 7))
    pairs = icepool.map(lambda a, b: (a * b, a + b), die, die)
    kept = icepool.map(
        lambda pair, rest: pair[0] if pair[1] + rest > 4 * count else icepool.Reroll,
        pairs,
        (count - 2) @ die,
        star=False,
    )
    return kept.mean()


def square_given_total(count):
    rolls = dice(count)
    return fractions(ex.mmse(rolls[0] ** 2, given=sp.Add(*rolls)).table.values())


def square_given_total_icepool(count):
    import icepool

    rest, sums, ways = (count - 1) @ icepool.Die(range(1, 7)), Counter(), Counter()
    for first, (total, weight) in product(range(1, 7), rest.items()):
        sums[first + total] += first**2 * weight
        ways[first + total] += weight
    return [Fraction(sums[total], ways[total]) for total in sorted(ways)]


def spread(count):
    rolls = dice(count, 20)
    return ex.pmf(ex.largest("L", rolls) - ex.smallest("S", rolls))


def spread_icepool(count):
    import icepool

    ends = [-1] + [0] * (count - 2) + [1]
    return icepool.Die(range(1, 21)).pool(count)[ends].sum()


def fixed_points(order):
    return sum(place == card for place, card in enumerate(order))


def inversions(order):
    return sum(a > b for a, b in combinations(order, 2))


def shuffles(cards):
    space = ex.OutcomeSpace("omega", permutations(range(cards)))
    return line(ex.llse(space.variable("F", fixed_points), space.variable("V", inversions)))


def shuffles_lea(cards):
    import lea

    pairs = lea.vals(*permutations(range(cards)), prob_type="r").map(
        lambda w: (inversions(w), fixed_points(w))
    )
    return line_from_weights(pairs.pmf_tuple())


def shuffles_by_hand(cards):
    pairs = Counter((inversions(w), fixed_points(w)) for w in permutations(range(cards)))
    return line_from_weights(pairs.items())


def wiring(size):
    """For each node: two parents among the last four, and its chance for each of their values."""
    random = Random(size)
    parents = (random.sample(range(max(0, node - 4), node), min(node, 2)) for node in range(size))
    return [(p, [Fraction(random.randint(1, 9), 10) for _ in range(2 ** len(p))]) for p in parents]


def network(size):
    nodes = []
    for parents, chances in wiring(size):
        cases = product(*((1 - nodes[parent], nodes[parent]) for parent in parents))
        chance = sp.Add(*(sp.Mul(p, *case) for p, case in zip(chances, cases, strict=True)))
        nodes.append(ex.Bernoulli(f"N{len(nodes)}", chance))
    return fractions([ex.P(sp.Eq(nodes[2], 1), given=[sp.Eq(node, 1) for node in nodes[5::5]])])[0]


def network_lea(size):
    import lea

    nodes = []
    for parents, chances in wiring(size):
        coins = dict(
            zip(product((0, 1), repeat=len(parents)), map(lea.bernoulli, chances), strict=True)
        )
        nodes.append(
            lea.joint(*(nodes[p] for p in parents)).switch(coins) if parents else coins[()]
        )
    return nodes[2].given(*(node == 1 for node in nodes[5::5])).p(1)


def network_by_hand(size):
    """A forward pass that keeps the last four nodes and the one that is asked about."""
    table = {(0, (0,) * 4): Fraction(1)}
    for node, (parents, chances) in enumerate(wiring(size)):
        before, table = table, Counter()
        for (asked, window), weight in before.items():
            chance = chances[int("0" + "".join(str(window[p - node]) for p in parents), 2)]
            for value, share in ((1, chance), (0, 1 - chance))[
                : 1 if node and node % 5 == 0 else 2
            ]:
                table[value if node == 2 else asked, (*window[1:], value)] += weight * share
    return sum(weight for (asked, _), weight in table.items() if asked) / sum(table.values())


def symbolic_count(count):
    p = sp.Symbol("p", positive=True)
    coins = ex.iid("B", ex.Bernoulli("B", p), count)
    return ex.P(sp.Add(*coins) > count // 2, given=sp.Eq(coins[0], 1))


def symbolic_count_lea(count):
    import lea

    p = sp.Symbol("p", positive=True)
    coin = lea.pmf({1: p, 0: 1 - p})
    return (coin.times(count - 1) + 1 > count // 2).p(True)


def same_at_a_third(ours, theirs):
    third = dict.fromkeys(ours.free_symbols, sp.Rational(1, 3))
    return ours.xreplace(third) == theirs.xreplace(third)


def radical_rows(size):
    random = Random(size)
    return [
        [random.randint(-3, 3) + random.randint(-2, 2) * sp.sqrt(3) for _ in range(size)]
        for _ in range(size)
    ]


def radicals(size):
    space = ex.OutcomeSpace("omega", range(size))
    columns = [space.variable(f"V{i}", row.__getitem__) for i, row in enumerate(radical_rows(size))]
    last = ex.HilbertSpace().gram_schmidt(columns)[-1]
    return [last.coeff(column) for column in columns[:-1]]


def radicals_domain_matrix(size):
    from sympy.polys.matrices import DomainMatrix

    rows = DomainMatrix.from_Matrix(sp.Matrix(radical_rows(size)), extension=True).to_dense()
    gram = rows * rows.transpose()
    return list(-gram[:-1, :-1].lu_solve(gram[:-1, -1]).to_Matrix())


def covariance_rows(size):
    random = Random(size)
    roots = [[random.randint(-9, 9) for _ in range(size)] for _ in range(size)]
    return [[sum(a * b for a, b in zip(u, v, strict=True)) for v in roots] for u in roots]


def from_covariance(size):
    return ex.from_moments([f"X{i}" for i in range(size)], [0] * size, covariance_rows(size))


def vector_target(size):
    variables = from_covariance(size)
    return ex.llse(variables[: size // 2], variables[size // 2 :]).error_covariance


def vector_target_domain_matrix(size):
    from sympy.polys.matrices import DomainMatrix

    cov, half = DomainMatrix.from_list(covariance_rows(size), sp.QQ), size // 2
    return (
        cov[:half, :half] - cov[:half, half:] * cov[half:, half:].lu_solve(cov[half:, :half])
    ).to_Matrix()


def innovations(size):
    variables = from_covariance(size)
    return ex.HilbertSpace().innovations(variables)[-1].coeff(variables[0])


def innovations_ldl(size):
    lower, _ = sp.Matrix(covariance_rows(size)).LDLdecomposition()
    return lower.lower_triangular_solve(sp.eye(size)[:, 0])[-1]


def spectral(size):
    return len(ex.HilbertSpace().whiten(from_covariance(size), method="spectral"))


def running_example():
    X = ex.Die("X", 6)
    return X, ex.Binomial("Y", 2**X, "1/2")


def at_many_points(count):
    X, Y = running_example()
    estimate = ex.qlse(Y, X)
    return [estimate(point) for point in range(count)]


def at_many_points_subs(count):
    X, Y = running_example()
    expr = ex.qlse(Y, X).expr
    return [expr.xreplace({X: sp.Integer(point)}) for point in range(count)]


def table_at_many_points(count):
    X, Y = running_example()
    estimate = ex.mmse(X, Y)
    return [estimate(point % 65) for point in range(count)]


def modes(sides):
    X = ex.Die("X", sides)
    return [int(mode) for mode in ex.map_estimate(X, ex.Binomial("Y", X, "1/3")).table.values()]


def modes_by_hand(sides):
    def mass(y, x):
        return Fraction(comb(x, y) * 2 ** (x - y), 3**x)

    return [max(range(max(y, 1), sides + 1), key=partial(mass, y)) for y in range(sides + 1)]


def birthday_pairs(people):
    matches = (ex.indicator(sp.Eq(a, b)) for a, b in combinations(dice(people, 365), 2))
    return ex.variance(sp.Add(*matches))


def draws(count):
    X = ex.Normal("X", 0, sd=1)
    return len(ex.sample([X + ex.Poisson("K", 3), ex.Die("D", 6)], count, seed=1)["D"])


def draws_sympy_stats(count):
    from sympy import stats

    stats.sample(stats.Normal("X", 0, 1) + stats.Poisson("K", 3), size=count, seed=1)
    return len(stats.sample(stats.Die("D", 6), size=count, seed=1))


def printed(degree):
    X = ex.Die("X", 100)
    estimate = ex.llse(ex.Binomial("Y", 2**X, "1/2"), X, degree)
    return str(estimate), estimate._repr_latex_()


def compared():
    X, Y = running_example()
    return str(ex.compare(Y, X))


def bias_from_flips(count):
    bias = ex.Beta("B", 2, 3)
    return ex.mmse(bias, ex.iid("C", ex.Bernoulli("C", bias), count)).mse


def tail_of_sum(count):
    return ex.P(sp.Add(*ex.iid("T", ex.Exponential("T", rate=1), count)) > count)


def imported(module):
    """With bytecode cached, as it is after an install."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, "-c", f"import {module}"], env=environment, check=True)


def both(name, ours, peers, small, large, **targets):
    """A workload at two sizes. `name` has a place for the size."""
    return [work(name.format(size), ours, peers, size, **targets) for size in (small, large)]


WORKLOADS = [
    *both(
        "E given an event, {} dice",
        conditional_mean,
        {"icepool": conditional_mean_icepool},
        4,
        300,
        ratio=1,
    ),
    *both(
        "MMSE given the total of {} dice",
        square_given_total,
        {"icepool": square_given_total_icepool},
        4,
        300,
        ratio=1,
    ),
    *both(
        "pmf of the range of {} d20",
        spread,
        {"icepool": spread_icepool},
        4,
        60,
        ratio=1,
        agree=same_table,
    ),
    *both("OutcomeSpace, orders of {} cards", shuffles, {"Lea": shuffles_lea}, 5, 8, ratio=1),
    work("The same, beside a script", shuffles, {"Counter": shuffles_by_hand}, 8),
    work("Bayesian network, 16 nodes", network, {"Lea": network_lea}, 16, ratio=1),
    *both(
        "Bayesian network, {} nodes", network, {"forward pass by hand": network_by_hand}, 50, 500
    ),
    *both(
        "Symbolic p, {} coins",
        symbolic_count,
        {"Lea": symbolic_count_lea},
        5,
        30,
        ratio=1,
        agree=same_at_a_third,
    ),
    *both(
        "Gram-Schmidt with radicals, {} variables",
        radicals,
        {"DomainMatrix": radicals_domain_matrix},
        4,
        14,
        ratio=1,
    ),
    *both(
        "Vector LLSE, {} variables",
        vector_target,
        {"DomainMatrix": vector_target_domain_matrix},
        6,
        60,
        ratio=1,
    ),
    *both(
        "Innovations, {} variables", innovations, {"Matrix.LDL": innovations_ldl}, 4, 40, ratio=1
    ),
    *both("Spectral whitening, {} variables", spectral, {}, 3, 8),
    *both(
        "A parabola at {:,} points",
        at_many_points,
        {"xreplace": at_many_points_subs},
        100,
        20_000,
        ratio=1,
    ),
    work("A table at 20,000 points", table_at_many_points, {}, 20_000),
    *both("MAP, {} sides", modes, {"Fraction script": modes_by_hand}, 6, 300),
    *both("Variance of shared birthdays, {} people", birthday_pairs, {}, 5, 23),
    *both("sample, {:,} rows", draws, {"sympy.stats": draws_sympy_stats}, 100, 1_000_000, ratio=1),
    *both("Printing a degree-{} estimate", printed, {}, 2, 40),
    work("compare, printed", compared, {}),
    *both("MMSE of a bias from {} listed flips", bias_from_flips, {}, 5, 50),
    *both("Tail of a sum of {} exponentials", tail_of_sum, {}, 3, 300),
    work(
        "Starting Python and importing",
        partial(imported, "exactest"),
        {"SymPy alone": partial(imported, "sympy")},
        ratio=0.77,
    ),
]
