import pytest

from exactest import Binomial, Die


@pytest.fixture
def rolls():
    """The running example: a die shows X, and Y counts the heads in 2**X flips."""
    X = Die("X", 6)
    return X, Binomial("Y", 2**X, "1/2")
