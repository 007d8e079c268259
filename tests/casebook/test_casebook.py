from collections.abc import Mapping
from random import Random

import pytest
import sympy as sp

from exactest import E, ExactestError
from exactest.exact.lookup import Lookup
from tests.casebook import cases, scope_of


def vanishes(difference, points):
    """Whether a difference is zero at several points, to 50 digits."""
    random = Random(1)
    for trial in range(3):
        values = {}
        for symbol in sorted(difference.free_symbols, key=str):
            listed = points.get(symbol.name)
            fraction = sp.Rational(random.randint(11, 89), 101)
            free = sp.Integer(random.randint(3, 9)) if symbol.is_integer else fraction
            values[symbol] = sp.Rational(listed[trial % len(listed)]) if listed else free
        if not abs(difference.xreplace(values).evalf(80)) < sp.Float("1e-50"):
            return False
    return True


def same(got, want, points):
    if isinstance(want, Mapping):
        return got.keys() == want.keys() and all(same(got[k], want[k], points) for k in want)
    if isinstance(want, list | sp.MatrixBase):
        return all(same(mine, theirs, points) for mine, theirs in zip(got, want, strict=True))
    if isinstance(want, bool):
        return bool(got) is want
    difference = sp.sympify(got, strict=True) - want
    if difference.has(sp.Float, sp.Sum, sp.Integral):
        return False
    if not difference.has(Lookup) and vanishes(difference, points):
        return True
    # Two forms of a random variable need agree only on its support.
    return not points and E(difference**2) == 0


@pytest.mark.parametrize("case", cases("finite") + cases("infinite"), ids=lambda case: case["id"])
def test_case(case):
    scope, imported = scope_of(case), scope_of({"model": ""})
    names = {name: value for name, value in scope.items() if imported.get(name) is not value}
    for query, expected in case.get("expect", {}).items():
        got = eval(query, scope)
        assert same(got, sp.sympify(expected, locals=dict(names)), case.get("at", {})), query
    for query in case.get("refuse", {}):
        with pytest.raises(ExactestError):
            eval(query, scope)
