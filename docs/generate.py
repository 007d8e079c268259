"""Write the reference, and the map of source files, from the docstrings: python docs/generate.py"""

import ast
import inspect
import re
import textwrap
from itertools import groupby, pairwise
from pathlib import Path

import exactest
from exactest.data.summary import Summary
from exactest.hilbert.linear import Innovation
from exactest.hilbert.results import Basis, Distribution, Table

DOCS = Path(__file__).resolve().parent
PACKAGE = DOCS.parent / "exactest"
MARK = "<!-- The rest of this page is written by docs/generate.py, from the docstrings. -->\n"

# A name goes in the section with the longest prefix of its module.
SECTIONS = {
    "exactest.model": "Variables",
    "exactest.exact": "Queries",
    "exactest.hilbert.queries": "Queries",
    "exactest.hilbert.samples": "Queries",
    "exactest.hilbert": "Estimators",
    "exactest.hilbert.results": "Tables and sequences",
    "exactest.hilbert.deriving": "Derivations",
    "exactest.explain": "Derivations",
    "exactest.data": "Regression",
    "exactest.errors": "Errors",
}
# Results that users receive and never construct.
RETURNED = (Basis, Distribution, Innovation, Summary, Table)
# Members that other layers call, and users need not.
INTERNAL = {
    *("computed", "estimates", "formulas", "heading", "placeholders"),
    *("has_constant", "normal_equations", "solution", "conditionals"),
}


def pages():
    """Each generated page, and the text that it should have."""
    parts = {DOCS / "reference.md": reference(), DOCS / "contributing.md": source_map()}
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + part
        for path, part in parts.items()
    }


def reference():
    named = {name: getattr(exactest, name) for name in exactest.__all__}
    named |= {kind.__name__: kind for kind in RETURNED}
    sections = {title: [] for title in SECTIONS.values()}
    for name, item in sorted(named.items(), key=lambda pair: _order(*pair)):
        prefix = max(filter(item.__module__.startswith, SECTIONS), key=len)
        sections[SECTIONS[prefix]].append((name, item))
    index = [
        f"| {title} | " + ", ".join(f"[`{name}`](#{name.lower()})" for name, _ in items) + " |"
        for title, items in sections.items()
    ]
    blocks = ["\n".join(["| Section | Names |", "|---|---|", *index])]
    for title, items in sections.items():
        blocks += [f"## {title}", *(block for pair in items for block in _entry(*pair))]
    return "\n\n".join(blocks) + "\n"


def _order(name, item):
    return inspect.isclass(item), name.lower()


def _entry(name, item):
    yield f"### {name}"
    if name != item.__name__:
        yield f"The same as [`{item.__name__}`](#{item.__name__})."
        return
    if inspect.isfunction(item) or item in (exactest.HilbertSpace, exactest.OutcomeSpace):
        yield f"`{name}{_signature(item)}`"
    yield from _prose(item)
    if inspect.isclass(item):
        bases = [base.__name__ for base in item.__mro__[1:] if base.__name__ in exactest.__all__]
        if bases:
            yield f"A kind of [`{bases[0]}`](#{bases[0].lower()})."
        if rows := [f"| `{member}` | {_cell(words)} |" for member, words in _members(item)]:
            yield "\n".join(["| Member | Meaning |", "|---|---|", *rows])


def _signature(function):
    """Without annotations, `self`, or the catch-all that only explains a misplaced argument."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", "positional")
    ]
    return str(inspect.Signature(parameters)).replace("'", '"')


def _prose(item):
    words, prompt, example = inspect.getdoc(item).partition(">>>")
    yield _escaped(re.sub(r"(?m)^    (\w+):", r"- `\1`:", words.strip()))
    if prompt:
        # In its module an example needs no import of the name that it shows. Here it does.
        code = re.sub(r">>> from exactest import .*\n", "", prompt + example)
        used = set(re.findall(r"(?<![\w.])(\w+)\(", code)) | set(re.findall(r"\((\w+)[,)]", code))
        names = ", ".join(name for name in exactest.__all__ if name in used)
        yield f"```python\n>>> from exactest import {names}\n{code}\n\n```"


def _members(kind):
    """The documented members of a class, with those of its bases that have no entry."""
    for base in kind.__mro__:
        is_listed = base.__name__ in exactest.__all__ or base in RETURNED
        is_ours = base.__module__.startswith("exactest.") and base.__name__ != "JointLaw"
        if base is kind or (is_ours and not is_listed):
            yield from _own_members(base)
        else:
            return


def _own_members(kind):
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    for node, following in pairwise([*tree.body, None]):
        if isinstance(node, ast.FunctionDef):
            name, words = node.name, ast.get_docstring(node)
        elif isinstance(node, ast.AnnAssign) and isinstance(following, ast.Expr):
            name, words = node.target.id, following.value.value
        else:
            continue
        if words and name not in INTERNAL and (name == "__call__" or not name.startswith("_")):
            member = getattr(kind, name, None)
            call = _signature(member) if inspect.isfunction(member) else ""
            yield name + call, words.partition(">>>")[0]


def _escaped(words):
    """Outside backticks, a star is a product and not emphasis."""
    return re.sub(r"`[^`]*`|[*<]", lambda m: m[0] if m[0][0] == "`" else "\\" + m[0], words)


def _cell(words):
    return _escaped(" ".join(words.split())).replace("|", r"\|")


def source_map():
    blocks = []
    paths = sorted(PACKAGE.rglob("*.py"), key=lambda path: (path.parent, path.name))
    for folder, files in groupby(paths, key=lambda path: path.parent):
        rows = ["| File | Holds |", "|---|---|"]
        for path in files:
            summary = ast.get_docstring(ast.parse(path.read_text("utf-8"))).partition("\n\n")[0]
            rows.append(f"| `{path.name}` | {_cell(summary)} |")
        blocks += [f"### {folder.relative_to(PACKAGE.parent).as_posix()}/", "\n".join(rows)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8", newline="\n")
