"""A row of the table, or the row that a spot of the picture stands for, in full."""

import numpy as np

from demarcate._api.modelled import UNJUDGED, ModelledTable
from demarcate._api.results import DividedView
from demarcate._explore import widgets
from demarcate._explore.explorer.hover import named_scores, score_lines
from demarcate._explore.images import image_tag
from demarcate._scene.captions import stated
from demarcate._types import Array

_MOST_VALUES = 200


def read_row(modelled: ModelledTable, row: int) -> str:
    values = modelled.table.values[row]
    return (
        widgets.paragraph("\n".join(_decision(modelled, values)), "sum")
        + image_tag(modelled.table, values, "The row's image")
        + widgets.folded("Its values", widgets.paragraph("\n".join(_values(modelled, values)), "sum values"))
    )


def read_spot(result: DividedView, place: Array) -> str:
    modelled, values = result.modelled, result.section.view.lift(place[None])[0]
    image = image_tag(modelled.table, values, "The image at this spot")
    parts = _decision(modelled, values) + ([] if image else _values(modelled, values))
    words = widgets.paragraph(f"This spot: {' · '.join(parts)}", "sum values")
    return f'<div class="beside">{image}{words}</div>'


def _decision(modelled: ModelledTable, values: Array) -> list[str]:
    whole = modelled.in_turns(1)[0]  # a model that refuses gaps is excused only beside a row that it takes
    if (code := modelled.judge(np.vstack([values, whole]))[0]) == UNJUDGED:
        return ["The model gives no class to a row with these gaps"]
    names, scores = named_scores(modelled.predictor, values[None])
    return [f"Predicted {modelled.classifier.labels[code]}", *score_lines(names, scores[0])]


def _values(modelled: ModelledTable, values: Array) -> list[str]:
    columns, rest = modelled.schema.columns[:_MOST_VALUES], len(values) - _MOST_VALUES
    lines = [stated(column.name, column.decode(value)) for column, value in zip(columns, values, strict=False)]
    return [*lines, f"and {rest:,} more"] if rest > 0 else lines
