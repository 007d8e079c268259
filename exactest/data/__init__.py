"""Files, formulas, exact moments of columns, and regression.

`regression`, `fit` and `empirical` are the public fronts. They and what they import at the top
stay free of NumPy and Polars, which load when data is first read.
"""
