"""Set up and run exactest from a checkout, with nothing but Python.

python run.py demo             the running example
python run.py regress ...      the regression command
python run.py test [ARGS]      the tests and the examples in the docs
python run.py notebooks        the course, in Jupyter
python run.py lint             ruff, mypy and the import layers
python run.py bench [ARGS]     the benchmark table
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)

# For each job, the extras that it needs and its commands. Further arguments go to the last one.
JOBS = {
    "demo": ("", [["exactest", "demo"]]),
    "regress": ("", [["exactest", "regress"]]),
    "test": ("test", [["pytest", "-n", "auto"]]),
    "notebooks": ("notebooks", [["jupyter", "lab", "notebooks"]]),
    "lint": (
        "lint",
        [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    ),
    "bench": ("bench", [["python", "-m", "benchmarks.run"]]),
}


def install(extra):
    """Install the package with an extra, unless that was done for this pyproject.toml."""
    stamp = ENVIRONMENT / f"installed-{extra}"
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == version:
        return
    print(f"Installing exactest into {ENVIRONMENT}", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    package = f".[{extra}]" if extra else "."
    run(["python", "-m", "pip", "install", "--quiet", "--editable", package], ROOT)
    stamp.write_text(version)


def run(command, folder):
    program, *arguments = command
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
    environment = {**os.environ, "PATH": path}
    status = subprocess.call([PROGRAMS / program, *arguments], cwd=folder, env=environment)
    if status:
        sys.exit(status)


def main():
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("exactest needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    job, *arguments = sys.argv[1:] or [None]
    if job not in JOBS:
        sys.exit(__doc__)
    extra, (*first, last) = JOBS[job]
    install(extra)
    for command in (*first, last + arguments):
        run(command, Path.cwd() if job == "regress" else ROOT)


if __name__ == "__main__":
    main()
