"""From a command's arguments to rows, labels and a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import demarcate as dm
from demarcate._api.modelled import SAMPLED, apply_model
from demarcate._cli.output import Report
from demarcate._domain.domain import Domain
from demarcate._errors import InputError, listing, require_choice
from demarcate._files.model_columns import ModelColumns
from demarcate._files.reading import TableFile, match_column, require_within
from demarcate._files.sampling import MOST_CLASSES
from demarcate._files.survey import Survey

_ENOUGH_TO_TELL = 30


@dataclass(frozen=True, eq=False)
class Dataset:
    """`ids` are the table's columns that `X` leaves out because they only tell rows apart."""

    X: pd.DataFrame
    y: pd.Series
    ids: Sequence[str] = ()

    def columns(self, names: Sequence[str] | None) -> list[str] | None:
        return [match_column(name, list(self.X)) for name in names] if names else None

    def class_names(self, model: Any) -> list[Any] | None:
        """The `classes` argument that names a model's numbered classes after the table's labels."""
        return apply_model(model, self.X).named_after(sorted(self.y.unique().tolist())).classifier.names

    def view(
        self,
        model: Any,
        features: Sequence[str] | None,
        at: Sequence[str] | None,
        bounds: Sequence[float] | None,
        plane: str | None,
    ) -> dict[str, Any]:
        """The library's view arguments from the command line's."""
        if plane is not None:
            require_choice("--plane", plane, ("pca", "fit", "map"))
        if bounds and len(bounds) % 2:
            raise InputError("--bounds takes a low and a high value for each feature.")
        held = {}
        for setting in at or ():
            name, equals, value = setting.partition("=")
            if not equals:
                raise InputError(f"--at takes COLUMN=VALUE, not {setting!r}.")
            column = match_column(name, list(self.X))
            held[column] = {str(known): known for known in self.X[column].unique()}.get(value, value)
        window = np.reshape(bounds, (-1, 2)).tolist() if bounds else None
        oblique = None if plane is None else self._plane(plane, model)
        return {"features": self.columns(features), "at": held or None, "bounds": window, "plane": oblique}

    def _plane(self, kind: str, model: Any) -> Any:
        if kind == "pca":
            return dm.Plane.pca(self.X)
        return (dm.Map if kind == "map" else dm.Plane).fit(model, self.X)


def choose_columns(file: TableFile, columns: Sequence[str] | None) -> list[str] | None:
    """The columns to read, with the target last, or None for all."""
    chosen = [file.column(name) for name in columns or ()]
    if file.target in chosen:
        raise InputError(f"{file.target} is the target, so it cannot be a feature too.")
    return [*dict.fromkeys(chosen), str(file.target)] if chosen else None


def dataset_from(survey: Survey, kept: Sequence[str], report: Report, unused: Sequence[str] = ()) -> Dataset:
    """For a built-in model. The columns `kept` stay even if they look like ids, and those `unused` never do."""
    target = str(survey.file.target)
    frame = labelled_rows(survey, report).drop(columns=list(unused))
    y = class_column(frame.pop(target))
    spanning = survey.spanning.dropna(subset=[target])[frame.columns]
    domain = {} if frame.empty else survey.domain(spanning) if survey.is_partial else Domain.of(frame)
    ids = [name for name, own in domain.items() if own.kind == "id" and name not in kept]
    if ids:
        report.say(f"Left out of the fit, as row ids: {listing(ids)}. To use one, list it in --columns.", ids=ids)
    if len(ids) == frame.shape[1]:
        raise InputError("The table has no column to use but the target.")
    require_within(spanning.drop(columns=ids))
    return Dataset(frame.drop(columns=ids), y, [*map(str, ids)])


def dataset_for(known: ModelColumns, survey: Survey, report: Report) -> Dataset:
    frame = labelled_rows(survey, report)
    return Dataset(known.rows(frame), known.labels(class_column(frame[survey.file.target])))


def labelled_rows(survey: Survey, report: Report) -> pd.DataFrame:
    target = survey.file.target
    missing = survey.sample[target].isna()
    if count := survey.unlabelled + int(missing.sum()):
        among = " of the sample" * bool(survey.is_partial and missing.any())
        report.say(f"Left out {count:,} rows{among} that have no {target}.", unlabelled=count)
    return survey.sample[~missing]


def describe_sample(survey: Survey, purpose: str, report: Report) -> None:
    if survey.is_partial:
        size, rows = len(survey.sample), "labelled rows" if survey.unlabelled else "rows"
        line = f"{purpose} a sample of {size:,} of the {survey.count:,} {rows}: random, but with every class."
        report.say(line, sample={"rows": size, "of": survey.count})


def marked(rows: pd.DataFrame, survey: Survey) -> pd.DataFrame:
    """The same frame, from which pictures and pages can tell if it is a sample, and of how many rows."""
    if survey.is_partial:
        rows.attrs[SAMPLED] = len(rows), survey.count
    return rows


def class_column(y: pd.Series) -> pd.Series:
    distinct = y.unique()
    if len(distinct) > MOST_CLASSES or (len(y) >= _ENOUGH_TO_TELL and 2 * len(distinct) > len(y)):
        raise InputError(
            f"{y.name} has {len(distinct):,} different values, too many for classes. Choose another --target."
        )
    # Whole numbers sort as numbers, provided that they would be written back as typed.
    plain = pd.Series(distinct).astype(str).str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    return y.astype("int64") if plain else y.astype(str) if y.dtype.kind == "f" else y
