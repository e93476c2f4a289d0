"""The verbs `flips`, `monotone` and `diff`."""

from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from demarcate._api.modelled import apply_model
from demarcate._api.review.finding import Finding
from demarcate._api.review.segments import grouped_segments, read_groups, telling_segments
from demarcate._api.review.setting import Setting, apply_both
from demarcate._api.review.witnesses import confirmed, rounded
from demarcate._api.wishes.options import as_spelled
from demarcate._domain.domain import STILL, Domain
from demarcate._engines.nearest.clock import Clock
from demarcate._engines.nearest.finder import Finder
from demarcate._engines.review.questions import Kind, Question, Verdict, settle
from demarcate._engines.review.rows import Partners, find_partners
from demarcate._errors import InputError, listing, require_choice
from demarcate._forms.categories import unlisted
from demarcate._forms.moves import Moves
from demarcate._importers.conversion import Output
from demarcate._tables.blocks import at_once, block_slices
from demarcate._tables.containers import container_of
from demarcate._types import Array, ClassNames, ColumnKey, Label, Rows

_SECONDS = 10.0
_MOST_STARTS = 1000


def flips(
    model: Any,
    X: Rows,
    columns: Any,
    *,
    by: Any = None,
    domain: Domain | Literal["free"] | None = None,
    time_limit: float | None = None,
    output: Output | None = None,
    classes: ClassNames = None,
) -> Finding:
    """Ask whether a change of these columns alone can change a decision.

    Parameters
    ----------
    columns : one or several; any column of a one-hot group stands for the group
    by : columns of X, or a label for each row, to count the rows by; by default a few telling segments are found
    domain : what each column can be; by default read from X
    time_limit : seconds, 10 by default, for the whole domain, and as many for rows that need a search

    Examples
    --------
    >>> import demarcate as dm
    >>> dm.flips(dm.Hyperplane([1, 2], -10), [[0, 0], [2, 3], [9, 4]], 0).rows.tolist()
    [False, True, True]
    """
    setting = Setting.of([apply_model(model, X, output=output, classes=classes)], domain)
    keys, positions = _asked_about(setting, X, columns)
    names = [_name(setting, key) for key in keys]
    question = _question("flips", setting, time_limit, columns=positions)
    return _answer(f"Can {' or '.join(names)} alone change a decision?", keys, setting, question, X, by, domain)


def monotone(
    model: Any,
    X: Rows,
    column: ColumnKey,
    *,
    target: Label,
    direction: Literal["increase", "decrease"] = "increase",
    by: Any = None,
    domain: Domain | Literal["free"] | None = None,
    time_limit: float | None = None,
    output: Output | None = None,
    classes: ClassNames = None,
) -> Finding:
    """Ask whether moving one column in `direction` can ever lose the class `target`. The rest is as in `flips`."""
    require_choice("direction", direction, ("increase", "decrease"))
    setting = Setting.of([apply_model(model, X, output=output, classes=classes)], domain)
    keys, positions = _asked_about(setting, X, column)
    if len(keys) > 1:
        raise InputError(f"monotone takes one column, not {listing(keys)}. Ask about each in turn.")
    name = _name(setting, keys[0])
    if setting.moves.categorical[list(positions)].any():
        raise InputError(f"{name} is a category to this model, which has no order. Ask if it flips a class.")
    labels = setting.modelled.classifier.labels
    if (target := as_spelled(target, labels)) not in labels:
        raise InputError(f"The target {target!r} is not among the classes: {listing(labels)}.")
    sign, more = (1, "a rise") if direction == "increase" else (-1, "a fall")
    question = _question(
        "monotone", setting, time_limit, columns=positions, target=labels.index(target), direction=sign
    )
    return _answer(f"Can {more} in {name} lose the class {target}?", keys, setting, question, X, by, domain)


def diff(
    old: Any,
    new: Any,
    X: Rows,
    *,
    by: Any = None,
    domain: Domain | Literal["free"] | None = None,
    time_limit: float | None = None,
    output: Output | None = None,
    classes: ClassNames = None,
) -> Finding:
    """Ask whether two models with the same columns and classes ever decide differently. The rest is as in `flips`."""
    setting = Setting.of(apply_both(old, new, X, output, classes), domain)
    question = _question("diff", setting, time_limit)
    return _answer("Do the two models ever decide differently?", [], setting, question, X, by, domain)


