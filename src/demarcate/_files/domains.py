"""The domain of a whole file, of which memory holds only a sample."""

import numpy as np

from demarcate._domain.domain import Domain
from demarcate._domain.one_hot import is_one_hot
from demarcate._files.survey import Survey
from demarcate._progress import progress


def domain_of_file(survey: Survey) -> Domain:
    """The file is read again only to see that one-hot groups hold in all of it."""
    domain = survey.domain(survey.rows(survey.spanning))
    for column in domain.values():
        column.categories = None  # as by default, any that the model knows
    if not (domain.one_hot or domain.one_hot_or_none):
        return domain
    with progress("Checking one-hot groups") as report:
        for batch in filter(len, survey.batches()):
            rows = survey.rows(batch)
            for groups in (domain.one_hot, domain.one_hot_or_none):
                groups[:] = [own for own in groups if is_one_hot(rows[own].to_numpy(float, na_value=np.nan)).all()]
            report(batch.index[-1] / survey.count)
    return domain
