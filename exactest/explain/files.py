"""Writing a file whole or not at all, and running pdflatex."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from exactest.errors import DerivationError

_TEX_SECONDS = 120


def read_path(path: Any) -> Path:
    """A file's path, from a string or a path object."""
    if not isinstance(path, str | os.PathLike):
        raise DerivationError(f'Give the path of a file, as in save("answer.pdf"); got {path!r}.')
    return Path(path).expanduser()


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that no reader or failure sees half of it."""
    try:
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DerivationError(
            f"Could not write {path}: {cause}. Check that its folder exists and can be written to."
        ) from error


def pdf_of(document: str) -> bytes:
    """A LaTeX document, compiled."""
    program = shutil.which("pdflatex")
    if program is None:
        raise DerivationError(
            "A PDF needs pdflatex, which was not found. Install TeX (on Debian, "
            "texlive-latex-recommended), or save as .tex or .md."
        )
    command = [program, "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "sheet.tex"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sheet.tex").write_text(document, encoding="utf-8")
        try:
            subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=_TEX_SECONDS,
            )
            return Path(folder, "sheet.pdf").read_bytes()
        except (OSError, subprocess.SubprocessError) as error:
            raise DerivationError(
                f"pdflatex failed: {_complaint(Path(folder, 'sheet.log')) or error} Check that TeX "
                "has amsmath and amssymb, or save as .tex and compile that."
            ) from error


def _complaint(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    return next((line.removeprefix("! ") for line in lines if line.startswith("!")), "")
