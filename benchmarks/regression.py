"""Exact regression beside floating-point regression, from arrays and files to each statistic."""

import contextlib
import io
import json
import shutil
import tempfile
from fractions import Fraction
from multiprocessing.util import Finalize
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Workload
from exactest import E, cli, empirical, llse, mmse, regress


def arrays(rows, width, decimals=3, spread=1):
    """A response and predictors, rounded to some decimals or else at full precision."""
    random = np.random.default_rng(rows + width)
    X = spread * random.normal(size=(rows, width))
    y = X @ random.normal(size=width) + spread * random.normal(size=rows)
    return (y, X) if decimals is None else (y.round(decimals), X.round(decimals, out=X))


def columns(rows, width, decimals=3):
    y, X = arrays(rows, width, decimals)
    return {"y": y, **{f"x{place + 1}": column.copy() for place, column in enumerate(X.T)}}


def frame(rows, levels):
    import pandas as pd

    random = np.random.default_rng(levels)
    site = np.array([f"site{level:03}" for level in range(levels)])[
        random.integers(levels, size=rows)
    ]
    weights = random.integers(1, 50, size=rows) / 10
    return (pd.DataFrame({**columns(rows, 3), "site": site, "w": weights}),)


def csv_file(rows, width, decimals=3, repeats=1, **layout):
    folder = tempfile.mkdtemp()
    # A worker process ends without running atexit's functions.
    Finalize(None, shutil.rmtree, [folder], exitpriority=0)
    path, table = Path(folder) / "data.csv", pl.DataFrame(columns(rows, width, decimals))
    with path.open("wb") as file:
        for repeat in range(repeats):
            table.write_csv(file, include_header=not repeat, **layout)
    return (path,)


def values(mapping):
    return [float(value) for value in mapping.values()]


def close(ours, theirs):
    return np.allclose(np.array(ours, dtype=float), theirs, rtol=1e-6, atol=1e-9)


def close_in_any_order(ours, theirs):
    return close(sorted(ours), sorted(theirs))


def exact(*arguments, **options):
    return values(regress(*arguments, **options).coefficients)


def lstsq(y, X):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]


def scikit_learn(y, X):
    from sklearn.linear_model import LinearRegression

    model = LinearRegression().fit(X, y)
    return [model.intercept_, *model.coef_]


def ols(y, X):
    import statsmodels.api as sm

    return sm.OLS(y, sm.add_constant(X)).fit()


def ols_on_file(path, **layout):
    import pandas as pd

    table = pd.read_csv(path, **layout)
    return ols(table["y"], table.drop(columns="y"))


def wls_on_formula(table):
    import statsmodels.formula.api as smf

    return smf.wls("y ~ x1*x2 + I(x3**2) + site", table, weights=table["w"]).fit().params


def command(path):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        cli.main(["regress", str(path), "y ~ .", "--format", "json", "--digits", "12"])
    return [term["standard_error"] for term in json.loads(output.getvalue())["terms"]]


def empirical_llse(data):
    y, *given = empirical(data, list(data))
    return values(llse(y, given=given).coefficients)


def conditional_mean(data):
    y, a, b = empirical(data, list(data))
    mean = E(y, given=a > b)
    return Fraction(mean.p, mean.q)


def conditional_mean_by_fractions(data):
    inside = data["y"][data["x1"] > data["x2"]].tolist()
    return sum(Fraction(repr(value)) for value in inside) / len(inside)


def grouped_means(data):
    return values(mmse(*empirical(data, "y x1")).table)


def grouped_means_pandas(data):
    import pandas as pd

    return pd.DataFrame(data).groupby("x1")["y"].mean()


def on_arrays(name, setup, ratio, peers=None):
    peers = peers or {"lstsq": lstsq, "scikit-learn": scikit_learn}
    return Workload(name, exact, peers, ratio=ratio, agree=close, setup=setup)


def on_file(name, setup, ratio, **layout):
    peers = {"pandas and statsmodels": lambda path: ols_on_file(path, **layout).params}
    return Workload(name, lambda path: exact("y ~ .", path), peers, ratio, agree=close, setup=setup)


def statistic(name, rows, width, ours, theirs, ratio=1):
    """From the arrays to one statistic, so that neither side gains by computing it early."""
    return Workload(
        f"{name}, {rows:,} x {width}",
        lambda y, X: ours(regress(y, X), X),
        {"statsmodels": lambda y, X: theirs(ols(y, X), X)},
        ratio=ratio,
        agree=close,
        setup=lambda: arrays(rows, width),
    )


