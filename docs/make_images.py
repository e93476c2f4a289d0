"""Remake the manual's pictures by running its own examples: python docs/make_images.py"""

import contextlib
import doctest
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from PIL import Image

DOCS = Path(__file__).resolve().parent


def run_examples(text: str) -> None:
    names: dict[str, Any] = {}
    for kind, code in re.findall(r"```(python|pycon)\n(.*?)```", text, re.DOTALL):
        exec(code if kind == "python" else doctest.script_from_examples(code), names)
        plt.close("all")


def remake() -> None:
    pages = [page.read_text("utf-8") for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for text in pages:
            run_examples(text)
        for made in Path().iterdir():
            if any(f"images/{made.name})" in text for text in pages):
                if made.suffix == ".png":
                    Image.open(made).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(made, optimize=True)
                shutil.copy(made, DOCS / "images")


if __name__ == "__main__":
    remake()
