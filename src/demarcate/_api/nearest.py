"""The verb `nearest`."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._api.nearest_result import Nearest
from demarcate._api.rules import categories_in_limits, describe_measure, describe_units, read_moves
from demarcate._api.workers import Workers
from demarcate._engines.nearest.answers import Answers
from demarcate._engines.nearest.finder import Finder
from demarcate._engines.nearest.rounding import Rounding
from demarcate._errors import InputError, LimitError
from demarcate._forms.categories import further_categories
from demarcate._importers.functions import Output
from demarcate._progress import progress
from demarcate._tables.table import Table
from demarcate._types import ColumnKey, Label, Rows

_MOST_EXAMPLES = 1000
_MOST_MOVING = 5000


class NearestJob:
    """A model and rules, prepared once for any number of batches with the columns and categories of `rows`."""

    def __init__(
        self,
        model: Any,
        rows: Rows,
        data: Rows | None,
        time_limit: float | None,
        n_jobs: int | None,
        reading: Mapping[str, Any],
        **rules: Any,
    ) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
            raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
        modelled = apply_model(model, rows, name="rows", one_or_many=True, **reading)
        extra = None if data is None else modelled.read(data, "data")
        modelled = modelled.with_more_categories(modelled.predictor.lineage.categories)
        if extra is not None:
            extra = extra.with_categories(dict.fromkeys(np.flatnonzero(modelled.schema.categorical).tolist(), ()))
            modelled = modelled.with_more_categories(
                {p: column.categories or () for p, column in enumerate(extra.schema.columns)}
            )
        modelled = modelled.with_more_categories(further_categories(modelled.predictor))
        modelled = modelled.with_more_categories(categories_in_limits(modelled, rules["limits"]))
        self.modelled, table = modelled, modelled.table
        values = None if extra is None else extra.recoded(table.schema)
        known = table if values is None else Table(table.schema, values)
        examples = known.values[known.sample(_MOST_EXAMPLES)]
        codes = modelled.judge(examples)
        self.moves, self.units = read_moves(modelled, values, **rules), describe_units(rules["scale"])
        if len(self.moves.numbers) > _MOST_MOVING:
            raise LimitError(f"nearest moves at most {_MOST_MOVING:,} number columns. Hold the others with fixed=.")
        self.measure = describe_measure(self.moves.norm, self.units)
        finder = Finder(modelled.predictor, self.moves, examples, codes, time_limit)
        self.workers, self.rounding = (
            Workers(finder, n_jobs),
            Rounding(modelled.predictor, self.moves, examples, finder.keeps_to_grid),
        )

    def run(self, modelled: ModelledTable, quietly: bool = False) -> Nearest:
        values = modelled.table.values
        answers = Answers.unfilled(*values.shape)
        with progress("Finding nearest points") as report:
            for done in self.workers.solve(values, answers):
                if not quietly:
                    report(done / len(values))
        reason = self.workers.finder.finish(values, answers)
        return Nearest(modelled, self.rounding, answers, self.units, reason)


def nearest(
    model: Any,
    rows: Rows,
    *,
    data: Rows | None = None,
    norm: float | str = 2,
    scale: Any = None,
    target: Label | None = None,
    fixed: Any = (),
    limits: Mapping[ColumnKey, Any] | None = None,
    increase: Any = (),
    decrease: Any = (),
    whole: Any = (),
    time_limit: float | None = None,
    n_jobs: int | None = None,
    output: Output | None = None,
    classes: Sequence[Label] | None = None,
) -> Nearest:
    """Find the smallest change to each row that makes the model give it another class.

    Parameters
    ----------
    rows : one row or many; a missing value stays missing
    data : reference rows, for `scale`, for categories, and for searches to start from
    norm : 1, 2 or "inf"
    scale : the change that costs 1: "std", "mad", a number for each column, or a mapping for some
    target : the class to reach; by default any other
    fixed, increase, decrease, whole : columns that may not change, only rise, only fall, or must end whole
    limits : for some columns the (low, high) that they must end within, or the categories allowed
    time_limit : seconds for each row; by default 10 for trees and linear models, and 1 for others
    n_jobs : workers, through joblib: threads, or the back end that joblib is configured with

    Examples
    --------
    >>> import demarcate as dm
    >>> dm.nearest(dm.Hyperplane([1, 2], -10), [2, 1], norm=1, classes=["bad", "good"])
    Nearest points by L1 distance in the features' own units
    0: x₂ 1 → 4 turns bad into good (3, optimal)
    >>> dm.nearest(dm.Hyperplane([1, 2], -10), [2, 1], fixed=[1], limits={0: (0, 5)}).status
    array(['unreachable'], dtype=object)
    """
    rules = {"norm": norm, "scale": scale, "target": target, "fixed": fixed, "limits": limits}
    rules |= {"increase": increase, "decrease": decrease, "whole": whole}
    job = NearestJob(model, rows, data, time_limit, n_jobs, {"output": output, "classes": classes}, **rules)
    return job.run(job.modelled)
