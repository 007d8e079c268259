"""Draw the README's two pictures: python docs/make_images.py. It needs pdflatex and pdftoppm."""

import subprocess
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageOps

from exactest import Binomial, Die, compare, llse

IMAGES = Path(__file__).with_name("images")
MARGIN = 24
# The page number lies below this share of a page.
TEXT_HEIGHT = 0.85


def trimmed(page):
    text = page.convert("L").crop((0, 0, page.width, int(page.height * TEXT_HEIGHT)))
    return ImageOps.expand(text.crop(ImageOps.invert(text).getbbox()), MARGIN, fill=255)


def draw_derivation(derivation):
    """The pages side by side."""
    with tempfile.TemporaryDirectory() as folder:
        derivation.save(Path(folder, "sheet.pdf"))
        subprocess.run(
            ["pdftoppm", "-r", "100", "-png", "sheet.pdf", "page"], cwd=folder, check=True
        )
        pages = [trimmed(Image.open(path)) for path in sorted(Path(folder).glob("page*.png"))]
    size = sum(page.width for page in pages), max(page.height for page in pages)
    sheet, left = Image.new("L", size, 255), 0
    for page in pages:
        sheet.paste(page, (left, 0))
        left += page.width
    sheet.quantize(16).save(IMAGES / "derivation.png", optimize=True)


def draw_comparison(comparison):
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    comparison.plot(figure.subplots())
    figure.savefig(IMAGES / "comparison.png", dpi=100)


if __name__ == "__main__":
    X = Die("X", 6)
    Y = Binomial("Y", 2**X, "1/2")
    IMAGES.mkdir(exist_ok=True)
    draw_derivation(llse(Y, given=X).derivation())
    draw_comparison(compare(Y, given=X))
