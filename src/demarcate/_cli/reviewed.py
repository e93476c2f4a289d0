"""From the arguments of `check` and `report` to models, rows and the columns that are asked about."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from demarcate._cli.dataset import Dataset, choose_columns, dataset_for, dataset_from, describe_sample, marked
from demarcate._cli.models import fit_built_in
from demarcate._cli.output import Report
from demarcate._cli.preparing import load_unless_built_in
from demarcate._cli.source import Source
from demarcate._errors import InputError, listing
from demarcate._files.model_columns import ModelColumns
from demarcate._files.reading import require_within
from demarcate._files.survey import Survey

_DIRECTIONS = ("increase", "decrease")


class Reviewed:
    """A `model`, an `earlier` one or None, and every row of the table as `X`, whether or not `y` has its label.

    `also` names further columns to read, which the model need not take. If `sampled`, a long table gives a sample.
    """

    def __init__(
        self,
        source: Source,
        model: str,
        against: str | None,
        trust: bool,
        columns: list[str] | None,
        report: Report,
        also: Sequence[str] = (),
        sampled: bool = False,
    ) -> None:
        self._file = file = source.open(report)
        loaded = load_unless_built_in(model, trust)
        self.earlier = None if against is None else load_unless_built_in(against, trust)
        if file.target is None and (loaded is None or (against is not None and self.earlier is None)):
            raise InputError("A built-in model is fitted on the table, so name the column of classes with --target.")
        known = None if loaded is None else ModelColumns(loaded, file, columns)
        wanted = (choose_columns(file, columns) or file.names) if known is None else known.wanted
        unused = [name for name in dict.fromkeys(map(file.column, also)) if name not in wanted]
        read = None if known is None and not columns else [*wanted, *unused]
        survey = Survey.sampled(file, read, labelled_only=False) if sampled else Survey.whole(file, read)
        describe_sample(survey, "Using", report)
        self._table = table = survey.spanning
        data: Dataset | None = None
        if known is None:
            data = dataset_from(survey, [*map(file.column, columns or ())], report, unused)
            self.model, self._names = fit_built_in(model.lower(), data.X, data.y, report), list(data.X)
            self.X = marked(table[self._names], survey)
        else:
            if file.target is not None:
                data = dataset_for(known, survey, Report(as_json=True))  # unheard: no row is left out here
            self.model, self._names, self.X = loaded, known.names, marked(known.rows(table), survey)
        require_within(self.X)
        self.y = None if data is None else _with_gaps(data.y, table.index)
        self.classes = None if data is None else data.class_names(self.model)
        if data is not None and against is not None and self.earlier is None:
            self.earlier = fit_built_in(against.lower(), data.X, data.y, Report(as_json=True))

    def keys(self, typed: str) -> list[Any]:
        """What the model calls a column, or each of several with commas between them."""
        names = [self._file.column(name) for name in ([typed] if typed in self._file.names else typed.split(","))]
        if unused := [name for name in names if name not in self._names]:
            raise InputError(
                f"The model is not given {listing(unused)}, which therefore changes nothing by itself. It takes "
                f"{listing(self._names)}."
            )
        return [self.X.columns[self._names.index(name)] for name in names]

    def groups(self, names: list[str] | None) -> Any:
        """The `by` argument: the model's columns, or a label for each row if it is not given them all."""
        columns = [*map(self._file.column, names or ())]
        if set(columns) <= set(self._names):
            return [key for name in columns for key in self.keys(name)] or None
        cells = self._table[columns].astype(object).fillna("missing").to_numpy()
        return pd.Series([", ".join(map(str, row)) for row in cells], self._table.index, name=", ".join(columns))

    def trends(self, settings: list[str] | None, default_class: str | None) -> list[tuple[Any, str, Any]]:
        """The column, the class and the direction of each COLUMN[:DIRECTION][=CLASS]."""
        found = []
        for setting in settings or ():
            movement, equals, label = setting.partition("=")
            name, _, direction = movement.rpartition(":")
            if direction not in _DIRECTIONS:
                name, direction = movement, "increase"
            if not equals and default_class is None:
                raise InputError(
                    f"Say which class {name} must never lose, as in --monotone {movement}=CLASS or --to CLASS."
                )
            found += [(key, label if equals else str(default_class), direction) for key in self.keys(name)]
        return found


def _with_gaps(y: pd.Series, index: pd.Index) -> pd.Series:
    return y if len(y) == len(index) else y.astype(object).reindex(index)
