"""A file is written whole, or left as it was."""

import os

import pytest

from exactest import Derivation, DerivationError, Die, E, derive
from tests.explain.typesetting import need_tex

WORKED = derive(E, Die("größe", 6))


@pytest.fixture
def old(tmp_path):
    def make(name):
        (tmp_path / name).write_text("the old sheet")
        return tmp_path / name

    return make


def assert_untouched(path):
    assert path.read_text() == "the old sheet"
    assert list(path.parent.iterdir()) == [path]


def test_the_suffix_picks_the_format(tmp_path):
    WORKED.save(tmp_path / "a.tex")
    WORKED.save(str(tmp_path / "a.MD"))
    assert (tmp_path / "a.tex").read_text("utf-8") == WORKED.latex(standalone=True)
    assert (tmp_path / "a.MD").read_text("utf-8") == WORKED.markdown()
    assert "documentclass" not in WORKED.latex()


def test_a_pdf_replaces_the_old_file_and_leaves_nothing_else(old):
    need_tex()
    path = old("a b.pdf")
    WORKED.save(path)
    assert path.read_bytes().startswith(b"%PDF")
    assert list(path.parent.iterdir()) == [path]


def test_without_tex_a_pdf_is_refused(old, monkeypatch):
    monkeypatch.setenv("PATH", "")
    path = old("a.pdf")
    with pytest.raises(DerivationError, match="Install TeX"):
        WORKED.save(path)
    assert_untouched(path)


def test_when_tex_fails_the_old_file_stays(old, monkeypatch):
    need_tex()
    monkeypatch.setattr(Derivation, "latex", lambda *_, **__: r"\nosuchcommand")
    path = old("a.pdf")
    with pytest.raises(DerivationError, match="Undefined control sequence"):
        WORKED.save(path)
    assert_untouched(path)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space left"), DerivationError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_when_writing_stops_halfway_the_old_file_stays(old, monkeypatch, fault, raised):
    def write_half(path, content):
        with open(path, "wb") as file:
            file.write(content[:10])
        raise fault

    path = old("a.md")
    monkeypatch.setattr(type(path), "write_bytes", write_half)
    with pytest.raises(raised):
        WORKED.save(path)
    assert_untouched(path)


@pytest.mark.skipif(os.name != "posix", reason="modes and links are those of Unix")
def test_a_link_and_a_mode_are_kept(old):
    path = old("a.md")
    path.chmod(0o640)
    link = path.with_name("link.md")
    link.symlink_to(path)
    WORKED.save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert path.read_text("utf-8") == WORKED.markdown()


@pytest.mark.parametrize("name", ["a.docx", "a", "no/such/folder.tex", "nul\0.md"])
def test_a_bad_path_is_refused(tmp_path, name):
    with pytest.raises(DerivationError):
        WORKED.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
