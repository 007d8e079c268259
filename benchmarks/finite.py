"""Finite and moments-only models, beside Lea, icepool, dyce, SymPy's matrices and FLINT."""

from fractions import Fraction
from functools import partial

import sympy as sp

from benchmarks.harness import Workload
from exactest import (
    Bernoulli,
    Binomial,
    Die,
    P,
    from_moments,
    iid,
    largest,
    llse,
    pmf,
)


def fractions(values):
    return [Fraction(int(value.p), int(value.q)) for value in values]


def line(estimate):
    """The intercept, the slope and the error."""
    return fractions([*estimate.coefficients.values(), estimate.mse])


def line_from_moments(mean_x, mean_y, xx, xy, yy):
    slope = (xy - mean_x * mean_y) / (xx - mean_x**2)
    return [mean_y - slope * mean_x, slope, yy - mean_y**2 - slope * (xy - mean_x * mean_y)]


def line_from_weights(weights):
    """The line of y on x, from the weight of each pair (x, y)."""
    rows = list(weights)
    total = sum(weight for _, weight in rows)
    powers = ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
    sums = (sum(w * x**i * y**j for (x, y), w in rows) for i, j in powers)
    return line_from_moments(*(Fraction(each) / total for each in sums))


def roll_and_flip(sides):
    X = Die("X", sides)
    return line(llse(Binomial("Y", 2**X, "1/2"), given=X))


def roll_and_flip_lea(sides):
    import lea

    X = lea.pmf({face: Fraction(1, sides) for face in range(1, sides + 1)})
    Y = X.switch({face: lea.binom(2**face, Fraction(1, 2)) for face in range(1, sides + 1)})
    return line_from_weights(lea.joint(X, Y).pmf_tuple())


def die_from_total(count):
    dice = iid("D", Die("D", 6), count)
    return line(llse(dice[0], given=sp.Add(*dice)))


def die_from_total_icepool(count):
    import icepool

    die = icepool.Die(range(1, 7))
    pairs = icepool.map(lambda first, rest: (first + rest, first), die, (count - 1) @ die)
    return line_from_weights(pairs.items())


def total_of_dice(count):
    return pmf(sp.Add(*iid("D", Die("D", 6), count)))


def total_of_dice_dyce(count):
    from dyce import H

    return count @ H(6)


def same_table(ours, theirs):
    total = sum(theirs.values())
    return {int(v): fractions([p])[0] for v, p in ours.items()} == {
        value: Fraction(ways, total) for value, ways in theirs.items()
    }


def largest_from_total(count):
    dice = iid("D", Die("D", 6), count)
    return line(llse(largest("M", dice), given=sp.Add(*dice)))


def largest_from_total_icepool(count):
    import icepool

    class TotalAndLargest(icepool.MultisetEvaluator):
        def next_state(self, state, order, outcome, count):
            total, best = state or (0, 0)
            return total + outcome * count, max(best, outcome if count else 0)

    pool = icepool.Die(range(1, 7)).pool(count)
    return line_from_weights(TotalAndLargest().evaluate(pool).items())


