"""Running pdflatex and KaTeX on many outputs at once. In CI a missing tool is a failure."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

_KATEX = """
const katex = require(process.env.KATEX_MODULE);
const faults = [];
for (const source of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
  // A browser finds its own font for a letter that KaTeX has none for.
  const strict = (code) => /^(unknownSymbol|symbolNotInFont)$/.test(code) ? "ignore" : "error";
  try { katex.renderToString(source, {displayMode: true, strict}); }
  catch (error) { faults.push(error.message + " in " + source); }
}
console.log("\\n" + JSON.stringify(faults));
"""
# An escaped character, or mathematics between one or two dollar signs.
_MATHEMATICS = re.compile(r"\\.|\$\$((?:\\.|[^\\$])+)\$\$|\$((?:\\.|[^\\$])+)\$", re.DOTALL)


def _need(is_present, what):
    if not is_present and os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    if not is_present:
        pytest.skip(f"{what} is missing")


def need_tex():
    _need(shutil.which("pdflatex"), "pdflatex")


def _compiled(fragments, size="11pt"):
    """The document, and TeX's log of it."""
    need_tex()
    preamble = rf"\documentclass[{size}]{{article}}\usepackage{{amsmath,amssymb}}\begin{{document}}"
    source = "\n\\clearpage\n".join([preamble, *fragments, r"\end{document}"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "all.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=batchmode", "-draftmode", "all.tex"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
        return source, Path(folder, "all.log").read_text(errors="replace")


def glyphs(fragment):
    """The characters that TeX puts on the page. Its symbol font holds braces under letters."""
    _, log = _compiled([r"\showoutput " + fragment])
    found = re.findall(r"^\.+\\(O\w\w)/\S+ (.)$", log, re.MULTILINE)
    symbols = {"f": "{", "g": "}", "n": "\\"}
    return "".join(symbols.get(glyph, "?") if font == "OMS" else glyph for font, glyph in found)


def tex_faults(fragments, size="11pt"):
    """Errors, lines past the margin and missing glyphs, each with the source near it."""
    source, log = _compiled(fragments, size)
    lines, faults = source.split("\n"), []
    for fault in re.finditer(r"^(!|Overfull|Missing character).*", log, re.MULTILINE):
        place = re.search(r"(?:lines? |l\.)(\d+)", log[fault.start() :])
        near = lines[max(int(place[1]) - 4, 0) : int(place[1])] if place else []
        faults.append("\n".join([fault[0], *near]))
    return faults


def assert_compiles(fragments):
    assert fragments
    assert tex_faults(fragments) == []


def katex_faults(markdowns):
    _need(os.environ.get("KATEX_MODULE"), "KATEX_MODULE, the path of KaTeX,")
    found = (a or b for text in markdowns for a, b in _MATHEMATICS.findall(text))
    sources = list(dict.fromkeys(filter(None, found)))
    assert sources
    run = subprocess.run(
        ["node", "-e", _KATEX],
        input=json.dumps(sources),
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(run.stdout.splitlines()[-1])


def assert_katex_parses(markdowns):
    assert katex_faults(markdowns) == []
    for text in markdowns:
        assert "$" not in _MATHEMATICS.sub("", text)
