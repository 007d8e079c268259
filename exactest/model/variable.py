"""Random variables: SymPy symbols that know the draw they come from."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp

from exactest.errors import ModelError
from exactest.exact.evaluation import evaluate
from exactest.exact.lettering import math_name
from exactest.exact.printing import brief
from exactest.exact.zero import is_real
from exactest.model.digest import behaviour, digest
from exactest.model.law import Component, JointLaw, Requirement
from exactest.model.slips import Comparison, called_by_library, refuse_logic

_LIVE: weakref.WeakValueDictionary[str, Source] = weakref.WeakValueDictionary()
_LIVE_LOCK = threading.Lock()


class Source:
    """One draw from a law: a node of the dependency graph. Equal sources are one object."""

    def __init__(self, names: tuple[str, ...], law: JointLaw, law_digest: str, key: str) -> None:
        self.names, self.law, self.law_digest, self.digest = names, law, law_digest, key
        self.symbols = symbols_in(law.parameters)
        self.inputs = tuple(s for s in self.symbols if isinstance(s, RandomVariable))
        self.parents = tuple(dict.fromkeys(variable.source for variable in self.inputs))
        self.depth: int = 1 + max((parent.depth for parent in self.parents), default=0)
        self.uses_data: bool = law.is_data or any(parent.uses_data for parent in self.parents)
        self.open_requirements: list[Requirement] = []
        """What turns on parents, and so waits for the engine."""
        self.is_validated = not self.parents

    @property
    def name(self) -> str:
        """The names of its variables, for messages."""
        return ", ".join(self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return source_of, (self.names, self.law)


class RandomVariable(sp.Symbol):
    """A symbol with a law. Two are the same variable when name and law are the same."""

    __slots__ = ("source", "component", "digest")

    def __new__(cls, name: str, source: Source, component: Component = 0) -> RandomVariable:
        # Symbol's cache would hand a second "X" the first one's law. Only `real` is declared,
        # since SymPy rewrites with assumptions, in floating point, before any query is made.
        self = sp.Symbol.__xnew__(cls, name, real=True)
        self.source, self.component = source, component
        self.digest = digest(name, source, component)
        return self

    @property
    def uses_data(self) -> bool:
        """Whether it depends on a column of data, beside which floats are read by another rule."""
        return self.source.uses_data

    def _hashable_content(self) -> tuple[str, str]:
        return self.name, self.digest

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        # Ancestors go first, oldest first, so that a long chain pickles without deep recursion.
        return _restored, (ancestors([self.source])[:-1], self.name, self.source, self.component)

    def _latex(self, printer: Any) -> str:
        # SymPy would pass the name through as LaTeX source.
        return str(printer._settings["symbol_names"].get(self) or math_name(self.name))

    def __deepcopy__(self, memo: Any) -> RandomVariable:
        return self

    def __eq__(self, other: object) -> Any:
        if type(other) is RandomVariable:
            return self.digest == other.digest
        if _is_plain_number(other) and not called_by_library(1):
            return Comparison(False)
        return False

    def __ne__(self, other: object) -> Any:
        if _is_plain_number(other) and not called_by_library(1):
            return Comparison(True)
        return not self == other

    __hash__ = sp.Symbol.__hash__
    __or__ = __ror__ = __and__ = __rand__ = __invert__ = refuse_logic


def _is_plain_number(other: Any) -> bool:
    return isinstance(other, int | float | sp.Number) and not isinstance(other, bool)


def _restored(_: Any, name: str, source: Source, component: Component) -> RandomVariable:
    return RandomVariable(name, source, component)


def symbols_in(exprs: Iterable[sp.Basic]) -> tuple[sp.Symbol, ...]:
    """The symbols in some expressions, each once, in a fixed order."""
    found: dict[sp.Symbol, None] = {}
    pending, seen = list(exprs)[::-1], set()
    while pending:
        node = pending.pop()
        if node.is_Symbol:
            found[node] = None
        elif node.args and id(node) not in seen and not isinstance(node, sp.CRootOf):
            seen.add(id(node))
            _refuse_foreign(node)
            pending.extend(node.args[::-1])
        elif hasattr(node, "entries"):
            found.update(dict.fromkeys(sorted(node.free_symbols, key=str)))
    return tuple(found)


def is_foreign(node: sp.Basic) -> bool:
    """Whether a node is a variable, or a query, of `sympy.stats`."""
    return str(type(node).__module__).startswith("sympy.stats")


def _refuse_foreign(node: sp.Basic) -> None:
    if is_foreign(node):
        raise ModelError(
            f"{node} comes from sympy.stats, and would be taken for a constant. "
            "Convert it first with from_sympy_stats(expression)."
        )
    if isinstance(node, sp.Sum | sp.Integral | sp.Product | sp.Derivative | sp.Limit):
        raise ModelError(f"{brief(node)} is unevaluated. Call .doit() on it first.")


def variables_in(*exprs: sp.Basic) -> tuple[RandomVariable, ...]:
    """The random variables that are written in some expressions."""
    return _variables_in(exprs) if len(exprs) == 1 else _variables_in.__wrapped__(exprs)


@lru_cache(maxsize=2048)
def _variables_in(exprs: tuple[sp.Basic]) -> tuple[RandomVariable, ...]:
    return tuple(s for s in symbols_in(exprs) if isinstance(s, RandomVariable))


def is_random(expr: sp.Basic) -> bool:
    """Whether a random variable is written in an expression."""
    return not expr.is_Rational and bool(variables_in(expr))


def stated_covariance(left: sp.Expr, right: sp.Expr) -> sp.Expr | None:
    """The covariance of two variables of one draw without parents, if its law states that."""
    if type(left) is type(right) is RandomVariable and left.source is right.source:
        source = left.source
        if not source.parents:
            return source.law.stated_covariance(left.component, right.component)
    return None


def ancestors(sources: Iterable[Source], known: Any = ()) -> list[Source]:
    """Some sources and all that they depend on, parents first, leaving out `known` ones.

    Each source comes as soon after its parents as it can, which keeps a chain's state small.
    """
    done: dict[Source, None] = {}
    pending = [(s, False) for s in sorted(sources, key=lambda source: source.depth)[::-1]]
    while pending:
        source, is_ready = pending.pop()
        if is_ready:
            done[source] = None
        elif source not in done and source not in known:
            pending.append((source, True))
            parents = sorted(source.parents, key=lambda parent: parent.depth)
            pending.extend((parent, False) for parent in parents)
    return list(done)


def source_of(names: Sequence[str], law: JointLaw, twin: Source | None = None) -> Source:
    """The draw from a law under some names, checked as far as its constants allow.

    `twin` is another draw from the same law, which has been checked.
    """
    law_digest = twin.law_digest if twin else digest(law)
    key = digest(*names, law_digest)
    if (source := _LIVE.get(key)) is None:
        source = Source(tuple(names), law, law_digest, key)
        if twin:
            source.open_requirements = twin.open_requirements
        else:
            _check(source)
        with _LIVE_LOCK:
            source = _LIVE.setdefault(key, source)
    return source


def _check(source: Source) -> None:
    for parameter in source.law.parameters:
        if not parameter.is_Rational and not is_random(parameter) and not is_real(parameter):
            raise ModelError(f"{source.name}: the parameter {brief(parameter)} must be real.")
    answers = [part for part in behaviour(source.law) if isinstance(part, sp.Basic)]
    for variable in variables_in(*answers):
        if variable not in source.inputs:
            raise ModelError(f"{source.name}: its law uses {variable}. Make that a parameter.")
    for requirement in source.law.requirements():
        condition = sp.sympify(requirement.condition)
        if source.parents and is_random(condition):
            source.open_requirements.append(requirement)
        elif evaluate(condition) is False:
            raise invalid(source, requirement)


def invalid(source: Source, requirement: Requirement, when: str = "") -> ModelError:
    """The error for a law whose parameters break a requirement."""
    condition = requirement.condition
    is_short = isinstance(condition, sp.Basic) and 0 < len(condition.args) <= 2
    got = f", but got {brief(condition.args[0])}" if is_short else ""
    return ModelError(
        f"The law of {source.name} is invalid: {requirement.wording}{got}{when}. "
        "Correct its parameters."
    )


def read_name(name: Any) -> str:
    """A variable's name: any text that is not empty."""
    if not isinstance(name, str) or not name.strip():
        raise ModelError(f'A variable needs a name first, as in Die("X", 6); got {name!r}.')
    return name


def read_names(names: Any) -> tuple[str, ...]:
    """Distinct names, from "X Y" or a list."""
    is_listed = isinstance(names, list | tuple) and names
    listed = names if is_listed else read_name(names).replace(",", " ").split()
    found = tuple(map(read_name, listed))
    if not found or len(set(found)) < len(found):
        raise ModelError(f"The names {names!r} are not distinct. Give each variable its own.")
    return found


def declare(name: str, law: JointLaw) -> RandomVariable:
    """The variable of a law that has one component."""
    return RandomVariable(name, source_of([read_name(name)], law))


def declare_several(names: Sequence[str], law: JointLaw) -> Any:
    """The variables of a joint law: a tuple, or one variable for one name."""
    source = source_of(names, law)
    variables = tuple(RandomVariable(name, source, place) for place, name in enumerate(names))
    return variables if len(variables) > 1 else variables[0]
