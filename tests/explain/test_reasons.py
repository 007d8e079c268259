"""What a derivation says, and that it says it for many kinds of model."""

import pytest
import sympy as sp

import exactest
from exactest import DerivationError, ExactestError, covariance, derive, llse, mmse, qlse
from tests.casebook import scope_of
from tests.explain.typesetting import assert_compiles, assert_katex_parses

MODEL = """
p, a = symbols("p a", positive=True)
n = Symbol("n", integer=True, positive=True)
X = Die("X", 6)
Y = Binomial("Y", 2**X, "1/2")
A, B, C = iid("D", Die("D", 6), 3)
G = Normal("G", 1, variance=2)
Z = define("Z", G + Normal("W", 0, sd=1))
U, V, N = Uniform("U", 0, 1), Uniform("V", 0, 1), Poisson("N", 3)
T, F, J = Exponential("T", rate=a), Bernoulli("F", p), Binomial("J", n, p)
H = HilbertSpace()

def filtered(steps, state, move, read):
    estimate = llse(state)
    for k in range(1, steps + 1):
        state = define(f"S{k}", move(state, Normal(f"V{k}", 0, sd=1)))
        reading = define(f"R{k}", read(state) + Normal(f"W{k}", 0, sd=1))
        estimate = estimate.predict(state).update(reading)
    return estimate

walk = lambda steps: filtered(steps, G, lambda x, noise: x/2 + 1 + noise, lambda x: x)
drift = filtered(2, Matrix([G, U]), lambda x, noise: [x[0] + x[1], x[1] + noise], lambda x: x[0])
"""
# Each question, and something that its solution must say.
SAYINGS = {
    "llse(Y, X)": "By the law of total variance",
    "llse(Y)": "the best estimate is the mean",
    "llse(A, A + B)": "var(Y) = var(D_1 + D_2) = var(D_1) + var(D_2) = 35/12 + 35/12 = 35/6",
    "qlse(F*A, F)": "F**2 lies in the span of 1 and the earlier terms",
    "llse(Binomial('M', J, a), J)": "This holds provided that",
    "llse(Binomial('M', J, a), J).subs({p: '1/3', n: 4})": "J ~ Binomial(4, 1/3)",
    "llse(iid_sum('S', Finite('K', [1, 2, 5]), N), N)": "so their variances add",
    "llse(largest('M', [A, B, C]), smallest('m', [A, B, C]))": "M = Max(D_1, D_2, D_3)",
    "llse(1/sqrt(U), U)": "The mean squared error is infinite.",
    "llse(Y, [sin(X), cos(X)])": "var(sin(X)) = E[sin(X)**2] - E[sin(X)]**2",
    "llse([X, Y], [X + Y, A])": "The mean squared error is its trace",
    "H.project(Y, [X])": "(<Y, X>/||X||**2)*X",
    "HilbertSpace(given=X > 2).llse(Y, X)": "E[Y | X > 2] = E[Y*indicator(X > 2)]/P(X > 2)",
    "HilbertSpace(given=Eq(Z, 1)).llse(G**2, G)": "At the observed value",
    "walk(2)": "The gain is the coefficient of the target on the innovation",
    "walk(5)": "Earlier steps, like those below",
    "drift": "[S2_1; S2_2] = [1, 1; 0, 1]*[S1_1; S1_2] + [0; V2]",
    "llse([G, Z], Z).update([Z, 2*Z + G])": "which adds nothing",
    "mmse(Y, X)": "The error is the mean of the conditional variance",
    "mmse(A, A + B)": "E[D_1 | Y] = Y/2",
    "mmse([X, Y**2], Y)": "the estimate is given by its table",
    "mmse(A*B, [A, C])": "Taking out what is known",
    "mmse(G, Z)": "G and Z are jointly Gaussian, so the MMSE estimate is the LLSE",
    "mmse(G**2, Z)": "var(G | Z) = 2 - (2/3)*2 = 2/3",
    "mmse(U, U + V)": "integral(u, u = Max(0, Y - 1)..Min(1, Y))",
    "mmse(N, N + Poisson('M', 2))": "By Bayes' rule",
    "mmse(T, Min(T, 1))": "with positive probability apart from the rest",
    "mmse(A, Symbol('b')*Max(A, B))": "provided that b != 0",
    "HilbertSpace(given=U > V).mmse(U, V)": "conditioned on the event U > V",
    "map_estimate([A, B], A + B)": "the largest joint probability",
    "map_estimate(F, Binomial('M', 2, (1 + F)/3))": "4/5",
    "derive(variance, G, given=Eq(Z, 2))": "= 31/9 - (5/3)**2 = 2/3",
    "derive(variance, Y, given=X)": "= 2**(X - 2)",
    "derive(E, Matrix([[X, Y], [1, X*Y]]))": "[7/2; 21/2; 1; 107/2]",
    "derive(E, exp(T))": "provided that",
    "derive(P, (A > B) | (C > 4))": "132/216 = 11/18",
    "derive(P, T > 1, given=T > a)": "t = Max(1, a)..oo",
    "derive(correlation, [X, A], [Y, A + X])": "over the product of the standard deviations",
    "derive(pmf, A + B)": "12 1/36",
    "derive(pmf, Binomial('K', 4, U))": "Integrating and summing",
    "derive(H.inner, [X, Y], [Y, 1])": "E[X*Y] + E[Y] = 107/2 + 21/2 = 64",
    "derive(H.distance, A, B)": "sqrt(35/6)",
    "derive(H.angle, A, B)": "acos(21/26)",
    "derive(H.gram, [1, X])": "[1, 7/2; 7/2, 91/6]",
    "derive(H.gram_schmidt, [1, U, 2*U, U**2], normalize=True)": "Nothing is left of 2*U",
    "derive(H.innovations, [X, Y, X + Y])": "tilde(Y) = Y - L[Y | X]",
    "derive(H.standardize, X)": "(X - 7/2)/sqrt(35/12)",
    "derive(H.whiten, [X, Y])": "divided by its standard deviation",
    "derive(H.whiten, [A, A + B], method='spectral')": "Eigenvectors.",
    "derive(H.project, Y, onto=[1, X], method='innovations')": "squared length",
}


