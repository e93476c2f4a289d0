"""A linear model's boundaries as equations in the user's own columns, whatever the view."""

import re
from typing import Any

import numpy as np

from demarcate._api.wording.conditions import held_text
from demarcate._errors import InputError, NotExact
from demarcate._forms.section import inputs_along
from demarcate._geometry.hyperplane import Hyperplane, needed_digits, weighted_sum
from demarcate._tables.columns import Column
from demarcate._tables.table import Table
from demarcate._tables.wording import format_exactly
from demarcate._types import Array, Label

_FEWEST_DIGITS = 6
_POINTS_CHECKED = 64
_ESCAPES = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "\n": " ",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)

_Term = tuple[int, int | None]
"""A column's position, and for an indicator the code of its category."""


class Equations(dict[tuple[Label, Label], str]):
    """For each pair of touching classes, an equation whose left side is positive where the second leads.

    Attributes
    ----------
    scope : the held values and the notation, as a sentence
    """

    scope = ""

    def __repr__(self) -> str:
        lines = [f"  {first} | {second}: {equation}" for (first, second), equation in self.items()]
        return "\n".join([self.scope, *lines]) if lines else "No boundary in view."


def equations_of(result: Any, latex: bool) -> Equations:
    classifier, columns = result.modelled.classifier, result.section.view.schema.columns
    if classifier.linear is None or not result.exact:
        raise InputError(
            f"Equations need linear scores: {result.reason or f'{classifier.name} has none. Try rules()'}."
        )
    try:
        terms, scores, points = _scores(result)
    except NotExact as reason:
        raise InputError(f"The boundary has no equation: {reason}.") from None
    names, found = [_name(columns[position], code, latex) for position, code in terms], Equations()
    for pair in result.boundaries:
        first, second = map(classifier.labels.index, pair)
        *weights, bias = scores[second] - scores[first]
        digits = max(
            needed_digits(Hyperplane(weights, bias), points, np.transpose([points.min(0), points.max(0)])),
            _FEWEST_DIGITS,
        )
        found[pair] = (_latex_sum if latex else weighted_sum)([*weights, bias], [*names, ""], digits) + " = 0"
    notes = [f"With {held}." if (held := held_text(result)) else ""]
    notes += ["[…] is 1 where it is true, and else 0."] * any(code is not None for _, code in terms)
    notes += ["days() counts from 1970 for a date."] * any(
        code is None and bool(columns[p].timing) for p, code in terms
    )
    found.scope = " ".join([*filter(None, notes), "The second class leads where the left side is positive:"])
    return found


def _scores(result: Any) -> tuple[list[_Term], Array, Array]:
    """The terms, each class's weights on them and its constant, and the terms' values at some rows and points."""
    section, form, modelled = result.section, result.modelled.classifier.linear, result.modelled
    predictor, view, random = section.predictor, section.view, np.random.default_rng(0)
    moving, categorical = np.asarray(view.flat.moving), view.schema.categorical
    drawn = view.lift(section.from_unit(random.random((_POINTS_CHECKED, view.dim))))
    if not len(drawn := drawn[np.isfinite(drawn[:, moving]).all(axis=1)]):
        raise NotExact("the view has gaps throughout")
    base, numbers = drawn[0].copy(), moving[~categorical[moving]]
    base[moving[categorical[moving]]] = 0
    reach = np.maximum(np.ptp(drawn[:, numbers], axis=0), np.abs(base[numbers])) + (
        np.ptp(drawn[:, numbers], axis=0) == 0
    )
    slopes = (
        inputs_along(predictor, base, np.eye(len(base))[numbers] * reach[:, None])[:, :-1] / reach
        if len(numbers)
        else np.empty((form.weights.shape[1], 0))
    )

    switches = [
        (p, code) for p in moving[categorical[moving]] for code in range(1, len(view.schema.columns[p].categories))
    ]
    switched = np.tile(base, (1 + len(switches), 1))
    for row, (position, code) in zip(switched[1:], switches, strict=True):
        row[position] = code
    at_base, *at_switches = form.scores_of(predictor.inputs(switched))
    on_numbers = form.weights @ slopes
    constant = at_base - on_numbers @ base[numbers]
    constant[np.abs(constant) < 1e-13 * (np.abs(on_numbers) @ np.abs(base[numbers]))] = 0
    scores = np.column_stack([on_numbers, *(own - at_base for own in at_switches), constant])
    terms: list[_Term] = [*((p, None) for p in numbers), *switches]

    def values_of(rows: Array) -> Array:
        return np.column_stack([rows[:, p] if code is None else rows[:, p] == code for p, code in terms]).astype(float)

    ones = np.c_[values_of(drawn), np.ones(len(drawn))]
    error = np.abs(ones @ scores.T - form.scores_of(predictor.inputs(drawn)))
    if (error > 1e-6 * (np.abs(ones) @ np.abs(scores).T)).any():
        raise NotExact("the columns do not each add their own part to the score")
    points = values_of(np.vstack([drawn, Table(modelled.schema, modelled.sample).recoded(view.schema)]))
    return terms, scores, points[np.isfinite(points).all(axis=1)]


def _name(column: Column, code: int | None, latex: bool) -> str:
    def words(text: str) -> str:
        return rf"\text{{{text.translate(_ESCAPES)}}}" if latex else text

    name = f"x_{{{column.key + 1}}}" if latex and isinstance(column.key, int) else words(column.name)
    if code is not None:
        return f"[{name} = {words(format_exactly(column.decode(code)))}]"
    return f"{words('days')}({name})" if column.timing else name


def _latex_sum(weights: list[float], names: list[str], digits: int) -> str:
    """The sum is written around placeholders, so that nothing within a name is rewritten."""
    text = weighted_sum(weights, [name and "@" for name in names], digits).replace("−", "-").replace("·", r"\,")
    used = (name for weight, name in zip(weights, names, strict=True) if weight and name)
    text = re.sub(r"e([+-]\d+)", lambda power: rf" \times 10^{{{int(power[1])}}}", text)
    return re.sub("@", lambda _: next(used), text)
