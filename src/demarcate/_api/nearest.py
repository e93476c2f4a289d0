"""The verb `nearest`."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._api.nearest_blocks import solve_in_blocks, solve_whole
from demarcate._api.nearest_result import Nearest
from demarcate._api.wishes.changes import categories_in_limits, held_columns, read_moves
from demarcate._api.wishes.contradictions import require_consistent
from demarcate._api.wishes.costs import read_costs
from demarcate._api.wishes.domains import choose_domain
from demarcate._api.wishes.groups import fold_groups, state_groups
from demarcate._api.wishes.options import Wishes
from demarcate._api.workers import Workers
from demarcate._domain.domain import Domain
from demarcate._domain.evidence import ENOUGH_ROWS
from demarcate._engines.nearest.confident import finder_for
from demarcate._engines.nearest.rounding import Rounding
from demarcate._engines.nearest.routes import RouteFinder
from demarcate._errors import InputError, LimitError
from demarcate._forms.categories import further_categories
from demarcate._forms.confidence import confident
from demarcate._importers.functions import Output
from demarcate._progress import progress
from demarcate._tables.blocks import BlockedValues
from demarcate._tables.table import Table
from demarcate._types import ClassNames, ColumnKey, Label, Rows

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
        **options: Any,
    ) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
            raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
        self.wishes = wishes = Wishes(**options)
        modelled = apply_model(model, rows, name="rows", one_or_many=True, **reading)
        self.modelled, reference = with_data(modelled, data, wishes)
        modelled, table = self.modelled, self.modelled.table
        values = None if reference is None else reference.values
        self.domain = domain = choose_domain(wishes, modelled.predictor, table, reference)
        state_groups(wishes, domain, [table] if reference is None else [table, reference])
        self.costs = read_costs(wishes, table.schema, values, domain)
        moves = read_moves(modelled, wishes, domain, self.costs, values)
        require_consistent(moves, table.schema)
        predictor, self.moves = fold_groups(modelled.predictor, moves, domain, held_columns(table.schema, wishes))
        bare = modelled.classifier.linear is not None and not modelled.classifier.features.steps
        if len(self.moves.numbers) > _MOST_MOVING and not bare:
            raise LimitError(
                f"nearest moves at most {_MOST_MOVING:,} number columns, except for a linear model with no pipeline. "
                "Hold the others with fixed=."
            )

        known = table if reference is None else reference
        examples = known.values[known.sample(_MOST_EXAMPLES)]
        codes, examples = modelled.judge(examples), predictor.schema.fold(examples)
        make_finder = partial(
            finder_for, predictor, data=examples, codes=codes, time_limit=time_limit, threshold=wishes.threshold
        )
        finder: Any = (
            make_finder(self.moves) if wishes.count == 1 else RouteFinder(make_finder, self.moves, wishes.count)
        )
        self.workers = Workers(finder, n_jobs)
        self.rounding = Rounding(
            confident(predictor, wishes.threshold),
            self.moves,
            examples,
            finder.keeps_to_grid,
            keep_all=wishes.count > 1,
        )

    def run(self, modelled: ModelledTable, quietly: bool = False) -> Nearest:
        values = self.rounding.as_stored.schema.fold(modelled.table.values)
        solve = solve_in_blocks if isinstance(values, BlockedValues) else solve_whole
        with progress("Finding nearest points") as report:
            answers, reason = solve(
                self.workers, values, self.wishes.count, lambda done: None if quietly else report(done / len(values))
            )
        return Nearest(modelled, self.rounding, answers, self.costs, self.domain, reason, self.wishes.threshold)


def with_data(modelled: ModelledTable, data: Rows | None, wishes: Wishes) -> tuple[ModelledTable, Table | None]:
    """The rows with every category that they may take, and the reference rows in the same codes, if there are any."""
    given = None if data is None else modelled.read(data, "data")
    modelled = modelled.with_more_categories(modelled.predictor.lineage.categories)
    if given is not None:
        given = given.with_categories(dict.fromkeys(np.flatnonzero(modelled.schema.categorical).tolist(), ()))
        modelled = modelled.with_more_categories(
            {p: own.categories or () for p, own in enumerate(given.schema.columns)}
        )
    modelled = modelled.with_more_categories(further_categories(modelled.predictor))
    modelled = modelled.with_more_categories(categories_in_limits(modelled, wishes))
    if given is not None:
        return modelled, Table(modelled.schema, given.recoded(modelled.schema))
    serves_as_data = len(modelled.table) >= ENOUGH_ROWS and (not wishes.free or isinstance(wishes.scale, str))
    return modelled, modelled.table if serves_as_data else None


def nearest(
    model: Any,
    rows: Rows,
    *,
    data: Rows | None = None,
    domain: Domain | Literal["free"] | None = None,
    norm: float | str | None = None,
    scale: Any = None,
    target: Label | None = None,
    threshold: float | None = None,
    count: int = 1,
    max_changes: int | None = None,
    fixed: Any = (),
    movable: Any = None,
    limits: Mapping[ColumnKey, Any] | tuple[Any, Any] | None = None,
    increase: Any = (),
    decrease: Any = (),
    whole: Any = (),
    step: Mapping[ColumnKey, Any] | None = None,
    one_hot: Sequence[Sequence[ColumnKey]] | None = None,
    rules: Sequence[str] | str = (),
    time_limit: float | None = None,
    n_jobs: int | None = None,
    output: Output | None = None,
    classes: ClassNames = None,
) -> Nearest:
    """Find the smallest possible change to each row that makes the model give it another class.

    Parameters
    ----------
    rows : one row or many; a missing value stays missing
    data : reference rows, for the domain, the scale, and searches to start from; by default `rows`, if 30 or more
    domain : what each column can be; by default read from `data`. "free" gives pure geometry
    norm : 1, 2 or "inf"; by default 1 for a data frame with `data`, else 2
    scale : the change that costs 1: "std", "mad", a number for all columns or for each, or a mapping for some;
        by default "std" for a data frame with `data`, else 1
    target : the class to reach; by default any other
    threshold : the probability that the class reached must have
    count : how many routes to find for each row; see `Nearest.alternatives`
    max_changes : how many columns may change
    fixed, movable : the columns that may not change, or the only ones that may
    limits : for some columns the (low, high) that they must end within, or the categories allowed; or one pair for all
    increase, decrease, whole : columns that may only rise, only fall, or must end whole
    step : for some columns, the amount that a change must be a multiple of
    one_hot : groups of 0/1 columns that encode one category each, in place of those that the domain has
    rules : linear comparisons that a point must meet, such as "distinct <= words"
    time_limit : seconds for each row; by default 10 for trees and linear models, and 1 for others
    n_jobs : workers, counted as in scikit-learn; here threads, or the back end that joblib is configured with

    Examples
    --------
    >>> import demarcate as dm
    >>> dm.nearest(dm.Hyperplane([1, 2], -10), [2, 1], norm=1, classes=["bad", "good"])
    Nearest points by L1 distance in the features' own units
    0: x₂ 1 → 4 turns bad into good (3, optimal)
    >>> dm.nearest(dm.Hyperplane([1, 2], -10), [2, 1], fixed=[1], limits={0: (0, 5)}).status
    array(['unreachable'], dtype=object)
    """
    options = {"domain": domain, "norm": norm, "scale": scale, "target": target, "threshold": threshold, "count": count}
    options |= {"max_changes": max_changes, "fixed": fixed, "movable": movable, "limits": limits, "increase": increase}
    options |= {"decrease": decrease, "whole": whole, "step": step, "one_hot": one_hot, "rules": rules}
    job = NearestJob(model, rows, data, time_limit, n_jobs, {"output": output, "classes": classes}, **options)
    return job.run(job.modelled)
