"""Inputs at production size. They take a quarter of an hour to make, so they are kept in the temporary folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import make_classification

FOLDER = Path(tempfile.gettempdir()) / "demarcate-benchmark-inputs"
_BLOCK_ROWS = 250_000


def _kept(name: str, write: Callable[[Path], object]) -> Path:
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        write(unfinished := path.with_name(f"unfinished-{name}"))
        unfinished.rename(path)
    return path


def loans_file(megabytes: int = 1000) -> Path:
    """A CSV file with an id, eight numbers, three categories, some gaps, and a class `status` that is 1 in 5 late."""

    def write(path: Path) -> None:
        generator, done = np.random.default_rng(0), 0
        with path.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                options = pyarrow.csv.WriteOptions(include_header=not done, quoting_style="none")
                pyarrow.csv.write_csv(_loans(generator, done), file, options)
                done += _BLOCK_ROWS

    return _kept(f"loans-{megabytes}.csv", write)


def _loans(generator: np.random.Generator, first: int) -> pa.Table:
    count = _BLOCK_ROWS
    income, amount = generator.lognormal(10.5, 0.6, count), generator.lognormal(9, 0.8, count)
    age, years = generator.integers(18, 85, count), generator.poisson(6, count)
    rate, used = generator.uniform(2, 24, count), generator.beta(2, 3, count)
    accounts, score = generator.poisson(4, count), generator.normal(680, 60, count)
    home, purpose = generator.integers(0, 3, count), generator.integers(0, 6, count)
    risk = 1.5 * amount / income + rate / 10 + 2 * used - years / 6 - (score - 680) / 50 + home / 2 + (purpose == 3)
    columns = {
        "loan_id": first + np.arange(count),
        "income": pa.array(income.round(2), mask=generator.random(count) < 0.02),
        "amount": amount.round(),
        "age": age,
        "years_employed": years,
        "rate": rate.round(2),
        "credit_used": used.round(4),
        "accounts": accounts,
        "score": score.round(1),
        "home": np.array(["owned", "mortgaged", "rented"])[home],
        "purpose": np.array(["car", "education", "furniture", "business", "repairs", "holiday"])[purpose],
        "region": np.array([f"region {n}" for n in range(20)])[generator.integers(0, 20, count)],
        "status": np.where(risk + generator.logistic(0, 0.6, count) > 4, "late", "repaid"),
    }
    return pa.table(columns)


def full_forest_file() -> Path:
    """A pickle of 500 full trees and their 100,000×50 table, as `(model, X)`."""
    from sklearn.ensemble import RandomForestClassifier

    def write(path: Path) -> None:
        X, y = make_classification(100_000, 50, n_informative=20, flip_y=0.05, random_state=0)
        model = RandomForestClassifier(500, n_jobs=-1, random_state=0).fit(X, y)
        joblib.dump((model.set_params(n_jobs=None), X), path)

    return _kept("full-forest.joblib", write)


def long_booster_file() -> Path:
    """A pickle of LightGBM with 2,000 rounds of 255 leaves and its 40,000×20 table, as `(model, X)`."""
    from lightgbm import LGBMClassifier

    def write(path: Path) -> None:
        X, y = make_classification(40_000, 20, n_informative=12, flip_y=0.1, random_state=0)
        joblib.dump((LGBMClassifier(n_estimators=2000, num_leaves=255, n_jobs=1, verbose=-1).fit(X, y), X), path)

    return _kept("long-booster.joblib", write)
