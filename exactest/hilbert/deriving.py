"""`derive`: the worked solution for any query, estimator or method of a `HilbertSpace`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from exactest.errors import DerivationError, QueryError
from exactest.explain.derivation import Derivation
from exactest.hilbert import estimators
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.space import HilbertSpace


def derive(
    query: Any, *arguments: Any, short: bool = False, notation: str = "brackets", **options: Any
) -> Derivation:
    """The derivation of `query(*arguments, **options)`. See `Estimate.derivation` for the keywords.

    >>> from exactest import Die, E
    >>> print(derive(E, Die("X", 4)))
    Model. Let
        X ~ Die(4)
    <BLANKLINE>
    Solution. Averaging over the 4 equally likely values of X:
        E[X] = (1 + 2 + 3 + 4)/4 = 5/2
    """
    # The writers load on first use, so that a derivation costs nothing until one is asked for.
    from exactest.hilbert.worked import geometry
    from exactest.hilbert.worked import queries as worked_queries

    if isinstance(query, Estimate) and not arguments:
        return query.derivation(short=short, notation=notation, **options)
    space, name = getattr(query, "__self__", None), getattr(query, "__name__", "")
    is_method = isinstance(space, HilbertSpace | Estimate)
    if not is_method and not any(
        query is known for known in (*worked_queries.BODIES, *_ESTIMATORS)
    ):
        raise DerivationError(
            "derive takes a query, an estimator or a method of a HilbertSpace, and then its "
            "arguments, as in derive(covariance, X, Y) or derive(HilbertSpace().angle, X, Y)."
        )
    method = options.pop("method", None) if name != "whiten" else None
    named = _by_name(query, arguments, options)
    result = query(**named)
    if isinstance(result, Estimate):
        return result.derivation(method, short=short, notation=notation)
    if method is not None or (is_method and name not in geometry.BODIES):
        raise DerivationError(f"{name} has no such derivation. Only estimators take a method.")
    if isinstance(space, HilbertSpace):
        return geometry.derivation_of(space, name, named, result, short, notation)
    return worked_queries.derivation_of(query, named, result, short, notation)


_ESTIMATORS = (estimators.llse, estimators.qlse, estimators.mmse, estimators.map_estimate)


def _by_name(query: Callable[..., Any], arguments: Any, options: Any) -> dict[str, Any]:
    try:
        bound = inspect.signature(query).bind(*arguments, **options)
    except TypeError as error:
        raise QueryError(f"{query.__name__} cannot take these arguments: {error}.") from None
    bound.apply_defaults()
    # Each argument is read twice, which would empty a generator.
    return {key: list(v) if isinstance(v, Iterator) else v for key, v in bound.arguments.items()}
