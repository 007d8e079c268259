"""Regression problems with verified answers, in the form of the casebook."""

import tomllib
from pathlib import Path

import pytest

from tests.casebook import test_casebook

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))["case"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    test_casebook.test_case(case)
