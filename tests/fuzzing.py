"""Damage model files at random, for the tests and the stress run."""

import io
import re
import zipfile

import numpy as np
from truth import blobs

import demarcate as dm

FILES = {
    "m.json": "xgboost booster",
    "m.ubj": "xgboost booster",
    "m.txt": ("lightgbm booster"),
    "m.onnx": "onnx even forest",
    "m.skops": "even forest",
}
_X, _Y = blobs(3, spread=4, rows=60)
_NUMBERS = [b"0", b"1", b"-1", b"-7", b"3", b"99", b"1000000", b"2147483647", b"1e99"]


def saved_model(file, folder):
    from test_files import save
    from zoo import MAKERS

    return save(MAKERS[FILES[file]](_X, _Y).model, folder / file)


def damage(content, ending, rng):
    if ending == ".skops":
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
            chosen = old.namelist()[rng.integers(len(old.namelist()))]
            for name in old.namelist():
                new.writestr(name, damage(old.read(name), name[-5:], rng) if name == chosen else old.read(name))
        return result.getvalue()
    if rng.random() < 0.1:
        return content[: rng.integers(len(content))]
    if ending in (".json", ".txt"):
        spots = list(re.finditer(rb"(?<![\w.-])-?\d+(?![\w.])", content))
        spot = spots[int(len(spots) * rng.random() ** rng.choice([1, 4]))]
        return content[: spot.start()] + _NUMBERS[rng.integers(len(_NUMBERS))] + content[spot.end() :]
    place = rng.integers(len(content))
    return content[:place] + bytes([rng.choice([0, 1, 2, 127, 255, rng.integers(256)])]) + content[place + 1 :]


def damaged_copies(path, seeds, before=lambda seed: None):
    """Load and use damaged copies of a file. Returns how many were refused; any other error is raised."""
    content, refused = path.read_bytes(), 0
    for seed in seeds:
        before(seed)
        copy = path.with_stem("damaged")
        copy.write_bytes(damage(content, path.suffix, np.random.default_rng(seed)))
        try:
            dm.regions(dm.load(copy), _X, tolerance=1 / 64)
        except dm.InputError:
            refused += 1
    return refused
