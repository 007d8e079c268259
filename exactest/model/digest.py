"""A short digest of a law, which with a name is a variable's identity."""

from __future__ import annotations

import hashlib
from fractions import Fraction
from typing import Any

import sympy as sp

from exactest.model.law import JointLaw, Law

_PROBE = sp.Symbol("probe", real=True)


def digest(*parts: Any) -> str:
    """A digest of laws, expressions, numbers, text and tuples of them, the same in any process."""
    return hashlib.blake2b(_spelt(parts).encode("utf-8", "replace"), digest_size=16).hexdigest()


def behaviour(law: JointLaw) -> tuple[Any, ...]:
    """What a user's law answers: its class may be edited and run again under the same name."""
    if not isinstance(law, Law) or law.is_built_in:
        return ()
    answers = (*law.support(), law.density(_PROBE), *map(law.moment, range(1, 5)))
    return (law.discrete, *answers)


def _spelt(part: Any) -> str:
    kind = type(part)
    if kind is int:
        return hex(part)
    if kind is tuple:
        return f"({','.join(map(_spelt, part))})"
    if kind is Fraction:
        return f"{part.numerator:x}/{part.denominator:x}"
    if hasattr(part, "digest"):
        return str(part.digest)
    if isinstance(part, JointLaw):
        return kind.__qualname__ + _spelt((*part.fields().values(), *behaviour(part)))
    if not isinstance(part, sp.Basic):
        return repr(part)
    if part.is_Rational:
        return f"{part.p:x}/{part.q:x}"
    return kind.__name__ + _spelt(part.args or part._hashable_content())
