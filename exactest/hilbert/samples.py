"""Drawing rows from a model."""

from __future__ import annotations

from typing import Any

from exactest.errors import LimitError, QueryError
from exactest.exact.printing import text
from exactest.hilbert.arguments import read_operand
from exactest.hilbert.context import Context
from exactest.model.graph import Names
from exactest.model.variable import RandomVariable

MAX_SAMPLE_CELLS = 200_000_000


def sample(variables: Any, n: int, seed: Any = None) -> dict[str, Any]:
    """`n` independent rows, as a NumPy column under each name. `regress` and `empirical` take it.

    Rational values are exact; continuous and irrational ones are floats.

    >>> from exactest import Die
    >>> rows = sample([Die("X", 6), Die("Y", 6)], 100, seed=1)
    >>> list(rows), len(rows["X"])
    (['X', 'Y'], 100)
    """
    entries = read_operand(variables).entries
    for role, number, least in (("n", n, 1), ("seed", 0 if seed is None else seed, 0)):
        if isinstance(number, bool) or not hasattr(number, "__index__") or number < least:
            raise QueryError(f"{role} must be a whole number of at least {least}; got {number!r}.")
    names = Names(entries)
    for name, symbol in names.symbols.items():
        if not isinstance(symbol, RandomVariable):
            raise QueryError(f"Nothing can be drawn while {name} is a symbol. Give it a value.")
    if n * max(len(names.sources), 1) > MAX_SAMPLE_CELLS:
        raise LimitError(f"A sample may draw up to {MAX_SAMPLE_CELLS:,} values. Lower n.")
    from exactest.engine.sampling import draws  # NumPy loads on first use.

    with Context().query(entries):
        columns = draws(entries, int(n), None if seed is None else int(seed))
    return dict(zip(map(text, entries), columns, strict=True))
