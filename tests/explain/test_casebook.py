"""Every estimate and query of the casebook has a derivation that verifies and can be typeset."""

import ast
import re
from fractions import Fraction
from functools import cache

import pytest

from exactest import Estimate, LinearEstimate, derive
from exactest.explain.judge import Judge
from exactest.hilbert.worked.geometry import BODIES
from tests.casebook import cases, scope_of
from tests.explain.typesetting import assert_compiles, assert_katex_parses

QUERIES = {"E", "P", "variance", "covariance", "correlation", "pmf", *BODIES}
ESTIMATORS = {"llse", "qlse", "mmse", "map_estimate", "project", "update", "predict"}
CASES = {case["id"]: case for book in ("finite", "infinite") for case in cases(book)}


def calls(case):
    """The source and the syntax of each call in a case's expected queries."""
    trees = (ast.parse(query) for query in case.get("expect", {}))
    found = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {ast.unparse(call): call for call in found}


def methods(estimate):
    if not isinstance(estimate, LinearEstimate):
        return [None]
    has_one_term = len(estimate.solution.kept) <= 1
    return [None, "normal-equations", "innovations", "matrix", *["formula"] * has_one_term]


def each_derivation(case):
    scope = scope_of(case) | {"derive": derive}
    for name, value in list(scope.items()):
        if isinstance(value, Estimate):
            yield from ((f"{name} {m}", value.derivation(m)) for m in methods(value))
    for source, call in calls(case).items():
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        if name in ESTIMATORS:
            estimate = eval(source, scope)
            yield from ((f"{source} {m}", estimate.derivation(m)) for m in methods(estimate))
        elif name in QUERIES:
            asked = ast.Call(ast.Name("derive"), [call.func, *call.args], call.keywords)
            yield source, eval(ast.unparse(asked), scope)


@cache
def derivations(name):
    return dict(each_derivation(CASES[name]))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.get("expect")])
def test_every_derivation_verifies(name):
    assert derivations(name)
    for derivation in derivations(name).values():
        assert derivation.verify() is True


def everything():
    return [derivation for name in CASES for derivation in derivations(name).values()]


def test_arithmetic_reads_as_what_is_evaluated():
    """Python reads the printed sums and products, so a missing bracket would show."""
    steps = (step for derivation in everything() for step in derivation.steps)
    sides = {repr(side): side for s in steps for e in s.equations() for side in e.sides}
    numeric = {text: side for text, side in sides.items() if re.fullmatch(r"[-+*/() 0-9]+", text)}
    assert len(numeric) > 500
    for text, side in numeric.items():
        read = eval(re.sub(r"\d+", r"Fraction(\g<0>)", text), {"Fraction": Fraction})
        assert read == side.value(Judge()), text


def test_every_derivation_compiles_within_the_margins():
    assert_compiles(list(dict.fromkeys(derivation.latex() for derivation in everything())))


def test_every_derivation_parses_in_katex():
    assert_katex_parses([derivation.markdown() for derivation in everything()])
