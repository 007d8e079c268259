import math
import random
from fractions import Fraction

import numpy as np
import pytest

from exactest import DataError, ExactestError, FormulaError, LimitError, regress
from tests.data.oracle import assert_fits, coefficients

rng = random.Random(1)
DATA = {name: [rng.randint(1, 40) for _ in range(24)] for name in ("y", "a", "b", "c")}
DATA |= {"g": list("pqr") * 8, "h": list("uv") * 12}


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("a*b", "Intercept a b a:b"),
        ("a:b + a", "Intercept a:b a"),
        ("a*b*c - a:b:c", "Intercept a b a:b c a:c b:c"),
        ("(a + b):c", "Intercept a:c b:c"),
        ("a + a + b:a + a:b", "Intercept a b:a"),
        ("a - 1", "a"),
        ("-1 + a", "a"),
        ("0 + a + 1", "Intercept a"),
        ("a + (b - a)", "Intercept a b"),
        ("1", "Intercept"),
        ("a + a ^ 2 + I(a**2)", "Intercept a a^2"),
        (". - g - H", "Intercept a b c"),
        ("g", "Intercept g[q] g[r]"),
        ("0 + g + h", "g[p] g[q] g[r] h[v]"),
        ("g*h", "Intercept g[q] g[r] h[v] g[q]:h[v] g[r]:h[v]"),
        ("a:h", "Intercept a:h[u] a:h[v]"),
        ("a*h", "Intercept a h[v] a:h[v]"),
        ("0 + g:h", "g[p]:h[u] g[q]:h[u] g[r]:h[u] g[p]:h[v] g[q]:h[v] g[r]:h[v]"),
        ("C(a>20)", "Intercept C(a>20)[1]"),
    ],
)
def test_terms(right, names):
    assert list(regress(f"y ~ {right}", DATA).coefficients) == names.split()


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("I(a - 2*b + 0.5)", lambda a, b: a - 2 * b + Fraction(1, 2)),
        ("I(-a**2)", lambda a, b: -(a**2)),
        ("I(a/b/3)", lambda a, b: Fraction(a, 3 * b)),
        ("a**-2", lambda a, b: Fraction(1, a * a)),
        ("I((a - b)**3)", lambda a, b: (a - b) ** 3),
        ("abs(a - b)", lambda a, b: abs(a - b)),
        ("I(a >= b)", lambda a, b: a >= b),
        ("a**2:b", lambda a, b: a * a * b),
        ("np.sqrt(a/b)", lambda a, b: math.sqrt(a / b)),
        ("log(a)", lambda a, b: float(np.log(a))),
    ],
)
def test_arithmetic(term, value):
    fit = regress(f"y ~ {term}", DATA)
    assert_fits(fit, DATA["y"], [list(map(value, DATA["a"], DATA["b"]))])
    is_rounded = "sqrt" in term or "log" in term
    assert (fit.rounded, "rounded to doubles" in str(fit.summary())) == (
        (term,) * is_rounded,
        is_rounded,
    )


def test_numeric_levels_sort_by_size():
    fit = regress("y ~ C(n)", {"y": [1, 2, 4, 8], "n": ["10", "9", "2.5", "9.0"]})
    assert fit.coefficients == {"Intercept": 4, "C(n)[9]": 1, "C(n)[10]": -3}


def test_names_are_never_evaluated():
    data = {"__import__('os')": [1, 2, 4], "E": [1, 3, 2], "Sepal.Length": [0, 1, 5]}
    fit = regress("`__import__('os')` ~ E + Sepal.Length", data)
    assert_fits(fit, [1, 2, 4], [[1, 3, 2], [0, 1, 5]])


@pytest.mark.parametrize(
    ("formula", "error", "words"),
    [
        ("y = a", FormulaError, "needs a ~"),
        ("y ~", FormulaError, "ends"),
        ("y ~ a b", FormulaError, "backticks"),
        ("y ~ 2*a", FormulaError, r"I\(2\*x\)"),
        ("y ~ (a - 1):b", FormulaError, "arithmetic or the intercept"),
        ("y ~ b*(0 + a)", FormulaError, "arithmetic or the intercept"),
        ("y ~ a + y", FormulaError, "the response and a term"),
        ("y ~ a*a", FormulaError, "square"),
        ("y ~ a/b", FormulaError, "ratio"),
        ("y ~ (a + b)^2", FormulaError, "interactions"),
        ("y ~ eval(a)", FormulaError, "not a function"),
        ("y ~ 0", FormulaError, "no terms"),
        ("C(y) ~ a", FormulaError, "not arithmetic"),
        ("y ~ aa", DataError, "Did you mean 'a'"),
        ("y ~ a + A", DataError, "both match"),
        ("g ~ a", DataError, "numbers are needed"),
        ("y ~ log(a - a)", DataError, "row 1"),
        ("y ~ I(1/(a - a))", DataError, "is zero"),
        ("y ~ a**1000000000", LimitError, "power"),
        ("y ~ a**1e999999999", LimitError, "digits"),
        ("y ~ I(((a**100)**100)**100)", LimitError, "digits"),
        ("y ~ I(a*((0.1**100)**100)**100)", LimitError, "digits"),
        ("y ~ " + "(" * 5000 + "a" + ")" * 5000, LimitError, "nests"),
        ("y ~ " + "-" * 5000 + "a", LimitError, "nests"),
        ("y ~ " + "*".join(f"a**{k}" for k in range(40)), LimitError, "coefficients"),
        ("y ~ a" + " + a" * 30_000, LimitError, "characters"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals(formula, error, words):
    with pytest.raises(error, match=words):
        regress(formula, DATA)


def test_an_identifier_as_a_category_is_refused():
    with pytest.raises(LimitError, match="levels of name"):
        regress("y ~ name", {"y": range(5000), "name": [f"n{row}" for row in range(5000)]})


def test_any_text_gives_a_least_squares_fit_or_a_refusal():
    pieces = [
        *"abgh" * 4,
        *"+++-*:.()01",
        "**2",
        "^",
        "I(",
        "C(",
        "log(",
        "`",
        "/",
        ">",
        "1e5",
        "é",
    ]
    fuzz, fitted = random.Random(2), 0
    for _ in range(2500):
        formula = "y ~ " + " ".join(fuzz.choices(pieces, k=fuzz.choice([1, 3, 3, 4, 5, 7])))
        try:
            fit = regress(formula, DATA)
        except ExactestError:
            continue
        fitted += 1
        assert sum(r * f for r, f in zip(fit.residuals, fit.fitted, strict=True)) == 0, formula
        assert coefficients(regress(fit.formula, DATA)) == coefficients(fit), formula
    assert fitted > 200
