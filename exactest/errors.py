"""Every refusal is an `ExactestError`, with one subclass for each cause."""


class ExactestError(ValueError):
    """There is no exact answer to give. The message names the cause and the fix."""


class InexactNumberError(ExactestError):
    """A float or a string stands for no definite number."""


class ModelError(ExactestError):
    """A law is invalid, or one name has two meanings."""


class QueryError(ExactestError):
    """An argument is of the wrong kind, such as `X == 3` for an event."""


class NullEventError(ExactestError):
    """A condition or an observed value has probability zero."""


class UndefinedError(ExactestError):
    """A quantity has no real value: a pole, a complex number, or 0/0."""


class DivergenceError(UndefinedError):
    """An expectation is infinite, or converges only conditionally."""


class UndeterminedError(ExactestError):
    """The model does not fix the answer, as two moments do not fix a third."""


class NoClosedFormError(ExactestError):
    """The answer may exist, but no closed form was found."""


class UndecidableError(ExactestError):
    """The answer turns on a sign or an equality that could not be decided."""


class LimitError(ExactestError):
    """The job is past a stated limit on size."""


class DataError(ExactestError):
    """A file or a column cannot be read as exact data."""


class FormulaError(ExactestError):
    """A regression formula cannot be read."""


class DerivationError(ExactestError):
    """A derivation cannot be made, verified or saved."""
