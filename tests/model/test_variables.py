import itertools
import pickle
import subprocess
import sys

import pytest
import sympy as sp
from sympy import Rational as R
from sympy import stats

import exactest as ex
from exactest import E, P

X, D = ex.Die("X", 6), ex.Die("D", 4)
U, Z, K = ex.Uniform("U", 0, 1), ex.Normal("Z", 0, sd=1), ex.Poisson("K", 2)
p = sp.Symbol("p", positive=True)


class Pareto(ex.Law):
    shape: object

    def support(self):
        return 1, sp.oo

    def density(self, x):
        return self.shape / x ** (self.shape + 1)


def test_a_sum_of_terms_that_have_only_a_density():
    total = ex.iid_sum("S", Pareto(3).variable("A"), K)
    assert (E(total), ex.variance(total)) == (3, 6)
    with pytest.raises(ex.DivergenceError):
        E(total**3)


def test_identity_is_name_and_law():
    assert ex.Die("X", 6) == X
    assert ex.Die("X", 4) != X
    assert ex.Normal("Z", 0, variance=1) == Z
    assert ex.Bernoulli("B", X / 6) != ex.Bernoulli("B", ex.Die("X", 5) / 6)


def test_a_long_chain_pickles_into_another_process():
    state = ex.Bernoulli("C0", 1)
    for step in range(1, 400):
        state = ex.Bernoulli(f"C{step}", state / 2)
    script = "import pickle, sys, exactest; print(exactest.E(pickle.load(sys.stdin.buffer)))"
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(state), capture_output=True
    )
    assert done.stdout.decode().strip() == f"1/{2**399}"
    assert pickle.loads(pickle.dumps(state + X)) == state + X


@pytest.mark.parametrize(
    "slip",
    [
        lambda: sum(die == 6 for die in (X, D)),
        lambda: sp.Piecewise((1, X == 3), (0, True)),
        lambda: (X == 3) | (D > 2),
        lambda: (D > 2) & (X != 3),
        lambda: P(X == D),
    ],
)
def test_python_equality_is_caught_at_the_operator(slip):
    with pytest.raises(ex.QueryError, match=r"Eq\(X, 3\)"):
        slip()


def test_python_equality_is_still_a_truth_value():
    assert not X == 3  # noqa: SIM201
    assert [1, X].index(X) == 1


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: ex.Die("A", 0), "A.*at least 1"),
        (lambda: ex.Die("A", 2.5), "A.*whole"),
        (lambda: ex.Bernoulli("A", 1 + p), "A.*between 0 and 1"),
        (lambda: ex.Bernoulli("A", D / 3), "A.*when D = 4"),
        (lambda: ex.Bernoulli("A", 1 / (D - 1)), "A.*when D = 1"),
        (lambda: ex.Bernoulli("A", 2 * U), "A.*between 0 and 1"),
        (lambda: ex.Binomial("A", K / 2, p), "A.*whole"),
        (lambda: ex.Poisson("A", Z), "A.*negative"),
        (lambda: ex.Uniform("A", U, ex.Uniform("V", 0, 1)), "A.*positive"),
        (lambda: ex.Hypergeometric("A", 3, 4, 1), "A.*population"),
        (lambda: ex.Normal("A", 0, sd=-1), "A.*positive"),
        (lambda: ex.Exponential("A", 2), "rate= or mean="),
        (lambda: ex.Gamma("A", shape=1, rate=1, scale=1), "rate= or scale="),
        (lambda: ex.multinomial("A B", 3, [0.5, 0.4])[0], "add to 1"),
        (lambda: ex.joint("A B", {(0, 1): 1, (1,): 0}), "one value for each"),
        (lambda: ex.from_moments("A B", [0, 0], [[p, 2 * p], [2 * p, p]]), "A, B"),
        (lambda: ex.from_moments("A", 0, D - 2), "A.*negative"),
        (lambda: ex.from_raw_moments("A", [0, 0, 0, 1]), "moment 4"),
        (lambda: ex.from_raw_moments("A", [0, 1, 0, "1/2"]), "no law"),
        (lambda: ex.from_density("A", lambda x: x, lambda x: [x > 0, x < 2]), "integrate to 1"),
        (lambda: ex.from_density("A", lambda x: x, lambda x: [x > -1, x < 2], True), "negative"),
        (lambda: ex.from_density("A", lambda x: 1 / x, lambda x: x > 1, True), "no finite"),
        (lambda: ex.from_density("A", sp.sin, (0, 3 * sp.pi / 2)), "negative"),
        (lambda: ex.from_density("A", lambda x: sp.cos(x) + x / 999, (100, 104), True), "negative"),
        (lambda: ex.Poisson("A", ex.from_moments("M", -2, 3)), "moments rule"),
        (lambda: ex.Poisson("A", ex.from_moments("M", 0, 1)), "moments rule"),
        (lambda: ex.Poisson("A", Z + ex.from_moments("M", 9, 1)), "moments rule"),
        (lambda: ex.Bernoulli("A", ex.from_moments("M", "1/2", 1)), "moments rule"),
        (lambda: Pareto(D - 3).variable("A"), "A.*add to 1.*when D"),
        (lambda: stats.Die("A", 6) + X, "from_sympy_stats"),
    ],
)
def test_invalid_laws_name_the_variable_and_the_cause(build, words):
    with pytest.raises(ex.ModelError, match=words):
        E(build())


