"""Exact estimation: random variables as SymPy expressions, and projections without rounding."""

from exactest.data.empirical import empirical
from exactest.data.fit import Fit
from exactest.data.regression import regress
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
from exactest.exact.functions import Provided
from exactest.explain.derivation import Derivation
from exactest.explain.verdict import Verdict
from exactest.hilbert.deriving import derive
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
from exactest.hilbert.samples import sample
from exactest.hilbert.space import HilbertSpace
from exactest.model.built import define, iid, iid_sum, largest, smallest
from exactest.model.continuous import Beta, Exponential, Gamma, Uniform
from exactest.model.conversion import from_sympy_stats
from exactest.model.countable import Geometric, Poisson
from exactest.model.density import from_density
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
from exactest.model.normal import Normal, multivariate_normal
from exactest.model.rows import OutcomeSpace

__all__ = [
    "Bernoulli",
    "Beta",
    "Binomial",
    "Comparison",
    "DataError",
    "Derivation",
    "DerivationError",
    "Die",
    "DiscreteUniform",
    "DivergenceError",
    "E",
    "Estimate",
    "ExactestError",
    "Exponential",
    "Finite",
    "Fit",
    "FormulaError",
    "Gamma",
    "Geometric",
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
    "Normal",
    "NullEventError",
    "OutcomeSpace",
    "P",
    "Poisson",
    "Provided",
    "QueryError",
    "UndecidableError",
    "UndefinedError",
    "UndeterminedError",
    "Uniform",
    "Verdict",
    "compare",
    "correlation",
    "covariance",
    "define",
    "derive",
    "empirical",
    "expectation",
    "from_density",
    "from_moments",
    "from_raw_moments",
    "from_sympy_stats",
    "iid",
    "iid_sum",
    "indicator",
    "joint",
    "largest",
    "llse",
    "map_estimate",
    "mmse",
    "multinomial",
    "multivariate_normal",
    "pmf",
    "probability",
    "qlse",
    "regress",
    "sample",
    "smallest",
    "variance",
]
