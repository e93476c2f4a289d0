"""`nearest`, set up for the rows of a file."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from demarcate._api.nearest import NearestJob, nearest
from demarcate._files.domains import domain_of_file
from demarcate._files.survey import Survey

_LISTS_OF_COLUMNS = ("fixed", "increase", "decrease", "whole", "movable")
_MAPPINGS_OF_COLUMNS = ("scale", "limits", "step")


class FileJob:
    """`options` are those of `nearest`, with columns named as in the file. The `usual` job is that of the sample."""

    def __init__(self, model: Any, survey: Survey, options: Mapping[str, Any]) -> None:
        defaults = nearest.__kwdefaults__ or {}
        if unknown := options.keys() - defaults.keys():
            raise TypeError(f"nearest_file() got an unexpected keyword argument {min(unknown)!r}")
        given = _with_model_keys({**defaults, **options}, survey)
        given["fixed"] = [*(given["fixed"] or ()), *survey.keys(survey.long_integers)]
        rows, data = survey.rows(survey.sample), given.pop("data")
        if data is None and given["domain"] is None and survey.is_partial:
            given["domain"] = domain_of_file(survey)
        reading = {name: given.pop(name) for name in ("output", "classes")}
        self._job_for = partial(NearestJob, model, data=rows if data is None else data, reading=reading, **given)
        self.survey, self.usual = survey, self._job_for(rows=rows)

    def for_batch(self, batch: pd.DataFrame) -> NearestJob:
        """A column such as a postcode has more categories than a sample holds, so a batch may need a job of its own."""
        survey, strange = self.survey, np.zeros(len(batch), dtype=bool)
        if survey.is_partial:
            for (_, cells), column in zip(survey.rows(batch).items(), self.usual.modelled.schema.columns, strict=True):
                if column.categories is not None and not all(map(column.knows, cells.dropna().unique())):
                    strange |= ~cells.isin(column.categories).to_numpy(bool)
        if not strange.any():
            return self.usual
        return self._job_for(rows=survey.rows(pd.concat([survey.sample, batch[strange]])))


def _with_model_keys(options: dict[str, Any], survey: Survey) -> dict[str, Any]:
    keyed = {name: survey.keys(options[name]) for name in _LISTS_OF_COLUMNS if options[name] is not None}
    mappings = {name: options[name] for name in _MAPPINGS_OF_COLUMNS if isinstance(options[name], Mapping)}
    by_key = {name: dict(zip(map(survey.key, own), own.values(), strict=True)) for name, own in mappings.items()}
    groups = options["one_hot"]
    if groups and not isinstance(groups[0], str | int):
        keyed["one_hot"] = [*map(survey.keys, groups)]
    return options | keyed | by_key
