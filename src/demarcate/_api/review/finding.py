"""What `flips`, `monotone` and `diff` return."""

from collections import Counter
from typing import Any

import numpy as np

from demarcate._api.review.segments import Segment
from demarcate._api.review.setting import Setting
from demarcate._api.wishes.groups import one_hot_groups
from demarcate._api.wording.changes import Changes
from demarcate._domain.domain import FREE
from demarcate._engines.review.questions import Question, Verdict
from demarcate._engines.review.rows import Partners
from demarcate._tables.blocks import block_slices
from demarcate._tables.wording import format_exactly
from demarcate._types import Array, ColumnKey, Label

_MOST_CHANGES, _MOST_VALUES = 6, 12


class Finding:
    """The answer to a question about a model, for the real rows and for the whole domain. `print` reads it out.

    Attributes
    ----------
    kind, question, columns : "flips", "monotone" or "diff", the question in words, and the columns that it is about
    rows : a mask of the rows of X that show it, each confirmed by the model
    gaps, undecided : masks of the rows with gaps, and of the others that were neither shown nor proved clear
    changes : for each (class before, class after), how many rows change so
    segments : where it is commonest, or the groups of `by`; each has `text`, `rows`, `shown` and `share`
    holds : True if proved that nothing in the domain shows it, False with a witness, or None if undecided
    reason : why it is undecided, or None
    witness : two rows that the model confirms, in the container of X, or None; for `diff` the same row twice
    witness_labels, witness_values : their classes, and their values as a matrix of floats
    witness_row : the position in X of the first, if it is a real row
    domain, modelled : what the columns could be, and the model together with the rows
    """

    def __init__(
        self,
        words: str,
        columns: list[ColumnKey],
        setting: Setting,
        question: Question,
        partners: Partners,
        verdict: Verdict,
        witness_row: int | None,
        segments: list[Segment],
    ) -> None:
        self.kind, self.question, self.columns, self.segments = question.kind, words, columns, segments
        self.modelled, self.domain = setting.modelled, setting.domain
        self._groups = one_hot_groups(self.modelled.schema, self.domain)
        self.holds, self.reason, self.witness_row = verdict.holds, verdict.reason, witness_row
        self.rows, self.gaps = partners.codes >= 0, setting.gaps
        self.undecided = ~(self.rows | self.gaps | partners.cleared) & (verdict.holds is not True)
        schema, labels_of = setting.predictors[0].schema, self.modelled.classifier.labels_of
        self._before, self._after = labels_of(setting.codes[0][self.rows]), labels_of(partners.codes[self.rows])
        self._partners, self._folding = partners, schema
        pairs = Counter(zip(self._before.tolist(), self._after.tolist(), strict=True))
        self.changes: dict[tuple[Label, Label], int] = dict(pairs.most_common())
        self.witness: Any = None
        self.witness_values: Any = None
        self.witness_labels: Any = None
        if verdict.witness is not None:
            codes = [each.codes(row[None])[0] for each, row in zip(question.predictors, verdict.witness, strict=True)]
            self.witness_values, self.witness_labels = (
                schema.unfold(verdict.witness),
                labels_of(np.array(codes)).tolist(),
            )
            self._nearest_row = setting.nearest_row(verdict.witness[0]) if witness_row is None else witness_row
            self.witness = self.modelled.schema.rows(self.witness_values.copy())

    def describe(self) -> str:
        """The question, the answer, the rows that show it, and the witness."""
        within = "" if self.domain.source == FREE else f" within {self.domain.source}"
        answers = {True: f"No: proved{within}.", False: "Yes.", None: f"Undecided{within}: {self.reason}."}
        shown, total = int(self.rows.sum()), len(self.rows)
        changes = [f"{count:,} from {old} to {new}" for (old, new), count in self.changes.items()]
        listed = ", ".join(changes[:_MOST_CHANGES] + ["and more"] * (len(changes) > _MOST_CHANGES))
        counted = f"It happens for {shown:,} of {total:,} rows: {listed}." if shown else "No real row shows it."
        lines = [f"{self.question} {answers[self.holds]}", counted, *(f"  {segment}" for segment in self.segments)]
        if undecided := int(self.undecided.sum()):
            lines.append(f"Rows that may show it too, since they were not proved clear: {undecided:,}.")
        if gaps := int(self.gaps.sum()):
            lines.append(
                f"Rows with gaps, which no proof covers: {gaps:,}. It was seen in {self.rows[self.gaps].sum():,}."
            )
        return "\n".join(lines if self.witness is None else [*lines, self.describe_witness()])

    def describe_witness(self) -> str:
        """The witness in a sentence, or an empty string if there is none."""
        if self.witness is None:
            return ""
        (before, after), (first, second) = self.witness_labels, self.witness_values
        table = self.modelled.table
        subject = f"row {table.row_names([self._nearest_row])[0]}"
        if len(other := np.flatnonzero((first != table.values[self._nearest_row]) & ~np.isnan(first))):
            columns = table.schema.columns
            values = [f"{columns[p].name} = {format_exactly(columns[p].decode(first[p]))}" for p in other]
            listed = ", ".join(values) if len(values) <= _MOST_VALUES else f"{len(values)} values as in witness"
            subject = f"a possible row (as {subject}, but with {listed})"
        if self.kind == "diff":
            return f"For {subject}, the old model gives {before} and the new one {after}."
        return f"For {subject}, {self._change(first, second)} turns {before} into {after}."

    def _change(self, first: Array, second: Array) -> str:
        changed = np.flatnonzero((first != second) & ~np.isnan(first)).tolist()
        cells = np.zeros(len(changed), dtype=int), np.array(changed, dtype=int)
        return Changes.of(self.modelled.schema, self._groups, first[None], second[None], *cells).in_words(1)[0]

    def to_frame(self) -> Any:
        """A pandas frame of the rows that show it, under their own index: their classes, and a change that does it."""
        import pandas as pd

        table, positions = self.modelled.table, np.flatnonzero(self.rows)
        columns: dict[str, Any] = {"before": self._before, "after": self._after}
        if self.kind != "diff":
            columns["change"] = []
            for part in block_slices((len(positions), len(table.schema))):
                partners = self._folding.unfold(self._partners.points(positions[part]))
                columns["change"] += map(self._change, table.values[positions[part]], partners)
        return pd.DataFrame(columns, index=positions if table.index is None else table.index[positions])

    def __repr__(self) -> str:
        return self.describe()
