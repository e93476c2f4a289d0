"""The playground's own data."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np
from sklearn import datasets

from demarcate._types import Array

REACH = 3.5
"""The playground shows the square from -REACH to REACH."""
MOST_CLASSES = 8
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
    labels: tuple[str, ...] = ("A", "B")
    names: tuple[str, ...] = ("x₁", "x₂")
    rows: tuple[str, ...] = ()
    """What an uploaded file calls each row."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels, and then letters for the classes that only drawn points have."""
        spare = [letter for letter in ascii_uppercase[len(self.labels) :] if letter not in self.labels]
        return (*self.labels, *spare)[:MOST_CLASSES]


def generated(kind: str, seed: int) -> Sample:
    random, corners = np.random.default_rng(seed), np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
    if kind in ("and", "xor"):
        return Sample(corners, np.array([0, 0, 0, 1] if kind == "and" else [0, 1, 1, 0]), ("false", "true"))
    if kind == "people":
        codes = np.arange(60) % 2
        people = np.array([[140.0, 35], [173, 74]])[codes] + random.normal(size=(60, 2)) @ [[7, 4], [0, 5]]
        return standardised(Sample(people, codes, ("child", "adult"), ("height", "weight")))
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


def standardised(sample: Sample) -> Sample:
    X = sample.X / np.maximum(np.abs(sample.X).max(axis=0), np.finfo(float).tiny)  # so that no square overflows
    spread = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    return replace(sample, X=(X - X.mean(axis=0)) / spread, names=tuple(f"{n} (standardised)" for n in sample.names))
