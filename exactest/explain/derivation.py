"""A worked solution: steps that can be printed, saved and checked."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import DerivationError, ExactestError
from exactest.explain import files
from exactest.explain.judge import Judge
from exactest.explain.steps import Equation, Step
from exactest.explain.styles import read_notation

_DOCUMENT = r"""\documentclass[11pt]{article}
\usepackage{amsmath,amssymb}
\addtolength{\topmargin}{-2cm}
\addtolength{\textheight}{3.5cm}
\begin{document}
%s
\end{document}
"""
# A ragged margin lets mathematics in a sentence move to the next line whole.
_FRAGMENT = r"""\begin{flushleft}
\allowdisplaybreaks
\setlength{\abovedisplayskip}{6pt plus 2pt}
\setlength{\belowdisplayskip}{8pt plus 2pt}
\setlength{\jot}{5pt}

%s
\end{flushleft}"""


class Derivation:
    """The steps from a model to an answer. It prints in a terminal and displays in Jupyter.

    >>> from exactest import Die, derive, variance
    >>> worked = derive(variance, Die("X", 4))
    >>> print(worked.steps[-1])
    A variance is the mean of the square less the square of the mean:
        var(X) = E[X**2] - E[X]**2 = 15/2 - (5/2)**2 = 5/4
    >>> worked.verify()
    True
    """

    steps: tuple[Step, ...]
    """Each has its `reason` and its `mathematics`, and `latex()` and `markdown()` of its own."""

    def __init__(
        self,
        steps: Iterable[Step],
        notation: str = "brackets",
        event: Boolean = sp.true,
        conditions: Sequence[Boolean] = (),
    ) -> None:
        self.notation, self.event, self.conditions = (
            read_notation(notation),
            event,
            tuple(conditions),
        )
        self.steps = tuple(replace(step, notation=notation) for step in steps)

    def latex(self, standalone: bool = False) -> str:
        """A fragment that needs only amsmath and amssymb; or, if `standalone`, a document."""
        fragment = _FRAGMENT % "\n".join(_paragraph(step) for step in self.steps).strip()
        return _DOCUMENT % fragment if standalone else fragment

    def markdown(self) -> str:
        """Markdown, with mathematics between dollar signs."""
        return "\n\n".join(step.markdown() for step in self.steps) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .tex, .md or .pdf file. If that fails, a file that was there is left whole."""
        target = files.read_path(path)
        suffix = target.suffix.lower()
        if suffix not in (".tex", ".md", ".pdf"):
            raise DerivationError(f"Cannot save as {target.name}. End it in .tex, .md or .pdf.")
        source = self.markdown() if suffix == ".md" else self.latex(standalone=True)
        files.write_whole(target, files.pdf_of(source) if suffix == ".pdf" else source.encode())

    def verify(self) -> bool:
        """True, once both sides of every equality have been evaluated and agree; else it raises."""
        judge = Judge(self.event, self.conditions)
        for number, step in enumerate(self.steps, 1):
            for equation in step.equations():
                _check(judge, equation, number)
        return True

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def __repr__(self) -> str:
        return "\n".join(("\n" if s.heading else "") + repr(s) for s in self.steps).strip()


def _paragraph(step: Step) -> str:
    """A blank line after a display would add an empty line to the page."""
    return ("\n" if step.heading else "") + step.latex() + ("" if step.mathematics else "\n")


def _check(judge: Judge, equation: Equation, number: int) -> None:
    for left, right in pairwise(equation.sides):
        try:
            is_right = judge.agree(left.value(judge), right.value(judge))
        except ExactestError as error:
            raise DerivationError(
                f"Step {number} could not be checked, at {left} = {right}. {error}"
            ) from error
        if not is_right:
            raise DerivationError(f"Step {number} is wrong: {left} does not equal {right}.")
