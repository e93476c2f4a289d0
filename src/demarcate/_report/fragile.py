"""The chapter on the rows that are closest to another decision."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np

from demarcate._api.nearest import nearest
from demarcate._report.document import Block, Chapter, Listing, Words
from demarcate._report.reviewed import Reviewed
from demarcate._scene.captions import counted, first_few
from demarcate._types import Array

_SEARCHED, _SHOWN, _ROUTES = 20, 5, 3
_SECONDS_A_ROW = 0.5


@dataclass(frozen=True, eq=False)
class Fragile:
    """`cases` gives the position in X of each row that the chapter names by a letter."""

    chapter: Chapter
    cases: dict[str, int]
    basis: str


def fragile_rows(reviewed: Reviewed, fixed: list[Any], n_jobs: int) -> Fragile:
    """The `fixed` columns are never proposed as a change."""
    (searched, how), schema = _least_sure(reviewed), reviewed.modelled.schema
    options: dict[str, Any] = {
        "domain": reviewed.domain,
        "fixed": fixed,
        "count": _ROUTES,
        "time_limit": _SECONDS_A_ROW,
        "n_jobs": n_jobs,
    }
    if schema.row_shape is None:
        options |= {"norm": 1, "scale": None if schema.container != "array" else "std"}
    found = nearest(reviewed.modelled.classifier, reviewed.rows(searched), data=reviewed.rows(), **options)
    order = [row for row in np.argsort(found.distance, kind="stable")[:_SHOWN] if np.isfinite(found.distance[row])]
    lines, statuses = [], []
    for letter, row in zip(ascii_uppercase, order, strict=False):
        routes = found.alternatives(int(row))
        statuses += routes.status.tolist()
        ways = "\nor ".join(routes.describe(route, 4) for route in range(len(routes)))
        lines.append([letter, str(found.original[row]), ways])
    introduction = f"Of {how}, these need the smallest change to get another decision."
    if fixed:
        introduction += f" Left as they are: {first_few([schema.columns[p].name for p in schema.positions(fixed)])}."
    blocks: list[Block] = [Words(f"No change of decision was found for {how}.")]
    if lines:
        note = Words(f"The size of a change is its {found.measure}. The model confirms each change.", "quiet")
        blocks = [Words(introduction), Listing(["Case", "Decision", "What would change it"], lines), note]
    cases = {
        letter: int(reviewed.positions[searched[row]]) for letter, row in zip(ascii_uppercase, order, strict=False)
    }
    proved = (
        f"{statuses.count('optimal')} of {counted(len(statuses), 'route')} shown are proved the smallest of their kind"
    )
    return Fragile(Chapter("The closest calls", blocks), cases, f"Searched among {how}; {proved}")


def _least_sure(reviewed: Reviewed) -> tuple[Array, str]:
    """The rows to search from, and those in words."""
    modelled = reviewed.modelled
    judged, classifier = np.flatnonzero(modelled.sample_codes >= 0), modelled.classifier
    if len(judged) <= _SEARCHED:
        return judged, f"all {counted(len(judged), 'row')}"
    if not classifier.scorers:
        return judged[np.linspace(0, len(judged) - 1, _SEARCHED).astype(int)], f"{_SEARCHED} rows from across the table"
    kind, scorer = min(classifier.scorers.items())
    rows = modelled.predictor.schema.rows(modelled.table.values[judged])
    scores = np.asarray(classifier.ask(scorer, rows), dtype=float).reshape(len(judged), -1)
    if scores.shape[1] == 1:
        lead = np.abs(scores[:, 0] - (0.5 if kind == "probability" else 0.0))
    else:
        lead = np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0]
    return judged[np.argsort(lead, kind="stable")[:_SEARCHED]], f"the {_SEARCHED} rows that the model is least sure of"
