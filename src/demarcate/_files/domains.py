"""The domain of a whole file, of which memory holds only a sample."""

from typing import Any

import numpy as np
import pandas as pd

from demarcate._domain.domain import Domain, domain_of
from demarcate._domain.one_hot import is_one_hot
from demarcate._files.survey import Survey
from demarcate._progress import progress
from demarcate._tables.reading import read_rows


def domain_of_file(survey: Survey) -> Domain:
    """Read the file again for the few rows that show more than the sample does."""
    telling = [survey.rows(survey.sample)]
    sampled = Domain.of(telling[0])
    groups = [*sampled.one_hot, *sampled.one_hot_or_none]
    with progress("Reading the domain") as report:
        for batch in filter(len, survey.batches()):
            rows = survey.rows(batch)
            telling.append(rows.iloc[_extremes(rows)])
            groups = [group for group in groups if is_one_hot(rows[group].to_numpy(float, na_value=np.nan)).all()]
            report(batch.index[-1] / survey.count)
    rows = pd.concat(telling)
    domain = domain_of(read_rows(rows[~rows.index.duplicated()]), survey.count)
    for own in (domain.one_hot, domain.one_hot_or_none):
        own[:] = [group for group in own if group in groups]
    for column in domain.values():
        column.categories = None  # as by default, any that the model knows
    return domain


def _extremes(rows: pd.DataFrame) -> list[Any]:
    """The positions of each column's least and greatest value, and of its first fraction."""
    ordered = rows.select_dtypes(["number", "datetime", "datetimetz", "timedelta"])
    if ordered.empty:
        return []
    values = read_rows(ordered).values
    low, high = np.where(np.isnan(values), np.inf, values), np.where(np.isnan(values), -np.inf, values)
    return sorted({*low.argmin(axis=0), *high.argmax(axis=0), *(values % 1 > 0).argmax(axis=0)})
