import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from exactest import DataError, regress

RANDOM = np.random.default_rng(5)
X, Y = RANDOM.normal(size=(60, 2)) * np.logspace(-9, 9, 60)[:, None], RANDOM.normal(size=60)
FRAME = pd.DataFrame({"y": Y, "x": X[:, 0], "g": sorted("cab" * 20)[::-1], "w": abs(X[:, 1])})


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, processes=False, **options) as local, Client(local):
        yield


@pytest.mark.parametrize("count", [1, 3, 11])
def test_any_partitioning_gives_the_identical_answer(count):
    frame = dd.from_pandas(FRAME, npartitions=count)
    fit, whole = (regress("y ~ x*g", data, "w") for data in (frame, FRAME))
    assert (fit.coefficients, fit.rss, fit.residuals) == (
        whole.coefficients,
        whole.rss,
        whole.residuals,
    )
    on_arrays = regress(da.from_array(Y, 7), da.from_array(X, (60 // count, 1)))
    assert on_arrays.coefficients == regress(Y, X).coefficients


def test_empty_partitions_add_nothing():
    frame = dd.from_pandas(FRAME, npartitions=6)
    fit = regress("y ~ x", frame[frame.g == "b"])
    assert fit.coefficients == regress("y ~ x", FRAME[FRAME.g == "b"]).coefficients


def test_a_partition_of_stray_text_is_refused():
    frame = pd.DataFrame({"y": [1, 2, 3, 4], "x": ["1", "2", "?", "?"]})
    with pytest.raises(DataError, match=r"'\?' in row 1 \(index 0 of partition 1\)"):
        regress("y ~ x", dd.from_pandas(frame, npartitions=2))
