"""Run notebooks and store their outputs: python notebooks/refresh.py [NOTEBOOK ...]

Two tags on cells matter. An `exercise` runs, but its output is not stored, as it gives hints away.
The output of a cell that `varies` with NumPy or with TeX is stored, but no test compares it.
"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parent
COURSE = sorted(FOLDER.glob("*.ipynb"))
SOLUTIONS = sorted(FOLDER.glob("solutions/*.ipynb"))
# Small pictures keep the files small.
_PICTURES = "--InlineBackend.rc={'figure.dpi': 80, 'figure.figsize': (6.4, 4.0)}"


def read(path):
    return nbformat.read(path, as_version=4)


def has_tag(cell, tag):
    return tag in cell.metadata.get("tags", ())


def executed(notebook, folder):
    """The notebook after a run in `folder`, by this Python and no kernel installed elsewhere."""
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook, kernel, extra_arguments=[_PICTURES], record_timing=False, coalesce_streams=True
    )
    with tempfile.TemporaryDirectory() as sockets:
        if os.name != "nt":  # Kernels that start together can race for a TCP port.
            kernel.transport, kernel.ip = "ipc", os.path.join(sockets, "kernel")
        return client.execute(cwd=str(folder), cleanup_kc=True)


def kept(cell):
    """The outputs that are worth storing. Warnings name files on the computer that ran it."""
    if has_tag(cell, "exercise"):
        return []
    return [output for output in cell.get("outputs", ()) if output.get("name") != "stderr"]


def refresh(path):
    with tempfile.TemporaryDirectory() as folder:
        notebook = executed(read(path), folder)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = kept(cell)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:] or COURSE + SOLUTIONS:
        print(os.path.relpath(name))
        refresh(name)