def summarised(fit):
    return str(fit.summary()).count("\nx")


def intervals_of(fit, X):
    return fit.get_prediction(np.column_stack([np.ones(len(X)), X])).conf_int(obs=True)


STATSMODELS = {"statsmodels": lambda y, X: ols(y, X).params}
WORKLOADS = [
    on_arrays("regress, 1,000,000 x 20, 3 decimals", lambda: arrays(10**6, 20), 3),
    on_arrays("regress, 100,000 x 100, 3 decimals", lambda: arrays(10**5, 100), 2),
    on_arrays("regress, 1,000,000 x 20, 8 digits", lambda: arrays(10**6, 20, 2, 10**6), 1),
    on_arrays(
        "regress, 1,000,000 x 20, doubles", lambda: arrays(10**6, 20, None), 0.5, STATSMODELS
    ),
    on_arrays("regress, 50 x 3", lambda: arrays(50, 3), None, STATSMODELS),
    Workload(
        "regress, 300,000 rows, weights, products and 30 levels",
        lambda table: exact("y ~ x1*x2 + x3**2 + site", table, "w"),
        {"statsmodels": wls_on_formula},
        ratio=1,
        agree=close_in_any_order,
        setup=lambda: frame(300_000, 30),
    ),
    on_file("CSV, 1,000,000 x 10", lambda: csv_file(10**6, 10), 2),
    on_file("CSV, 500,000 x 10, doubles", lambda: csv_file(500_000, 10, None), None),
    on_file(
        "CSV, 500,000 x 10, decimal commas",
        lambda: csv_file(500_000, 10, separator=";", decimal_comma=True),
        1,
        sep=";",
        decimal=",",
    ),
    Workload(
        "CSV, 20,000,000 x 10",
        lambda path: regress("y ~ .", path).rows,
        setup=lambda: csv_file(200_000, 10, repeats=100),
        seconds=10,
    ),
    Workload(
        "exactest regress, 200,000 x 10",
        command,
        {"pandas and statsmodels": lambda path: ols_on_file(path).bse},
        ratio=1,
        agree=close,
        setup=lambda: csv_file(200_000, 10),
    ),
    statistic(
        "standard errors", 10**6, 20, lambda f, _: values(f.standard_errors), lambda f, _: f.bse
    ),
    statistic(
        "standard errors", 10**5, 100, lambda f, _: values(f.standard_errors), lambda f, _: f.bse
    ),
    statistic("covariance", 10**6, 20, lambda f, _: f.covariance, lambda f, _: f.cov_params()),
    statistic("p-values", 10**6, 20, lambda f, _: values(f.p_values()), lambda f, _: f.pvalues),
    statistic(
        "confidence intervals",
        10**6,
        20,
        lambda f, _: list(f.confidence_intervals().values()),
        lambda f, _: f.conf_int(),
    ),
    statistic("summary", 10**6, 20, lambda f, _: summarised(f), lambda f, _: summarised(f)),
    statistic("summary", 50, 3, lambda f, _: summarised(f), lambda f, _: summarised(f)),
    statistic(
        "residuals", 10**5, 5, lambda f, _: np.asarray(f.residuals), lambda f, _: f.resid, None
    ),
    statistic(
        "leverages",
        10**5,
        5,
        lambda f, _: np.asarray(f.leverages),
        lambda f, _: f.get_influence().hat_matrix_diag,
        None,
    ),
    statistic(
        "1,000 prediction intervals",
        10**5,
        5,
        lambda f, X: list(f.prediction_intervals(X[:1000])),
        lambda f, X: intervals_of(f, X[:1000]),
        None,
    ),
    Workload(
        "empirical, a mean given an event, 1,000,000 rows",
        conditional_mean,
        {"Fraction": conditional_mean_by_fractions},
        ratio=1,
        setup=lambda: (columns(10**6, 2),),
    ),
    Workload(
        "empirical and llse, 1,000,000 x 5",
        empirical_llse,
        {"statsmodels": lambda data: ols(data["y"], np.array(list(data.values())[1:]).T).params},
        ratio=1,
        agree=close,
        setup=lambda: (columns(10**6, 5),),
    ),
    Workload(
        "empirical and mmse, 1,000,000 rows",
        grouped_means,
        {"pandas groupby": grouped_means_pandas},
        agree=close,
        setup=lambda: (columns(10**6, 1, 2),),
    ),
]
