"""The routes of the explorer's selected row, in words."""

from dataclasses import dataclass

from demarcate._api.nearest import NearestJob, nearest
from demarcate._api.nearest_result import Nearest
from demarcate._explore import widgets
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.settings import Settings
from demarcate._explore.images import image_tag
from demarcate._scene.change import distance_note
from demarcate._tables.table import Table

_SECONDS = 2
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Routes:
    """`found` has an entry for each route, or a single one that says why there is none. So have the lists."""

    row: int
    found: Nearest
    sentences: list[str]
    changed: list[list[int]]
    markup: str


def gives_probabilities(exploration: Exploration, model: int) -> bool:
    return "probability" in exploration.lineup.models[model].classifier.scorers


def require_usable(exploration: Exploration) -> None:
    """Refuse a domain or rules that do not fit the table, before any page is opened."""
    if exploration.is_constrained:
        model, rules = exploration.lineup.models[0].classifier, exploration.start.goal.rules
        NearestJob(model, exploration.rows(0), None, None, None, {}, domain=exploration.domain, rules=rules)


def find_routes(exploration: Exploration, settings: Settings, row: int) -> Routes:
    """Wording asks the model too, so it is done here, off the page's thread."""
    modelled, goal = exploration.modelled(settings), settings.goal
    keys = exploration.keys(settings.model)
    found = nearest(
        modelled.classifier,
        exploration.rows(settings.model, [row]),
        data=exploration.rows(settings.model),
        domain=exploration.domain,
        target=None if goal.target is None else exploration.classes[goal.target],
        threshold=goal.probability if gives_probabilities(exploration, settings.model) else None,
        count=goal.routes,
        max_changes=goal.most_changes,
        fixed=[keys[position] for position in settings.locked],
        rules=goal.rules,
        time_limit=_SECONDS,
    ).alternatives(0)
    sentences = [f"{found.describe(route, _MOST_NAMED)}." for route in range(len(found))]
    parts = [
        widgets.paragraph(f"{route + 1}. {sentence}" if len(found) > 1 else sentence)
        + _details(found, route, modelled.table)
        for route, sentence in enumerate(sentences)
    ]
    if len(found) < goal.routes and found.changes():
        parts.append(widgets.paragraph("No further route was found.", "quiet"))
    changed = [[*map(keys.index, found.changes(route))] for route in range(len(found))]
    return Routes(row, found, sentences, changed, "".join(parts))


def _details(found: Nearest, route: int, table: Table) -> str:
    if not (changes := found.named_changes(route)):
        return ""
    markup = image_tag(table, found.rounded_values()[route], "The changed image")
    if len(changes) > _MOST_NAMED:
        markup += widgets.folded(f"All {len(changes)} changes", widgets.table(changes))
    return markup + widgets.paragraph(distance_note(found, route), "quiet")
