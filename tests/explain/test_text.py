"""Names stay text, and nothing runs past the margin."""

import pytest
import sympy as sp

from exactest import (
    Bernoulli,
    Binomial,
    Die,
    E,
    Finite,
    HilbertSpace,
    Normal,
    Uniform,
    compare,
    define,
    derive,
    from_moments,
    iid,
    llse,
    mmse,
    pmf,
)
from exactest.exact.lettering import for_pdflatex, markdown_text, math_name
from exactest.explain.breaking import broken
from exactest.explain.formula import formula
from tests.explain.typesetting import (
    assert_compiles,
    assert_katex_parses,
    glyphs,
    katex_faults,
    tex_faults,
)

NAMES = [
    *("cost_$ & 5%", "θ", "größe", r"a{b}\c", r"\input{x}", "}{", "x^2_", "#1~", "a--b", "_"),
    *(
        "<b>`x`</b>",
        "[x](y)*",
        'say "hi"',
        "two\nlines",
        "温度",
        "ðą😀",
        "x²",
        "W" * 90,
        "12",
        "^^5c",
    ),
]


def estimates_with(name):
    X = Die(name, 3)
    Y = Binomial("Y", X, sp.Symbol(name + "!", positive=True))
    return llse(Y, X), mmse(X, Binomial("K", X, "1/2")), llse(Y, [X, define(name + "2", X**2)])


@pytest.fixture(scope="module")
def named():
    methods = (None, None, "innovations")
    pairs = (pair for name in NAMES for pair in zip(estimates_with(name), methods, strict=True))
    return [estimate.derivation(method, short=method is not None) for estimate, method in pairs]


def displays():
    """What a notebook shows for each kind of result."""
    for name in NAMES:
        line, table, _ = estimates_with(name)
        (X,) = line.observations
        basis = HilbertSpace().gram_schmidt([1, X])
        results = line, table, line.innovations, line.coefficients, pmf(X), basis, X**2 + 1
        yield from (each._repr_latex_() for each in (*results, compare(X**2, X)))


def test_any_name_compiles(named):
    assert_compiles([derivation.latex() for derivation in named])


def test_any_name_parses_in_katex(named):
    assert_katex_parses([*(derivation.markdown() for derivation in named), *displays()])


def test_sympys_own_latex_keeps_a_name_as_text():
    assert sp.latex(Die(r"\alpha%", 6) ** 2) == r"{{\backslash}\text{alpha}{\%}}^{2}"
    assert_compiles([f"${for_pdflatex(sp.latex(Die(n, 6) ** 2))}$" for n in NAMES if len(n) < 20])


def test_a_name_can_be_read_back_from_the_page():
    assert r"cost$&5%{a}\b#" in glyphs(derive(E, Die(r"cost$ & 5% {a}\b #", 2)).latex())


def test_names_are_set_as_a_textbook_would():
    found = [math_name(name) for name in ("X", "Y12", "D_3", "X1_2", "mu", "θ_x", "Rest")]
    assert found == ["X", "Y_{12}", "D_{3}", "X_{1,2}", r"\mu", r"\theta_{x}", r"\text{Rest}"]


def test_markdown_makes_no_link_or_tag():
    assert markdown_text("[a](b) <i>") == r"\[a\](b) \<i\>"
    assert "<b>" not in derive(E, Die("<b>", 2)).markdown()


def large():
    dice, G, U = iid("D", Die("D", 6), 40), Normal("G", 0, sd=1), Uniform("U", 0, 1)
    tiny, X = Bernoulli("B", sp.Rational(999, 1000) ** 1500), Die("X", 40)
    entries = sp.symbols("a b c d e f", positive=True)
    cov = [[entries[0], *entries[1:3]], [entries[1], *entries[3:5]], [entries[2], *entries[4:]]]
    *seen, wanted = from_moments("R S T", sp.symbols("u v w"), cov)
    yield llse(dice[0], sum(dice))
    yield llse(G, [G + Normal(f"W{k}", 0, variance=k) for k in range(1, 25)])
    yield llse(tiny, tiny + Bernoulli("C", "1/2"))
    yield llse(Binomial("Y", 2**X, "1/3"), X, degree=2)
    yield llse(U**9, U, degree=8)
    yield llse([wanted, wanted + seen[0]], seen)
    yield llse(sp.sqrt(Finite("F", range(30))), Finite("F", range(30)))


@pytest.fixture(scope="module")
def long_ones():
    methods = ("normal-equations", "innovations", "matrix")
    return [estimate.derivation(method) for estimate in large() for method in methods]


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_large_problems_fit_the_page(long_ones, size):
    assert tex_faults([derivation.latex() for derivation in long_ones], size) == []


def test_large_problems_parse_and_stay_short(long_ones):
    assert max(len(str(derivation)) for derivation in long_ones) < 40_000
    assert_katex_parses([derivation.markdown() for derivation in long_ones])


def test_long_numbers_are_visibly_shortened():
    def shown(number):
        return repr(formula(number))

    assert shown(sp.Rational(1, 3) + sp.Rational(1, 10**30)).endswith("/3" + "0" * 30)
    assert shown(-(sp.Rational(999, 1000) ** 1500)) == "-0.222962..."
    assert shown(sp.Rational(1, 3) ** 100) == "(1.94032...*10**-48)"
    assert shown(sp.Integer(10) ** 5000) == "100000000000...(4977 more digits)...000000000000"
    assert shown(sum(map(sp.sin, range(1, 7)))) == "-0.103253..."
    # Just under 1/2, though the nearest float is 0.5.
    assert not shown(sp.Rational(1, 2) - sp.Rational(1, 10**50)).startswith("0.5")


def test_a_line_never_breaks_inside_a_number_or_after_a_sign():
    lines = broken(" - ".join([r"123456789012 \left(a + b + c + d + e + f + g + h\right)"] * 3), 9)
    assert len(lines) > 3 and "".join(lines).count("123456789012") == 3
    assert sum("123456789012" in line for line in lines) == 3
    assert not any(line.endswith(("-", "+", "(")) for line in lines)


def test_the_tex_check_can_fail():
    assert "Overfull" in tex_faults([r"\begin{align*}" + "x + " * 40 + r"x\end{align*}"])[0]
    assert "Undefined control sequence" in tex_faults([r"$\nosuchcommand$"])[0]


def test_the_katex_check_can_fail():
    assert len(katex_faults([r"$\frac{1}$ and $x$"])) == 1
