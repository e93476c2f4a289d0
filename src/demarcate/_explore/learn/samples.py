"""The playground's data."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn import datasets

from demarcate._errors import InputError, LimitError, listing
from demarcate._files.reading import TableFile
from demarcate._tables.labels import factorize
from demarcate._types import Array

REACH = 3.5
"""The playground shows the square from -REACH to REACH."""
CLASSES = ("A", "B", "C", "D")
MOST_UPLOAD_BYTES = 2_000_000
TABLE_ENDINGS = (".csv", ".tsv", ".txt")
TOO_LARGE = "That file is over the limit of 2 MB."
_MOST_ROWS, _MOST_CLASSES = 5000, 8
TITLES = {
    "blobs": "Blobs (synthetic)",
    "people": "Heights and weights (synthetic)",
    "and": "AND",
    "xor": "XOR",
    "moons": "Moons (synthetic)",
    "circles": "Circles (synthetic)",
    "spirals": "Spirals (synthetic)",
    "empty": "Empty: draw your own",
}


@dataclass(frozen=True, eq=False)
class Sample:
    X: Array
    codes: Array
    labels: tuple[str, ...] = CLASSES
    names: tuple[str, ...] = ("x₁", "x₂")
    rows: tuple[str, ...] = ()
    """What an uploaded file calls each row."""


def generated(kind: str, seed: int) -> Sample:
    random, corners = np.random.default_rng(seed), np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
    if kind in ("and", "xor"):
        return Sample(
            corners, np.array([0, 0, 0, 1] if kind == "and" else [0, 1, 1, 0]), ("false", "true", *CLASSES[2:])
        )
    if kind == "people":
        codes = np.arange(60) % 2
        people = np.array([[140.0, 35], [173, 74]])[codes] + random.normal(size=(60, 2)) @ [[7, 4], [0, 5]]
        return _standardised(Sample(people, codes, ("child", "adult", *CLASSES[2:]), ("height", "weight")))
    if kind == "blobs":
        codes, turn = np.arange(60) % 2, random.uniform(0, 2 * np.pi)
        return Sample(
            np.outer(2.6 * codes - 1.3, [np.cos(turn), np.sin(turn)]) + 0.5 * random.normal(size=(60, 2)), codes
        )
    if kind == "moons":
        X, codes = datasets.make_moons(120, noise=0.12, random_state=seed)
        return Sample(1.8 * (X - [0.5, 0.25]), codes)
    if kind == "circles":
        X, codes = datasets.make_circles(120, noise=0.08, factor=0.45, random_state=seed)
        return Sample(2.4 * X, codes)
    if kind == "spirals":
        codes, turns = np.arange(160) % 2, np.linspace(0.6, 6.5, 160)
        places = 0.45 * turns * np.exp(1j * (turns + np.pi * codes))
        return Sample(np.column_stack([places.real, places.imag]) + 0.07 * random.normal(size=(160, 2)), codes)
    return Sample(np.empty((0, 2)), np.empty(0, dtype=int))


def uploaded(name: str, content: bytes) -> Sample:
    """The first two number columns, with the classes in the last column that has few enough values."""
    if len(content) > MOST_UPLOAD_BYTES:
        raise LimitError(TOO_LARGE)
    if Path(name).suffix.lower() not in TABLE_ENDINGS:
        raise InputError(f"{name} is not a table. Upload a file that ends in {', '.join(TABLE_ENDINGS)}.")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "upload.csv").write_bytes(content)
        frame = TableFile(path).read()
    few = [column for column in frame if 2 <= frame[column].nunique() <= _MOST_CLASSES]
    words = [column for column in few if frame[column].dtype.kind != "f"]
    target = words[0] if words and few[-1] not in words else few[-1] if few else None
    numbers = [column for column in frame.select_dtypes("number") if column != target and frame[column].nunique() > 1][
        :2
    ]
    if target is None or len(numbers) < 2:
        raise InputError(
            f"The table needs two number columns and one of 2 to {_MOST_CLASSES} classes. It has {listing(frame)}."
        )
    frame = frame[[*numbers, target]].replace([np.inf, -np.inf], np.nan).dropna()
    if not 2 <= len(frame) <= _MOST_ROWS:
        raise LimitError(
            f"The playground takes 2 to {_MOST_ROWS:,} whole rows, not {len(frame):,}. Try demarcate explore."
        )
    labels, codes = factorize(frame[target].to_numpy())
    spelled = [f"{label:g}" if isinstance(label, float) else str(label) for label in labels]
    spare = [name for name in CLASSES if name not in spelled]
    classes = (*spelled, *spare)[: max(len(spelled), 4)]
    return _standardised(
        Sample(frame[numbers].to_numpy(float), codes, classes, tuple(numbers), (*map(str, frame.index),))
    )


def _standardised(sample: Sample) -> Sample:
    spread = np.where(sample.X.std(axis=0) > 0, sample.X.std(axis=0), 1)
    return Sample(
        (sample.X - sample.X.mean(axis=0)) / spread,
        sample.codes,
        sample.labels,
        tuple(f"{n} (standardised)" for n in sample.names),
        sample.rows,
    )
