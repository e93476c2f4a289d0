"""The verb `report`."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from demarcate._api.jobs import worker_count
from demarcate._api.review.finding import Finding
from demarcate._errors import InputError
from demarcate._importers.functions import Output
from demarcate._progress import progress
from demarcate._report.boundary import boundary_chapters
from demarcate._report.document import Block, Chapter, Listing, Words, as_html
from demarcate._report.fragile import Fragile, fragile_rows
from demarcate._report.questions import Answer, ask, chapter_of, protected_groups
from demarcate._report.reviewed import Reviewed
from demarcate._scene.captions import counted, first_few
from demarcate._types import ClassNames, ColumnKey, Rows


class Report:
    """What `report` returns. A notebook shows it inline.

    Attributes
    ----------
    summary : the sentences that open it
    contents : what the file holds of the data, in words
    findings : for each question, in words, its Finding on the rows that were used
    rows : the positions in X of those rows
    cases : for each letter in "The closest calls", that row's position in X, which the file does not hold
    """

    def __init__(
        self,
        reviewed: Reviewed,
        answers: Sequence[Answer],
        fragile: Fragile,
        chapters: list[Chapter],
        basis: list[list[str]],
    ) -> None:
        facts = _facts(reviewed)
        self.summary = [*facts, *(f"{answer.question} {answer.verdict.text}" for answer in answers)]
        self.contents = _contents(reviewed, answers, fragile)
        self.findings: dict[str, Finding] = {answer.question: answer.finding for answer in answers}
        self.rows, self.cases = reviewed.positions, fragile.cases
        opening: list[Block] = [Words(" ".join(facts))]
        if answers:
            opening.append(Listing(["Question", "Answer"], [[answer.question, answer.verdict] for answer in answers]))
            opening.append(Words(_possible(reviewed), "quiet"))
        closing = [Listing(["Part", "What it rests on"], basis)]
        self._html = as_html(
            f"Review of a model: {reviewed.modelled.classifier.name}",
            [
                Chapter("Summary", opening),
                *chapters,
                Chapter("What was proved, searched or skipped", closing),
                Chapter("What this file contains", [Words(self.contents)]),
            ],
        )

    def to_html(self) -> str:
        """The whole page."""
        return self._html

    def save(self, path: str | Path) -> None:
        """Write one .html file that needs nothing else. For a PDF, print it from a browser."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"Cannot write {Path(path).name!r}: a report is an .html file, which a browser can print.")
        Path(path).write_text(self._html, encoding="utf-8")

    def __repr__(self) -> str:
        return "\n".join(self.summary)

    def _repr_html_(self) -> str:
        look = 'title="Review of a model" width="100%" height="800" style="border:0"'
        return f'<iframe sandbox {look} srcdoc="{html.escape(self._html)}"></iframe>'


def report(
    model: Any,
    X: Rows,
    y: Any = None,
    *,
    protected: Any = (),
    monotone: Mapping[ColumnKey, Any] | None = None,
    against: Any = None,
    time_limit: float | None = None,
    output: Output | None = None,
    classes: ClassNames = None,
    n_jobs: int | None = None,
) -> Report:
    """Review a model for someone who must sign it off. `save` writes the result as one file.

    Parameters
    ----------
    X, y : the rows, of which a fixed sample of 5,000 is used, and their true labels, for the accuracy
    protected : columns that should not change a decision alone; a list among them changes together
    monotone : for some columns, the class that raising it should never lose, or a (class, "decrease")
    against : an earlier model to compare with
    time_limit : seconds for each question
    n_jobs : workers for the most fragile rows, as in `nearest`
    """
    workers, reviewed = worker_count(n_jobs), Reviewed.of(model, X, y, output, classes)
    with progress("Reviewing the model") as advance:
        answers = ask(reviewed, protected, monotone, against, time_limit)
        advance(0.5)
        chapters, basis = boundary_chapters(reviewed)
        advance(0.7)
        chapters += [chapter_of(reviewed, answer) for answer in answers]
        advance(0.8)
        fragile = fragile_rows(reviewed, [column for group in protected_groups(protected) for column in group], workers)
    basis += [[answer.question, answer.grounds] for answer in answers]
    basis.append([fragile.chapter.title, fragile.basis])
    unasked = {
        "Protected features": not protected_groups(protected),
        "Features that should only help": not monotone,
        "Changes since an earlier model": against is None,
        "Accuracy": y is None,
    }
    basis += [[part, "Skipped: it was not asked for"] for part, skipped in unasked.items() if skipped]
    return Report(reviewed, answers, fragile, [*chapters, fragile.chapter], basis)


def _facts(reviewed: Reviewed) -> list[str]:
    modelled, truth = reviewed.modelled, reviewed.truth
    codes, used = modelled.sample_codes, len(modelled.table)
    labels, judged = [truth.shown_as(label) for label in modelled.classifier.labels], codes >= 0
    rows = counted(used, "row") if used == reviewed.total else f"a random {used:,} of {reviewed.total:,} rows"
    counts = np.bincount(codes[judged], minlength=len(labels))
    decisions = [f"{labels[code]} for {counts[code]:,}" for code in np.argsort(-counts, kind="stable")]
    facts = [
        f"The model takes {counted(len(modelled.schema), 'column')}, and was examined on {rows}.",
        f"Its decision is {first_few(decisions)}.",
    ]
    if not judged.all():
        facts.append(f"It refuses {counted(int((~judged).sum()), 'row')} with missing values.")
    if truth.codes is not None and (known := judged & (truth.codes >= 0)).any():
        right = sum(
            labels[own] == truth.labels[true] for own, true in zip(codes[known], truth.codes[known], strict=True)
        )
        facts.append(
            f"It is right on {right:,} of the {known.sum():,} with a known outcome ({right / known.sum():.1%}), "
            "which flatters it if it was trained on them."
        )
    return facts


def _possible(reviewed: Reviewed) -> str:
    which = "all" if reviewed.given == reviewed.total else f"a sample of {reviewed.given:,} of the"
    return (
        f"A possible case is any mix of values, none missing, within the ranges and categories of {which} "
        f"{counted(reviewed.total, 'row')}; that is the domain. Each question is about the named features alone, so "
        "it says nothing of others that stand in for them."
    )


def _contents(reviewed: Reviewed, answers: Sequence[Answer], fragile: Fragile) -> str:
    examples = sum(answer.finding.witness_values is not None for answer in answers)
    ids = [reviewed.modelled.schema.columns[position].name for position in reviewed.ids]
    return (
        f"Counts, ranges and typical values of the data; the values of {counted(examples, 'example')}, each a real row "
        f"or close to one; and for {counted(len(fragile.cases), 'close call')} the values that would change. Its "
        "pictures show no other rows, and it holds neither the model nor row numbers. "
        + (f"Left out as ids: {first_few(ids)}." if ids else "No column was recognised as an id.")
    )
