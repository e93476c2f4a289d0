"""How the labels in `y` relate to a model's classes."""

from dataclasses import dataclass, field
from typing import Any

from demarcate._api.modelled import MOST_JUDGED, ModelledTable
from demarcate._api.naming import pair_off, read_y
from demarcate._errors import InputError, listing
from demarcate._tables.labels import ordered
from demarcate._types import Array, Label

UNLABELLED = -1
_MOST_LISTED = 6


@dataclass(frozen=True, eq=False)
class Truth:
    """The user's `y`: each row's position in `labels`, or UNLABELLED. Without `codes`, no row is judged.

    `aliases` gives the label of `y` that a class of the model stands for, and `note` explains that.
    """

    labels: list[Label] = field(default_factory=list)
    codes: Array | None = None
    aliases: dict[Label, Label] = field(default_factory=dict)
    note: str = ""

    def shown_as(self, label: Label) -> Label:
        return self.aliases.get(label, label)


def read_truth(modelled: ModelledTable, y: Any) -> Truth:
    if y is None:
        return Truth()
    (labels, codes), classifier = read_y(modelled, y), modelled.classifier
    if not classifier.supervised:
        return _matched(modelled, labels, codes)
    if classifier.named_after(labels).labels != classifier.labels:
        return Truth(labels, codes, dict(zip(classifier.labels, labels, strict=True)))
    if set(labels) <= set(classifier.classes) and not set(labels) <= set(classifier.labels):  # y is as it was fitted
        return Truth([classifier.labels[classifier.classes.index(label)] for label in labels], codes)
    if labels and set(labels).isdisjoint(classifier.labels):
        if classifier.open_classes:
            return Truth(note="The model gives none of the labels in y, so rows have their predicted colour.")
        raise InputError(
            f"y holds {listing(labels)}, but the classes of {classifier.name} are {listing(classifier.labels)}. "
            "Pass y as the model was fitted on it."
        )
    return Truth(labels, codes)


def _matched(modelled: ModelledTable, labels: list[Label], codes: Array) -> Truth:
    """Rows are judged by a model that never saw `y` only if each of its groups can stand for a label."""
    predicted, groups = modelled.sample_codes, modelled.classifier.labels
    if len(groups) != len(labels):
        counts = f"{len(groups)} groups do not pair off with its {len(labels)} labels"
        return Truth(note=f"The model never saw y, and its {counts}, so rows have their group's colour.")
    aliases = pair_off(groups, predicted, labels, codes[modelled.table.sample(MOST_JUDGED)])
    pairs = ", ".join(f"{group} as {aliases[group]}" for group in ordered(groups)[:_MOST_LISTED])
    rest = ", and so on" if len(groups) > _MOST_LISTED else ""
    return Truth(labels, codes, aliases, f"The model never saw y. Its groups are shown by best match: {pairs}{rest}.")
