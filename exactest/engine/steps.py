"""The record of how the mean of one monomial was found."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.algebra import Atom, Monomial, Term


class Rule(Enum):
    """Why a mean equals something simpler."""

    INDEPENDENCE = "a product of the means of independent parts"
    LINEARITY = "a sum or a definition multiplied out"
    MOMENT = "a law's moment given its parents: the tower rule, if it has any"
    SUMMED_OUT = "one variable summed over its values, given its parents"
    TABLE = "a sum over a joint table"
    PATTERNS = "a sum over the ways in which equal dice can match"
    DENSITY = "integrals and series over cells"


class Step(NamedTuple):
    """The mean of a monomial is that of `terms`, times the mean of each of `factors`."""

    rule: Rule
    terms: Sequence[Term] = ((1, ()),)
    factors: Sequence[Monomial] = ()
    subject: Atom | None = None
    """The variable or the sum that the step removed."""
    checks: Sequence[Monomial] = ()
    """Means that must be finite for the step to hold."""
    proviso: Boolean = sp.true
    """What the parameters must meet for the mean to exist."""
