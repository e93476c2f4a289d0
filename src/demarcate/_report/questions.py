"""The questions of a review, and a chapter for each answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._api.naming import named_alike
from demarcate._api.review.finding import Finding
from demarcate._api.review.verbs import diff, flips, monotone
from demarcate._api.wishes.groups import one_hot_groups
from demarcate._errors import InputError
from demarcate._report import pictures
from demarcate._report.document import Block, Chapter, Listing, Words
from demarcate._report.reviewed import Reviewed
from demarcate._scene.captions import counted, first_few
from demarcate._tables.wording import format_exactly
from demarcate._types import Array

_MOST_COLUMNS = 30


@dataclass(frozen=True, eq=False)
class Answer:
    """`old` is the earlier model, in a comparison."""

    question: str
    finding: Finding
    old: ModelledTable | None = None

    @property
    def verdict(self) -> Words:
        finding = self.finding
        if finding.holds is None:
            return Words("Undecided. No case was found, but none is ruled out.", "open")
        if finding.holds:
            return Words("No. Proved for every possible case.", "proved")
        if not finding.rows.any():
            return Words("Yes, for a possible case, although for none of the rows examined.", "found")
        return Words(f"Yes, for {finding.rows.sum():,} of {counted(len(finding.rows), 'row')}.", "found")

    @property
    def grounds(self) -> str:
        if self.finding.holds is None:
            return f"Searched, with no proof: {self.finding.reason}"
        return "Proved within the domain" if self.finding.holds else "Shown by an example that the model confirms"


def ask(reviewed: Reviewed, protected: Any, rising: Any, against: Any, time_limit: float | None) -> list[Answer]:
    model, schema, answers = reviewed.modelled.classifier, reviewed.modelled.schema, []
    options: dict[str, Any] = {"domain": reviewed.domain} | ({} if time_limit is None else {"time_limit": time_limit})
    for columns in protected_groups(protected):
        names = " and ".join(schema.columns[position].name for position in schema.positions(columns))
        answers.append(
            Answer(f"Can {names} alone change a decision?", flips(model, reviewed.rows(), columns, **options))
        )
    for column, target, direction in _directions(rising):
        finding = monotone(model, reviewed.rows(), column, target=target, direction=direction, **options)
        name, more = schema.columns[schema.position(column)].name, "higher" if direction == "increase" else "lower"
        answers.append(Answer(f"Can a {more} {name} ever lose the decision {target}?", finding))
    if against is not None:
        old, _ = named_alike([apply_model(against, reviewed.rows()), reviewed.modelled])
        finding = diff(old.classifier, model, reviewed.rows(), **options)
        answers.append(Answer("Does it decide any case differently from the earlier model?", finding, old))
    return answers


def protected_groups(protected: Any) -> list[list[Any]]:
    """Each entry is a column, or a list of columns that change together."""
    entries = [protected] if isinstance(protected, str | int) else protected
    return [[entry] if isinstance(entry, str | int | np.integer) else list(entry) for entry in entries]


def chapter_of(reviewed: Reviewed, answer: Answer) -> Chapter:
    finding, blocks = answer.finding, list[Block]([answer.verdict])
    if finding.changes:
        changes = [f"{count:,} from {old} to {new}" for (old, new), count in finding.changes.items()]
        blocks.append(Words(f"Decisions that change: {first_few(changes)}."))
    if finding.holds is None:
        blocks.append(Words(f"Why there is no proof: {finding.reason}."))
    if gaps := int(finding.gaps.sum()):
        blocks.append(Words(f"Missing values are in {counted(gaps, 'row')}, and no proof covers such rows."))
    if undecided := int(finding.undecided.sum()):
        blocks.append(Words(f"For {counted(undecided, 'row')} it was neither found nor ruled out."))
    if segments := [each for each in finding.segments if not reviewed.names_an_id(each.text)]:
        lines = [[each.text, f"{each.rows:,}", f"{each.shown:,} ({each.share:.0%})"] for each in segments]
        blocks.append(Listing(["Where it is most common", "Rows", "Affected"], lines))
    witness = finding.witness_values
    if witness is not None:
        blocks += _example(reviewed, answer, witness)
    if answer.old is not None:
        blocks.append(pictures.of_difference(reviewed, answer.old, None if witness is None else witness[0]))
    else:
        ends = _typical_ends(reviewed, finding) if witness is None else witness
        if not np.array_equal(ends[0], ends[1], equal_nan=True):
            blocks.append(pictures.of_change(reviewed, ends, is_witness=witness is not None))
    return Chapter(answer.question, blocks)


def _directions(given: Any) -> list[tuple[Any, Any, Any]]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(
            'monotone must map columns to a class, as in {"income": "good", "debt": ("good", "decrease")}.'
        )
    wishes = {
        column: own if isinstance(own, tuple | list) else (own, "increase") for column, own in (given or {}).items()
    }
    if bad := [own for own in wishes.values() if len(own) != 2]:
        raise InputError(f"In monotone, a column takes a class or a (class, direction), not {bad[0]!r}.")
    return [(column, target, direction) for column, (target, direction) in wishes.items()]


def _example(reviewed: Reviewed, answer: Answer, witness: Array) -> list[Block]:
    columns, (before, after) = reviewed.modelled.schema.columns, answer.finding.witness_labels

    def text(position: int, row: int) -> str:
        value = columns[position].decode(witness[row, position])
        return "missing" if value != value else format_exactly(value)

    changed = [position for position in reviewed.shown if text(position, 0) != text(position, 1)]
    same = [f"{columns[p].name} = {text(p, 0)}" for p in reviewed.shown if p not in changed]
    source = "A possible case, made up for this report" if answer.finding.witness_row is None else "A real row"
    head = ["Example", "Earlier model", "This model"] if answer.old else ["Example", "As it was", "As it is changed"]
    lines: list[Any] = [[columns[p].name, text(p, 0), text(p, 1)] for p in changed]
    blocks: list[Block] = [Listing(head, [*lines, ["Decision", str(before), str(after)]])]
    return [*blocks, Words(f"{source}, with {first_few(same, _MOST_COLUMNS)}." if same else f"{source}.", "quiet")]


def _typical_ends(reviewed: Reviewed, finding: Finding) -> Array:
    """A typical row with the first column in question at its least, and at its greatest."""
    table = reviewed.modelled.table
    ends, position = np.tile(table.typical(range(len(table.schema))), (2, 1)), table.schema.position(finding.columns[0])
    ends[:, position] = np.fmin.reduce(table.values[:, position]), np.fmax.reduce(table.values[:, position])
    for group in one_hot_groups(
        table.schema, reviewed.domain
    ):  # its commonest value, and the next if it is in question
        patterns, counts = np.unique(table.values[:, group.positions], axis=0, return_counts=True)
        ends[:, group.positions] = patterns[np.argsort(-counts)[: 2 if position in group.positions else 1]]
    return ends