def test_a_law_need_be_valid_only_where_its_parents_can_be():
    below = ex.DiscreteUniform("L", 1, D)
    assert E(ex.Binomial("A", D - below, "1/2")) == R(3, 8)
    assert P(ex.Binomial("A", D - below, "1/2") > 2) == R(1, 128)


def test_a_definition_may_have_a_pole_that_the_event_excludes():
    ratio = ex.define("R", 1 / (D - 1))
    assert E(ratio, given=D > 1) == R(11, 18)
    with pytest.raises(ex.UndefinedError, match="D = 1"):
        E(ratio)


def ramp(scale):
    class Ramp(ex.Law):
        top: object

        def support(self):
            return 0, self.top

        def density(self, x):
            return scale * x ** (scale - 1) / self.top**scale

    return Ramp


def test_a_users_law_mixes_with_the_rest_and_may_be_edited():
    assert ex.mmse(ramp(2)(X).variable("A"), given=X).expr == 2 * X / 3
    kept = ramp(2)(1).variable("A")
    assert (E(kept), E(ramp(3)(1).variable("A"))) == (R(2, 3), R(3, 4))
    assert ex.sample(kept, 4000, seed=0)["A"].mean() == pytest.approx(2 / 3, abs=0.02)


def test_a_users_law_must_add_to_one():
    class Triangle(ex.Law):
        n: object
        scale: object
        discrete = True

        def support(self):
            return 1, self.n

        def density(self, x):
            return self.scale * x / (self.n * (self.n + 1))

    n = sp.Symbol("n")
    assert E(Triangle(n, 2).variable("A")) == (2 * n + 1) / 3
    with pytest.raises(ex.ModelError, match="adds to 3/2"):
        Triangle(n, 3).variable("A")


@pytest.mark.parametrize(
    "theirs",
    [
        stats.Bernoulli("A", p, 5, -5),
        stats.Binomial("A", 3, R(1, 3)),
        stats.DiscreteUniform("A", [1, 2, 6]),
        stats.Hypergeometric("A", 10, 4, 3),
        stats.Rademacher("A"),
        stats.Geometric("A", R(1, 3)),
        stats.Gamma("A", 2, 3),
        stats.ChiSquared("A", 3),
        stats.Exponential("A", 2),
        stats.Uniform("A", 1, 3),
        stats.Beta("A", 1, 2),
        stats.Normal("A", 1, 2),
    ],
)
def test_conversion_keeps_the_law(theirs):
    assert sp.simplify(E(ex.from_sympy_stats(theirs**2)) - stats.E(theirs**2)) == 0


def test_conversion_of_parents_vectors_and_unknown_laws():
    count = ex.from_sympy_stats(stats.Poisson("A", stats.Exponential("L", 2)))
    assert ex.variance(count) == R(3, 4)
    vector = stats.MultivariateNormal("V", [1, 2], [[2, 1], [1, 2]])
    assert ex.covariance(*ex.from_sympy_stats([vector[0], vector[1]])) == 1
    with pytest.raises(ex.ModelError, match="Cauchy"):
        ex.from_sympy_stats(stats.Cauchy("A", 0, 1))


def test_outcome_spaces_share_rows_and_take_probabilities():
    space = ex.OutcomeSpace("omega", {"HH": "1/2", "HT": "1/4", "TT": "1/4"})
    heads = space.variable("H", lambda word: word.count("H"))
    assert E(heads * space.variable("F", lambda word: word[0] == "H")) == R(5, 4)
    orders = ex.OutcomeSpace("omega", itertools.permutations(range(3)))
    assert ex.pmf(orders.variable("S", lambda order: order[0] / 2)) == dict.fromkeys(
        [0, R(1, 2), 1], R(1, 3)
    )


def test_import_leaves_the_heavy_libraries_unloaded():
    script = "import sys, exactest; print({'numpy', 'polars', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_two_versions_of_one_joint_law_do_not_pass_for_independent():
    spaces = (ex.OutcomeSpace("O", outcomes) for outcomes in ([0, 1, 2], [2, 1, 0]))
    first, second = (space.variable(name, abs) for space, name in zip(spaces, "AB", strict=True))
    old, new = (ex.joint("A B", [(0, 0), (1, top)]) for top in (1, 2))
    for product in (first * second, old[0] * new[1]):
        with pytest.raises(ex.ModelError, match="two different laws"):
            E(product)


def test_a_random_population_may_be_smaller_than_the_order_of_a_moment():
    assert E(ex.Hypergeometric("A", D, 1, 1) ** 2) == E(1 / D)


def test_the_floor_of_a_whole_number_in_disguise():
    assert E(sp.floor(sp.log(2**D * 5**D) / (sp.log(2) + sp.log(5)))) == E(D)