def readings(count):
    return [(step * step // 3) % 2 for step in range(count)]


def hidden_chain(count):
    state, seen = Bernoulli("X0", "1/2"), []
    for step, reading in enumerate(readings(count), 1):
        state = Bernoulli(f"X{step}", (1 + 7 * state) / 10)
        seen.append(sp.Eq(Bernoulli(f"Y{step}", (1 + 2 * state) / 4), reading))
    return fractions([P(sp.Eq(state, 1), given=seen)])[0]


def hidden_chain_lea(count):
    import lea

    def coin(top, bottom):
        return lea.bernoulli(Fraction(top, bottom))

    state, seen = coin(1, 2), []
    for reading in readings(count):
        state = state.switch({0: coin(1, 10), 1: coin(8, 10)})
        seen.append(state.switch({0: coin(1, 4), 1: coin(3, 4)}) == reading)
    return state.given(*seen).p(1)


def hidden_chain_by_hand(count):
    belief = Fraction(1, 2)
    for reading in readings(count):
        prior = (1 + 7 * belief) / 10
        on, off = (Fraction(3, 4), Fraction(1, 4))[:: 1 if reading else -1]
        belief = prior * on / (prior * on + (1 - prior) * off)
    return belief


def polynomial(degree, sides):
    X = Die("X", sides)
    return fractions(llse(Binomial("Y", 2**X, "1/2"), X, degree).coefficients.values())


def polynomial_sums(degree, sides):
    faces = range(1, sides + 1)
    powers = [sum(x**k for x in faces) for k in range(2 * degree + 1)]
    gram = [powers[k : k + degree + 1] for k in range(degree + 1)]
    return gram, [[sum(x**k * 2 ** (x - 1) for x in faces)] for k in range(degree + 1)]


def polynomial_lu(degree, sides):
    gram, cross = polynomial_sums(degree, sides)
    return fractions(sp.Matrix(gram).LUsolve(sp.Matrix(cross)))


def polynomial_flint(degree, sides):
    from flint import fmpq_mat

    gram, cross = polynomial_sums(degree, sides)
    return fractions(fmpq_mat(gram).solve(fmpq_mat(cross)).entries())


def sensor_moments(count):
    """A signal of variance v, read with noises of their own variances and one covariance c."""
    v, c, *own = sp.symbols(f"v c s1:{count + 1}", positive=True)
    return v, [[v + (own[i] if i == j else c) for j in range(count)] for i in range(count)]


def sensors(count):
    v, cov = sensor_moments(count)
    names = ["X", *(f"Y{i}" for i in range(count))]
    X, *Ys = from_moments(
        names, [0] * (count + 1), [[v] * (count + 1), *([v, *row] for row in cov)]
    )
    return list(llse(X, given=Ys).matrix)


def sensors_domain_matrix(count):
    from sympy.polys.matrices import DomainMatrix

    v, cov = sensor_moments(count)
    gram, cross = DomainMatrix.from_Matrix(sp.Matrix(cov)).unify(
        DomainMatrix.from_Matrix(sp.Matrix([v] * count))
    )
    tops, bottom = gram.solve_den(cross)
    return [top / gram.domain.to_sympy(bottom) for top in tops.to_Matrix()]


def same_at_a_point(ours, theirs):
    symbols = sorted(sp.Tuple(*ours).free_symbols, key=str)
    point = {symbol: sp.Integer(sp.prime(5 + place)) for place, symbol in enumerate(symbols)}
    return [each.xreplace(point) for each in ours] == [each.xreplace(point) for each in theirs]


def work(name, ours, peers, *arguments, **targets):
    return Workload(name, ours, peers, setup=partial(tuple, arguments), **targets)


WORKLOADS = [
    work("LLSE of the running example", roll_and_flip, {"Lea": roll_and_flip_lea}, 6, ratio=1),
    work("The same, 12 sides", roll_and_flip, {"Lea": roll_and_flip_lea}, 12, ratio=50),
    work("The same, 100 sides", roll_and_flip, {}, 100, seconds=0.1),
    work(
        "One die from the total of 500",
        die_from_total,
        {"icepool": die_from_total_icepool},
        500,
        ratio=10,
    ),
    work("One die from the total of 5,000", die_from_total, {}, 5000, seconds=2),
    work(
        "pmf of the total of 500 dice",
        total_of_dice,
        {"dyce": total_of_dice_dyce},
        500,
        ratio=5,
        agree=same_table,
    ),
    work(
        "Largest of 100 dice from their total",
        largest_from_total,
        {"icepool": largest_from_total_icepool},
        100,
        ratio=2,
    ),
    work("Hidden chain, 16 readings", hidden_chain, {"Lea": hidden_chain_lea}, 16, ratio=20),
    work(
        "Hidden chain, 1,000 readings",
        hidden_chain,
        {"forward pass by hand": hidden_chain_by_hand},
        1000,
        seconds=5,
    ),
    work("Degree 30 on a 100-sided die", polynomial, {"LUsolve": polynomial_lu}, 30, 100, ratio=5),
    work(
        "The same, beside bare FLINT", polynomial, {"FLINT": polynomial_flint}, 30, 100, ratio=0.1
    ),
    work(
        "7 correlated sensors, 9 symbols",
        sensors,
        {"solve_den": sensors_domain_matrix},
        7,
        ratio=2,
        agree=same_at_a_point,
    ),
]
