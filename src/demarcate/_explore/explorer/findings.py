"""The questions of `flips`, `monotone` and `diff`, as the explorer asks and words them."""

from dataclasses import dataclass
from typing import Any

from demarcate._api.review.finding import Finding
from demarcate._api.review.verbs import diff, flips, monotone
from demarcate._errors import in_page
from demarcate._explore import widgets
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.settings import DIFF, FLIPS, RISE, Settings
from demarcate._tables.wording import format_exactly

_SECONDS = 5
_KINDS = {True: "good", False: "bad", None: "undecided"}


@dataclass(frozen=True, eq=False)
class Worded:
    finding: Finding
    markup: str


def find(exploration: Exploration, settings: Settings) -> Worded:
    """The model that is shown is the one asked about, with its threshold. In a comparison it is the old one."""
    question, names = settings.question, exploration.lineup.names
    assert question is not None
    model, rows = exploration.modelled(settings).classifier, exploration.rows(settings.model)
    options: dict[str, Any] = {"domain": exploration.domain, "time_limit": _SECONDS}
    if question.kind == DIFF:
        finding = diff(model, exploration.lineup.models[question.new].classifier, rows, **options)
        whose = f"The old model is {names[settings.model]}, and the new one {names[question.new]}."
        return Worded(finding, _markup(finding) + widgets.paragraph(whose, "quiet"))
    column = exploration.keys(settings.model)[question.column]
    if question.kind == FLIPS:
        finding = flips(model, rows, [column], **options)
    else:
        options["direction"] = "increase" if question.kind == RISE else "decrease"
        finding = monotone(model, rows, column, target=exploration.classes[question.target], **options)
    return Worded(finding, _markup(finding))


def _markup(finding: Finding) -> str:
    reason = finding.reason or ""
    verdict, *lines = finding.describe().replace(reason, in_page(reason)).split("\n")
    markup = widgets.paragraph(verdict, _KINDS[finding.holds])
    markup += "".join(widgets.paragraph(line.strip(), "sum" if line.startswith(" ") else "") for line in lines)
    if finding.witness is None:
        return markup
    values = [
        (column.name, " → ".join(dict.fromkeys(_written(column.decode(value)) for value in both)))
        for column, both in zip(finding.modelled.schema.columns, finding.witness_values.T, strict=True)
    ]
    return markup + widgets.folded("The witness in full", widgets.table(values))


def _written(value: object) -> str:
    return format_exactly(value) if value == value else "missing"
