"""Course problems with verified answers.

A case has a `model` (Python), `expect` (query -> exact value) and `refuse` (query -> why it must
raise). `at` lists points of the support at which two forms of a random variable are compared.
"""

import tomllib
from pathlib import Path


def cases(name):
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))["case"]


def scope_of(case):
    """The names that a case's queries may use."""
    scope = {}
    exec("import itertools\nfrom sympy import *\nfrom exactest import *\n" + case["model"], scope)
    return scope