@pytest.fixture(scope="module")
def worked():
    scope = scope_of({"model": MODEL})
    found = {question: eval(question, scope) for question in SAYINGS}
    return {q: each if q.startswith("derive") else each.derivation() for q, each in found.items()}


@pytest.mark.parametrize("question", SAYINGS)
def test_it_gives_the_reason_and_verifies(worked, question):
    assert SAYINGS[question] in " ".join(str(worked[question]).split())
    assert worked[question].verify()


def test_they_compile(worked):
    assert_compiles([derivation.latex() for derivation in worked.values()])


def test_they_parse_in_katex(worked):
    assert_katex_parses([derivation.markdown() for derivation in worked.values()])


def test_the_running_example_reads_as_a_solution_sheet(rolls):
    X, Y = rolls
    worked = llse(Y, X).derivation()
    headings = [step.heading for step in worked.steps if step.heading]
    assert headings == ["Model", "Formula", "Moments", "Result", "Error"]
    for line in (
        "E[X*Y] = E[X*E[Y | X]] = E[2**(X - 1)*X]",
        "= (1*1 + 2*2 + 3*4 + 4*8 + 5*16 + 6*32)/6 = 107/2",
        "107/2 - (21/2)*(7/2) = 67/4",
        "21/2 + (201/35)*(X - 7/2)",
    ):
        assert line in str(worked)
    assert r"\frac{21}{2} + \frac{201}{35} \left(X - \frac{7}{2}\right)" in worked.latex()


def test_the_short_form_states_moments_without_deriving_them(rolls):
    X, Y = rolls
    short = llse(Y, X).derivation(short=True)
    assert "cov(Y, X) = 67/4" in str(short) and "tower" not in str(short)
    assert short.verify()


def test_the_notation_can_be_chosen(rolls):
    X, Y = rolls
    assert r"\mathrm{L}{\left[Y \mid X\right]}" in llse(Y, X).derivation().latex()
    blackboard = llse(Y, X).derivation(notation="blackboard")
    assert r"\mathbb{L}{\left(Y \mid X\right)}" in blackboard.latex()
    assert r"\mathbb{E}(X)" in blackboard.steps[1].markdown()


def test_labels_avoid_the_names_of_the_model():
    a, b = sp.symbols("a b")
    X = exactest.Die("X", 6)
    assert "c + beta_1*X + beta_2*X**2" in str(qlse(a * X**3 + b, X).derivation())


def test_a_generator_is_read_once(rolls):
    X, _ = rolls
    assert derive(exactest.HilbertSpace().gram_schmidt, (X**k for k in range(3))).verify()


@pytest.mark.parametrize(
    ("ask", "advice"),
    [
        (lambda X, Y: qlse(Y, X).derivation("formula"), "for one term"),
        (lambda X, Y: llse(Y, X).derivation("guess"), '"innovations"'),
        (lambda X, Y: llse(Y, X).derivation(notation="bold"), '"blackboard"'),
        (lambda X, Y: mmse(Y, X).derivation("matrix"), "for linear estimates"),
        (lambda X, Y: derive(covariance(X, Y)), r"derive\(covariance, X, Y\)"),
        (lambda X, Y: derive(covariance, X, Y, method="matrix"), "Only estimators"),
    ],
)
def test_refusals_name_the_fix(rolls, ask, advice):
    with pytest.raises(DerivationError, match=advice):
        ask(*rolls)


def test_a_query_that_is_refused_has_no_derivation(rolls):
    X, _ = rolls
    with pytest.raises(exactest.NullEventError):
        derive(exactest.E, X, given=X > 6)
    with pytest.raises(ExactestError, match="missing a required argument"):
        derive(covariance, X)
