"""Exact estimation: random variables as SymPy expressions, and projections without rounding."""

from exactest.errors import (
    DataError,
    DerivationError,
    DivergenceError,
    ExactestError,
    FormulaError,
    InexactNumberError,
    LimitError,
    ModelError,
    NoClosedFormError,
    NullEventError,
    QueryError,
    UndecidableError,
    UndefinedError,
    UndeterminedError,
)
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.estimators import Comparison, compare, llse, map_estimate, mmse, qlse
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.nonlinear import MapEstimate, MmseEstimate
from exactest.hilbert.queries import (
    E,
    P,
    correlation,
    covariance,
    expectation,
    pmf,
    probability,
    variance,
)
from exactest.hilbert.space import HilbertSpace
from exactest.model.built import define, iid, iid_sum, largest, smallest
from exactest.model.events import indicator
from exactest.model.finite import (
    Bernoulli,
    Binomial,
    Die,
    DiscreteUniform,
    Finite,
    Hypergeometric,
    joint,
)
from exactest.model.law import Law
from exactest.model.moments import from_moments, from_raw_moments
from exactest.model.multinomial import multinomial
from exactest.model.rows import OutcomeSpace

__all__ = [
    "Bernoulli",
    "Binomial",
    "Comparison",
    "DataError",
    "DerivationError",
    "Die",
    "DiscreteUniform",
    "DivergenceError",
    "E",
    "Estimate",
    "ExactestError",
    "Finite",
    "FormulaError",
    "HilbertSpace",
    "Hypergeometric",
    "InexactNumberError",
    "Law",
    "LimitError",
    "LinearEstimate",
    "MapEstimate",
    "MmseEstimate",
    "ModelError",
    "NoClosedFormError",
    "NullEventError",
    "OutcomeSpace",
    "P",
    "QueryError",
    "UndecidableError",
    "UndefinedError",
    "UndeterminedError",
    "compare",
    "correlation",
    "covariance",
    "define",
    "expectation",
    "from_moments",
    "from_raw_moments",
    "iid",
    "iid_sum",
    "indicator",
    "joint",
    "largest",
    "llse",
    "map_estimate",
    "mmse",
    "multinomial",
    "pmf",
    "probability",
    "qlse",
    "smallest",
    "variance",
]
