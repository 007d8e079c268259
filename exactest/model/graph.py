"""Whole-model operations on the dependency graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp

from exactest.errors import ModelError
from exactest.exact.reading import read_finite
from exactest.model.variable import RandomVariable, Source, ancestors, source_of, symbols_in

_KINDS = (
    "two symbols with different assumptions",
    "both a random variable and a plain symbol",
    "two different laws",
)


class Names:
    """The variables and parameters behind some expressions. A name has one meaning."""

    def __init__(self, exprs: Iterable[sp.Basic] = ()) -> None:
        self.symbols: dict[str, sp.Symbol] = {}
        self.sources: dict[Source, None] = {}
        self._draws: dict[tuple[str, ...], Source] = {}
        self._tables: dict[sp.Expr | None, Source] = {}
        self.add(exprs)

    @property
    def has_parameters(self) -> bool:
        """Whether there is a plain symbol."""
        return not all(isinstance(symbol, RandomVariable) for symbol in self.symbols.values())

    def add(self, exprs: Iterable[sp.Basic]) -> None:
        """Take in further expressions, refusing a name that has another meaning already."""
        written = symbols_in(exprs)
        roots = {s.source: None for s in written if isinstance(s, RandomVariable)}
        sources = ancestors(roots, self.sources)
        for group in (*(source.symbols for source in sources), written):
            for symbol in group:
                first = symbol if symbol.is_Dummy else self.symbols.setdefault(symbol.name, symbol)
                if first is not symbol and first != symbol:
                    count = sum(isinstance(each, RandomVariable) for each in (first, symbol))
                    raise _clash(symbol.name, _KINDS[count])
        for source in sources:
            # X from one version of a joint law and Y from another would pass for independent.
            if source.law.is_data:
                self._add_table(source)
            elif self._draws.setdefault(source.names, source) is not source:
                raise _clash(source.name, _KINDS[2])
        self.sources.update(dict.fromkeys(sources))

    def _add_table(self, table: Source) -> None:
        if self._tables.setdefault(rows := table.law.outcome_count(()), table) is not table:
            raise ModelError(
                f"This query mixes two different tables of {rows} rows, which may be one table "
                "before and after an edit. If their rows match, name the columns in one call to "
                'empirical. For independent draws, use Finite("z", pmf(z)).'
            )


def _clash(name: str, kinds: str) -> ModelError:
    return ModelError(
        f"The name {name} stands for {kinds} in this query. Rename one; or, after changing "
        f"{name}, build again whatever was made from the old one."
    )


class Specialisation:
    """A model with values for some parameters. Its variables are new, under the old names."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr]) -> None:
        self.values = dict(values)
        self._sources: dict[Source, Source] = {}
        self._originals: dict[RandomVariable, RandomVariable] = {}

    def apply(self, expr: sp.Basic) -> Any:
        """An expression in the specialised model."""
        sources = (s.source for s in symbols_in([expr]) if isinstance(s, RandomVariable))
        for source in ancestors(sources, self._sources):
            law = source.law
            if source.symbols:
                law = law.mapped(lambda p: read_finite(self._replaced(p), "A parameter"))
            self._sources[source] = source_of(source.names, law) if source.symbols else source
        return self._replaced(expr)

    def undo_renaming(self, expr: Any) -> Any:
        """An expression of the specialised model, written in the variables that the user holds."""
        return expr.xreplace(self._originals)

    def _replaced(self, expr: sp.Basic) -> Any:
        rule = dict(self.values)
        for old in symbols_in([expr]):
            if isinstance(old, RandomVariable):
                rule[old] = RandomVariable(old.name, self._sources[old.source], old.component)
                self._originals[rule[old]] = old
        return expr.xreplace(rule)
