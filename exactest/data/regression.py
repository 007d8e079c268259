"""`regress`: exact least squares."""

from __future__ import annotations

from typing import Any, Unpack

from exactest.data.fit import Fit
from exactest.data.options import Keywords, read_options
from exactest.errors import QueryError


def regress(
    formula: Any, data: Any, weights: Any = None, *, intercept: bool = True, **how: Unpack[Keywords]
) -> Fit:
    """Fit `regress("y ~ x + z", data)`, or `regress(y, X)` on arrays, with no rounding.

    `data` is a mapping of columns, a pandas, Polars or Dask frame, or a CSV, Parquet or Excel
    file. `weights` are precisions: a column's name, or one number for each row.

    Keywords say how to read the data:
        missing: "error", or "drop" to leave out rows with a gap in a used column.
        floats: "decimal" takes a float as it prints, and "binary" as it is stored.
        decimal: the decimal mark, "." or ",", where the cells leave it open.
        date_format: the layout of dates in text, such as "%d/%m/%y".
        na_values: the cells that mark a gap, in place of NA, NaN, null and the like.
        encoding: that of a text file that is not in UTF-8, UTF-16 or cp1252.
        sheet: the name of a workbook's sheet.

    >>> regress("y ~ x + x**2", {"x": [0, 1, 2, 3, 4], "y": [0, 8, 17, 32, 58]}).coefficients
    {'Intercept': 1, 'x': 2, 'x**2': 3}
    >>> regress([0.1, 0.2, 0.4], [[1], [2], [3]], intercept=False).coefficients
    {'x1': 17/140}
    """
    from exactest.data.sample import Sample

    options = read_options(how)
    if not isinstance(formula, str):
        if isinstance(data, str):
            raise QueryError('The formula comes first, as in regress("y ~ x", data).')
        return Fit(Sample.of_arrays(formula, data, weights, bool(intercept), options))
    if not intercept:
        raise QueryError('A formula says itself that it has no intercept: write "y ~ 0 + x".')
    return Fit(Sample.of_formula(formula, data, weights, options))
