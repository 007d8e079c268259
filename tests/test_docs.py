"""The manual agrees with the code. Its examples run as doctests."""

import importlib
import re

import pytest

import exactest
from docs import generate

ROOT = generate.DOCS.parent
PAGES = [ROOT / "README.md", *sorted(generate.DOCS.glob("*.md"))]
LIMITS = (generate.DOCS / "limits.md").read_text("utf-8")
FIGURES = {name: figure for figure, name in re.findall(r"\| ([\d,]+) \| `([\w.]+)` \|", LIMITS)}


def test_generated_pages_are_current():
    stale = [
        path.name for path, text in generate.pages().items() if path.read_text("utf-8") != text
    ]
    assert not stale, "Run python docs/generate.py"


@pytest.mark.parametrize("constant", FIGURES)
def test_a_stated_limit_is_the_real_one(constant):
    module, _, name = constant.rpartition(".")
    value = getattr(importlib.import_module(f"exactest.{module}"), name)
    assert value == int(FIGURES[constant].replace(",", ""))


def test_every_limit_is_stated():
    constants = {
        ".".join([*path.relative_to(generate.PACKAGE).with_suffix("").parts, name])
        for path in generate.PACKAGE.rglob("*.py")
        for name in re.findall(r"(?m)^(MAX_\w+|[A-Z]\w*_SECONDS) =", path.read_text("utf-8"))
    }
    assert constants
    assert constants - FIGURES.keys() == set(), "Add a row to docs/limits.md"


def test_every_error_is_explained():
    errors = [name for name in exactest.__all__ if name.endswith("Error")]
    assert [name for name in errors if f"`{name}`" not in LIMITS] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
