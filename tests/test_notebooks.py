"""The notebooks run, their stored results are current, and their exercises can be solved."""

import os
import shutil

import nbformat
import pytest

from notebooks.refresh import COURSE, FOLDER, SOLUTIONS, executed, has_tag, kept, read

MAX_CELL_LINES = 10


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: p.relative_to(FOLDER).as_posix())


def results(cell):
    """What a cell shows, in every form but pictures."""
    if has_tag(cell, "varies"):
        return []
    forms = (output.get("data", output) for output in kept(cell))
    return [form for form in forms if "image/png" not in form]


def stale(stored, fresh):
    pairs = zip(stored.cells, fresh.cells, strict=True)
    return [old.source for old, new in pairs if results(old) != results(new)]


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if has_tag(cell, tag)]


def verdicts(notebook, tag):
    return {cell.outputs[-1].data["text/plain"].split(":")[0] for cell in tagged(notebook, tag)}


def with_solutions(path):
    """A lesson and then its solutions, with no names in common. One kernel is quicker than two."""
    notebook = read(path)
    reset = nbformat.v4.new_code_cell("%reset -f")
    notebook.cells += [reset, *read(FOLDER / "solutions" / path.name).cells]
    return notebook


@each(COURSE)
def test_results_are_current_and_only_the_solutions_are_correct(path, tmp_path):
    fresh = executed(with_solutions(path), tmp_path)
    assert stale(with_solutions(path), fresh) == [], "Run python notebooks/refresh.py"
    assert verdicts(fresh, "exercise") == {"Not correct"}
    assert verdicts(fresh, "solution") == {"Correct"}
    if "teachers" in path.name and (shutil.which("pdflatex") or os.environ.get("CI")):
        sheets = sorted(tmp_path.glob("handouts/*.pdf"))
        assert [sheet.read_bytes()[:5] for sheet in sheets] == [b"%PDF-"] * 3


@each(COURSE)
def test_a_solution_changes_only_the_guess(path):
    def problems(tag):
        sources = (cell.source.splitlines() for cell in tagged(with_solutions(path), tag))
        return [[line for line in lines if not line.startswith("guess = ")] for lines in sources]

    assert problems("exercise") == problems("solution")


@each(COURSE + SOLUTIONS)
def test_cells_are_short(path):
    sources = [cell.source for cell in read(path).cells if cell.cell_type == "code"]
    assert [source for source in sources if len(source.splitlines()) > MAX_CELL_LINES] == []


def test_a_changed_result_is_noticed_and_a_changed_picture_is_not():
    def notebook(value, picture):
        forms = ({"text/plain": value}, {"image/png": picture})
        outputs = [nbformat.v4.new_output("display_data", data) for data in forms]
        return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("E(X)", outputs=outputs)])

    assert stale(notebook("7/2", "AAAA"), notebook("7/2", "BBBB")) == []
    assert stale(notebook("7/2", "AAAA"), notebook("7/3", "AAAA")) == ["E(X)"]
