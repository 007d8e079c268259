"""`empirical`: columns of data as random variables, under the uniform law on the rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import sympy as sp

from exactest.data.options import Keywords, read_options
from exactest.exact.values import Value, to_expr
from exactest.model.law import JointLaw, Outcome
from exactest.model.variable import RandomVariable, read_names, source_of


@dataclass(frozen=True, eq=False)
class EmpiricalLaw(JointLaw):
    """One row is drawn. Each variable's component is its `DataColumn`."""

    is_data = True

    count: int
    data_digest: str

    def joint_moment(self, powers: Mapping[Any, int]) -> sp.Expr:
        from exactest.data.moments import mean_of_product

        return to_expr(mean_of_product(powers))

    def means_by_value(
        self, outputs: Sequence[sp.Expr], factors: Sequence[tuple[sp.Expr, int]]
    ) -> Mapping[Any, Value] | None:
        from exactest.data.moments import means_by_value

        return means_by_value(outputs, factors)

    def outcome_count(self, components: Sequence[Any]) -> sp.Expr:
        return sp.Integer(self.count)

    def outcomes(self, components: Sequence[Any]) -> Iterable[Outcome]:
        from exactest.data.moments import distinct_rows

        return distinct_rows(components)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Rows", (sp.Integer(self.count),)


def empirical(data: Any, names: Any, **how: Unpack[Keywords]) -> Any:
    """Random variables for some columns: a tuple, or one variable for one name.

    Every row is equally likely, and calls on the same data share their rows. `data` and the
    keywords are those of `regress`. Give names with spaces in them as a list.

    >>> from exactest import llse
    >>> x, y = empirical({"x": [3, 2, 1, -1, 0], "y": [4, 2, 3, 1, 0]}, "x y")
    >>> llse(y, given=x).expr
    4*x/5 + 6/5
    """
    from exactest.data.identity import load_columns

    columns, count, data_digest = load_columns(data, read_names(names), read_options(how))
    source = source_of([f"row of {data_digest[:8]}"], EmpiricalLaw(count, data_digest))
    variables = tuple(RandomVariable(name, source, column) for name, column in columns.items())
    return variables if len(variables) > 1 else variables[0]
