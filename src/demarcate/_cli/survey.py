"""What `nearest` learns from a first pass over a table that may not fit in memory."""

from typing import Any

import pandas as pd

from demarcate._cli.dataset import choose_columns, dataset_from, require_finite
from demarcate._cli.model_columns import ModelColumns
from demarcate._cli.models import fit_built_in
from demarcate._cli.output import Report
from demarcate._files.reading import TableFile, match_column
from demarcate._files.streaming import survey


class Survey:
    """A sample of the table, and the model: the `loaded` one, or else the `built_in` one fitted on that sample.

    Attributes
    ----------
    columns, names : the table's columns that are read, and those that the model takes
    long_integers : those of `names` that floats would round
    naming : the arguments that name a model's numbered classes after the table's labels
    """

    def __init__(self, file: TableFile, built_in: str, loaded: Any, columns: list[str] | None, report: Report) -> None:
        self._known = known = None if loaded is None else ModelColumns(loaded, file, columns)
        self.columns = choose_columns(file, columns) if known is None else known.wanted
        self.sample, self.count = survey(file, self.columns)
        self.naming: dict[str, Any] = {}
        if known is None:
            data = dataset_from(self.sample, str(file.target), bool(columns), report)
            self.model, self.names = fit_built_in(built_in.lower(), data.X, data.y, report), list(data.X)
        else:
            self.model, self.names = loaded, known.names
            if file.target is not None:
                self.naming = known.dataset(self.sample, file.target, Report(True)).class_names(loaded)
        require_finite(self.sample[self.names])
        self.long_integers = [name for name in self.names if name in file.long_integers]

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows of the table as the model takes them."""
        # As integers these would be categories, of which the sample holds only some.
        measured = [name for name in self.long_integers if self._known is None or name not in self._known.categories]
        frame = frame.astype(dict.fromkeys(measured, float)) if measured else frame
        return frame[self.names] if self._known is None else self._known.rows(frame)

    def key(self, name: str) -> Any:
        """What the model calls a column that the user names."""
        return self.rows(self.sample.iloc[:1]).columns[self.names.index(match_column(name, self.names))]
