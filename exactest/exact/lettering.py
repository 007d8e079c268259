"""Users' text in LaTeX and Markdown, where it must stay text."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True))
_LETTERS = {name: "\\" + name for name in _GREEK.values()} | {"lamda": r"\lambda"}
_LETTERS |= {letter: "\\" + name for letter, name in _GREEK.items()}

# Signs are set as mathematics, where TeX, KaTeX and MathJax agree and no font package is needed.
_SIGNS = {sign: "\\" + sign for sign in "_%&#${}"} | {sign: sign for sign in "<>|[]"}
_SIGNS |= {"\\": r"\backslash", "^": r"\hat{\ }", "~": r"\sim", "`": r"\grave{\ }", "*": r"\ast"}
_SIGNS |= {'"': "''", "µ": r"\mu", "ς": r"\varsigma", "°": r"{}^\circ", "±": r"\pm", "×": r"\times"}
_SIGNS |= {"²": "{}^2", "³": "{}^3"} | {letter: _LETTERS[letter] for letter in _GREEK}

_INDEXED = re.compile(r"([^\W\d_]+)([0-9]*)((?:_[^\W_]+)*)")
# The accents and letters that TeX's default fonts have.
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_TEX_LETTERS = "ßæÆœŒøØłŁıÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÝàáâãäåçèéêëìíîïñòóôõöùúûüýÿ"
_MARKDOWN_SIGNS = re.compile(r"[\\`*_{}\[\]<>#|~$&@]|(?<=:)/|^[-+=]|(?<=^\d)[.)]")


@lru_cache(maxsize=4096)
def math_name(name: str) -> str:
    r"""A name as mathematics: a letter with its indices, or else the text that it is.

    >>> print(math_name("Y1"), math_name("sigma_x"), math_name("50% off"))
    Y_{1} \sigma_{x} {\text{50}{\%}\text{ off}}
    """
    match = _INDEXED.fullmatch(name)
    if match is None or (letter := _letter(match[1])) is None:
        return math_text(name)
    indices = [index for index in (match[2], *match[3].split("_")) if index]
    shown = (i if i.isascii() and i.isdigit() else _letter(i) or math_text(i) for i in indices)
    return f"{letter}_{{{','.join(shown)}}}" if indices else letter


def _letter(word: str) -> str | None:
    return word if len(word) == 1 and word.isascii() else _LETTERS.get(word)


def math_text(words: str) -> str:
    """Any text, for use inside mathematics."""
    runs = [run if is_sign else rf"\text{{{run}}}" for is_sign, run in _runs(words)]
    return runs[0] if len(runs) == 1 and runs[0].startswith(r"\text") else f"{{{''.join(runs)}}}"


def latex_text(words: str) -> str:
    r"""Any text, for a LaTeX paragraph.

    >>> print(latex_text("R&D"))
    R${\&}$D
    """
    return "".join(f"${run}$" if is_sign else run for is_sign, run in _runs(words))


def _runs(words: str) -> list[tuple[bool, str]]:
    found = []
    for is_sign, run in groupby(visible(words), _SIGNS.__contains__):
        joined = "".join(f"{{{_SIGNS[c]}}}" if is_sign else c for c in run)
        # TeX would join two hyphens into a dash.
        found.append((is_sign, re.sub("-(?=-)", "-{}", joined)))
    return found


def visible(words: str) -> str:
    """Text on one line, with a code in place of each character that does not print."""
    composed = unicodedata.normalize("NFC", words)
    return "".join(
        c if c.isprintable() and not unicodedata.combining(c) else " " if c.isspace() else _code(c)
        for c in composed
    )


def _code(character: str) -> str:
    return f"(U+{ord(character):04X})"


def for_pdflatex(source: str) -> str:
    """LaTeX with a code in place of each character that pdflatex has no glyph for."""
    return source if source.isascii() else "".join(map(_typeset, source))


def _typeset(character: str) -> str:
    if character.isascii() or character in _TEX_LETTERS:
        return character
    # LaTeX's UTF-8 table covers the accented letters of Latin Extended-A.
    is_accented = _ACCENTED.fullmatch(unicodedata.normalize("NFD", character))
    return character if is_accented and character < "\u0180" else _code(character)


def markdown_text(words: str) -> str:
    r"""Any text, for Markdown: no link, tag or emphasis can come of it.

    >>> print(markdown_text("<b>*x*"))
    \<b\>\*x\*
    """
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", visible(words))
