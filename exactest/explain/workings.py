"""The moments that a derivation needs, each explained once, and before it is used."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.measure import Measure
from exactest.errors import ExactestError
from exactest.exact.calculus.pieces import finished
from exactest.explain import covariances, means
from exactest.explain.formula import Exact, Formula, formula
from exactest.explain.judge import plain
from exactest.explain.laws import READ_OFF, is_read_off
from exactest.explain.moments import Covariance, Inner, Mean, taking
from exactest.explain.steps import Equation, Step, Tabular, Words, equal, step
from exactest.model.graph import Names
from exactest.model.variable import is_random, variables_in

# Past these, a moment is stated and not derived: the reader has seen the pattern.
_MAX_DEPTH = 6
_MAX_LINES = 45


@dataclass
class Sheet:
    """The steps so far, and what they have established."""

    is_short: bool
    steps: list[Step] = field(default_factory=list)
    done: set[Hashable] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    letters: dict[sp.Expr, sp.Symbol] = field(default_factory=dict)
    labels: dict[Hashable, str] = field(default_factory=dict)
    conditions: list[Boolean] = field(default_factory=list)
    heading: str = ""
    prefix: str = ""
    """Stands before each heading, while one derivation is part of another."""
    has_result: bool = False
    """Whether a section of its own will state the answer."""
    depth: int = 0
    derived: int = 0


class Workings:
    """Writes steps about one measure. `mean` and `covariance` give a value, and show the work."""

    def __init__(self, measure: Measure, sheet: Sheet) -> None:
        self.measure, self.sheet = measure, sheet
        pins = taking(list(measure.pins), list(measure.pins.values()))
        self.event: Boolean = sp.And(measure.event, pins)

    @cached_property
    def free(self) -> Workings:
        """The workings with no pinned observations; or, if there are none, with no event."""
        measure = self.measure
        return Workings(
            measure.free if measure.pins else Measure(sp.true, measure.engine), self.sheet
        )

    @property
    def unconditioned(self) -> Workings:
        """The workings with no event at all."""
        return self if self.event is sp.true else self.free.unconditioned

    def E(self, operand: Any, given: Sequence[sp.Expr] = ()) -> Formula:
        """The formula E[operand | given]."""
        return Mean((formula(operand),), tuple(given), self.event)

    def cov(self, left: Any, right: Any, given: Sequence[sp.Expr] = ()) -> Formula:
        """The formula cov(left, right | given), which reads var(left) if they are the same."""
        return Covariance(_distinct(left, right), tuple(given), self.event)

    def var(self, operand: Any, given: Sequence[sp.Expr] = ()) -> Formula:
        """The formula var(operand | given)."""
        return self.cov(operand, operand, given)

    def dot(self, left: Any, right: Any) -> Inner:
        """The formula <left, right>, which reads as a squared norm if they are the same."""
        return Inner(_distinct(left, right), (), self.event)

    def section(self, heading: str) -> None:
        """Put a heading on the next step, if one comes before the next section."""
        self.sheet.heading = (
            f"{self.sheet.prefix}: {heading.lower()}" if self.sheet.prefix else heading
        )

    def write(self, words: Words | str, *lines: Equation | Tabular) -> None:
        """Add a step; or add lines to the last one, if it has the same reason."""
        sheet = self.sheet
        new = replace(step(words, *lines, heading=sheet.heading), letters=sheet.letters)
        last = sheet.steps[-1] if sheet.steps and not sheet.heading else None
        if last is not None and last.words.reads_as(new.words):
            sheet.steps[-1] = replace(last, mathematics=last.mathematics + lines)
        else:
            sheet.steps.append(new)
        sheet.heading = ""

    def ends_in(self, value: Any) -> bool:
        """Whether the last line so far is an equation that ends in a value."""
        lines = self.sheet.steps[-1].mathematics[-1:] if self.sheet.steps else ()
        last = (line.sides[-1] for line in lines if isinstance(line, Equation))
        return any(_unwrapped(side) == _unwrapped(formula(value)) for side in last)

    def letter(self, *choices: str) -> str:
        """The first of some names that the model does not use, with or without an index."""
        taken = {name.rstrip("0123456789_") for name in self.sheet.names}
        free = (name for name in (*choices, *"uvwzghkrst") if name not in taken)
        chosen = next(free, choices[0] + "'")
        self.sheet.names.add(chosen)
        return chosen

    def has_name(self, expr: sp.Expr) -> bool:
        """Whether an expression is shown as one letter."""
        return expr.is_Symbol or expr in self.sheet.letters

    def reserve(self, exprs: Sequence[sp.Basic]) -> None:
        """Keep the names behind some expressions from being used for anything else."""
        self.sheet.names.update(Names([*exprs, self.event]).symbols)

    def is_new(self, key: Hashable) -> bool:
        """True only the first time that it is asked."""
        is_new = key not in self.sheet.done
        self.sheet.done.add(key)
        return is_new

    def value(self, found: sp.Expr) -> sp.Expr:
        """A value from the measure, as it is shown."""
        return plain(finished(found))

    def mean(self, expr: sp.Expr, is_shown: bool = True) -> sp.Expr:
        """The value of E[expr]."""
        value = self.value(self.measure.mean(expr))
        if is_shown and is_random(expr):
            self.derive(self.E(expr), value, lambda: means.explain(self, expr, value), [expr])
        return value

    def covariance(self, left: sp.Expr, right: sp.Expr, is_shown: bool = True) -> sp.Expr:
        """The value of cov(left, right)."""
        value = self.value(self.measure.covariance(left, right))
        if is_shown and self.cov(right, left) not in self.sheet.done:
            work = lambda: covariances.explain(self, left, right, value)  # noqa: E731
            self.derive(self.cov(left, right), value, work, [left, right])
        return value

    def derive(
        self, moment: Formula, value: Any, work: Callable[[], None], about: Sequence[sp.Expr] = ()
    ) -> None:
        """Show how a moment was found, unless that is known, or the sheet has no room for it."""
        sheet = self.sheet
        is_full = sheet.is_short or sheet.derived >= _MAX_LINES
        if moment in sheet.done or (is_full and sheet.depth):
            return
        if about and sheet.depth and self.event is sp.true and is_read_off(*about):
            return
        is_copy = bool(about) and not self.is_new((_pattern(about), self.event, value))
        if is_copy and sheet.depth:
            return
        sheet.done.add(moment)
        if sheet.is_short or (is_copy and is_read_off(*about) and self.event is sp.true):
            self.write(READ_OFF, equal(moment, value))
        elif is_copy:
            self.write("Variables with the same law have the same moments:", equal(moment, value))
        elif is_full or sheet.depth >= _MAX_DEPTH:
            self.write("The same rules, applied again, give:", equal(moment, value))
        else:
            with self._deeper(moment, value):
                work()

    @contextmanager
    def _deeper(self, moment: Formula, value: Any) -> Iterator[None]:
        self.sheet.depth += 1
        self.sheet.derived += 1
        try:
            yield
        except ExactestError:
            # A part may have no closed form, or be past a limit, though the whole is not.
            self.write("Taken as a whole, from the joint law:", equal(moment, value))
        finally:
            self.sheet.depth -= 1


def _unwrapped(side: Formula) -> Any:
    return side.whole if isinstance(side, Exact) else side


def _distinct(left: Any, right: Any) -> tuple[Formula, ...]:
    return tuple(dict.fromkeys([formula(left), formula(right)]))


def _pattern(exprs: Sequence[sp.Expr]) -> Hashable:
    """What is the same for expressions that differ only by copies of their variables' laws."""
    variables = variables_in(*exprs)
    if len(variables) > 4:
        return tuple(exprs)
    slots = {variable: sp.Symbol(f"#{place}") for place, variable in enumerate(variables)}
    laws = tuple((variable.source.law_digest, variable.component) for variable in variables)
    return laws, tuple(expr.xreplace(slots) for expr in exprs)