def _asked_about(setting: Setting, X: Rows, columns: Any) -> tuple[list[ColumnKey], tuple[int, ...]]:
    """The columns' keys, and the folded positions of those that the model takes. It ignores a frame's others."""
    schema, given = setting.modelled.schema, list(np.atleast_1d(np.array(columns, dtype=object)))
    if columns is None or not given:
        raise InputError("Name at least one column to ask about.")
    present = [] if container_of(X) == "array" else list(getattr(X, "column_names", None) or X.columns)
    keys = [key if key in present else schema.keys[schema.position(key)] for key in given]
    positions = sorted({setting.folded_position(schema.position(key)) for key in keys if key in schema.keys})
    for position in positions:
        if setting.moves.fixed[position]:
            key = schema.keys[position]
            raise InputError(
                f"{key!r} cannot change, since in the domain it is: {setting.domain[key]}. Pass a domain that frees it."
            )
    return keys, tuple(positions)


def _name(setting: Setting, key: ColumnKey) -> str:
    schema = setting.modelled.schema
    return schema.columns[schema.position(key)].name if key in schema.keys else str(key)


def _question(kind: Kind, setting: Setting, time_limit: float | None, **details: Any) -> Question:
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
    whole = np.flatnonzero(~setting.gaps & (setting.codes >= 0).all(axis=0))
    rows = whole[:: len(whole) // at_once(setting.values, _MOST_STARTS) + 1]
    clock = Clock(float(time_limit or _SECONDS))
    return Question(
        kind, setting.predictors, setting.moves, setting.values[rows], setting.codes[:, rows], clock, **details
    )


def _answer(
    words: str, keys: list[ColumnKey], setting: Setting, question: Question, X: Rows, by: Any, domain: Any
) -> Finding:
    table = setting.modelled.table
    groups = None if by is None else read_groups(by, X, table)
    partners = _partners(setting, question)
    shown, row = partners.codes >= 0, None
    if shown.any():
        row, pair = _real_witness(setting, question, partners)
        verdict = Verdict(False, rounded(question, pair, first_is_real=True))
    else:
        verdict = _beyond_the_rows(replace(question, clock=question.clock.started()), isinstance(domain, Domain))
    described = [p for p, key in enumerate(table.schema.keys) if setting.domain[key].kind not in STILL]
    segments = telling_segments(table, described, shown) if groups is None else grouped_segments(groups, shown)
    return Finding(words, keys, setting, question, partners, verdict, row, segments)


def _only(question: Question) -> Moves:
    """The moves of the columns in question alone."""
    moves = question.moves
    held = moves.holding(np.delete(np.arange(len(moves.fixed)), list(question.columns)).tolist())
    return replace(held, direction=question.direction * 1.0 * ~held.fixed)


def _partners(setting: Setting, question: Question) -> Partners:
    first, second = setting.codes
    if question.kind == "diff":
        judged = (first >= 0) & (second >= 0)
        codes = np.where(judged & (first != second), second, -1)
        return Partners.unchanged(setting.values, np.empty(0, dtype=int), codes, judged & (first == second))
    own = np.where(first == question.target, first, -1) if question.kind == "monotone" else first
    partners = find_partners(question.predictors[0], _only(question), setting.values, own, question.clock.started())
    partners.cleared[(own < 0) & (first >= 0)] = True
    return partners


def _real_witness(setting: Setting, question: Question, partners: Partners) -> tuple[int, Array]:
    """A row without gaps if there is one, and of those the one with the least change. `nearest` shortens that."""
    rows, moves = np.flatnonzero(partners.codes >= 0), _only(question)
    parts = (rows[part] for part in block_slices((len(rows), len(moves.scale))))
    distance = np.concatenate([moves.distance(partners.points(part), setting.values[part]) for part in parts])
    row = int(rows[np.lexsort((distance, setting.gaps[rows]))[0]])
    pair = np.vstack([setting.values[row], partners.points(np.array([row]))])
    if len(moves.numbers):
        answers = Finder(question.predictors[0], moves, pair[:1], setting.codes[0, [row]], 0.2).solve(pair[:1])
        pair[1] = answers.points[0] if answers.codes[0] >= 0 else pair[1]
    return row, pair


def _beyond_the_rows(question: Question, categories_given: bool) -> Verdict:
    if question.kind != "diff" and not question.columns:  # the model does not take them at all
        return Verdict(True)
    if not len(question.values):
        return Verdict(None, reason="every row has a gap, so there is none to start from")
    verdict = settle(question)
    if verdict.witness is not None:
        if not confirmed(question, verdict.witness[None])[0]:
            return Verdict(None, reason="the model does not confirm the witness that its parameters suggest")
        return Verdict(False, rounded(question, verdict.witness, first_is_real=False))
    doubts = [why for each in question.predictors for p, why in unlisted(each).items() if not question.moves.fixed[p]]
    return Verdict(None, reason=doubts[0]) if verdict.holds and doubts and not categories_given else verdict
