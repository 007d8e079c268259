"""NIST's Statistical Reference Datasets for linear least squares."""

import os
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from exactest import regress
from exactest.data.rounding import decimal, decimal_root

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "nist"
pytestmark = pytest.mark.skipif(
    not FOLDER.is_dir() and not os.environ.get("CI"),
    reason="NIST's files are not in ../shared/nist",
)


def polynomial(degree):
    return "y ~ " + " + ".join(f"x**{power}" for power in range(1, degree + 1))


MODELS = {
    "Norris": "y ~ x",
    "Pontius": polynomial(2),
    "NoInt1": "y ~ 0 + x",
    "NoInt2": "y ~ 0 + x",
    "Filip": polynomial(10),
    "Longley": "y ~ .",
    **{f"Wampler{number}": polynomial(5) for number in range(1, 6)},
}


def certified(path):
    head = "\n".join(path.read_text().splitlines()[30:60])
    pairs = re.findall(r"^\s*B\d+\s+(\S+)\s+(\S+)", head, re.MULTILINE)
    rest = [re.search(rf"{label} +([\d.]\S*)", head)[1] for label in ("Deviation", "R-Squared")]
    return [*(value for pair in pairs for value in pair), *rest]


def computed(fit):
    for name, value in fit.coefficients.items():
        yield from (decimal(value, 15), decimal_root(fit.standard_errors[name] ** 2, 15))
    yield from (decimal_root(fit.residual_sd**2, 15), decimal(fit.r_squared, 15))


def test_all_132_certified_values_match_at_15_digits():
    count = 0
    for name, formula in MODELS.items():
        path = FOLDER / f"{name}.dat"
        expected = list(map(Decimal, certified(path)))
        assert list(map(Decimal, computed(regress(formula, path)))) == expected, name
        count += len(expected)
    assert count == 132


def test_floating_point_gets_no_digit_of_a_coefficient_of_filip():
    y, x = np.loadtxt(FOLDER / "Filip.dat", skiprows=60).T
    theirs = np.linalg.lstsq(np.vander(x, 11, increasing=True), y)[0]
    assert min(regress(polynomial(10), {"y": y, "x": x}).correct_digits(theirs).values()) == 0
