"""The chapters on where a model draws the line: as a picture, and in words."""

from demarcate._api.framing import along, choose_section, held_row
from demarcate._api.pairs import rank_pairs
from demarcate._api.regions import divide_flat
from demarcate._api.results import Regions
from demarcate._errors import InputError
from demarcate._report import pictures
from demarcate._report.document import Block, Chapter, Listing, Words
from demarcate._report.reviewed import Reviewed
from demarcate._scene.captions import is_map
from demarcate._tables.wording import format_exactly

_MOST_RULES = 8


def boundary_chapters(reviewed: Reviewed) -> tuple[list[Chapter], list[list[str]]]:
    """The chapters, and for each what it rests on."""
    modelled = reviewed.modelled
    held = held_row(modelled, {}, [])
    section = choose_section(modelled, None, None, None)
    if set(section.view.axes or ()) & set(reviewed.ids):
        section = along(modelled, rank_pairs(modelled, held, reviewed.shown)[0][0], held)
    view = pair = divide_flat(modelled, section)
    if not view.columns:
        pair = divide_flat(modelled, along(modelled, rank_pairs(modelled, held, reviewed.shown)[0][0], held))
    shown = "similar cases lie close together" if is_map(view) else "the axes are " + " and ".join(view.features)
    overview: list[Block] = [
        Words(f"Each colour is a decision, and the black line is where the decision changes. In this picture {shown}."),
        pictures.of_regions(reviewed, view, "The model's decisions"),
    ]
    rules, basis = _rules(reviewed, pair)
    if pair is not view:
        rules.insert(1, pictures.of_regions(reviewed, pair, f"The model's decisions by {' and '.join(pair.features)}"))
    drawn = "Computed exactly from the model" if view.exact else f"Sampled, since {view.reason}"
    chapters = [Chapter("Where the model draws the line", overview), Chapter("The line in words", rules)]
    return chapters, [["The picture of the line", drawn], ["The line in words", basis]]


def _rules(reviewed: Reviewed, pair: Regions) -> tuple[list[Block], str]:
    blocks: list[Block] = [Words(f"This part looks at {' and '.join(pair.features)}.")]
    if pair.held:
        blocks = [Words(f"This part looks at {' and '.join(pair.features)} alone, with all other features held still.")]
    try:
        rules = pair.rules(_MOST_RULES)
    except InputError as error:
        return [*blocks, Words(str(error))], f"Skipped. {error}"
    lines = [[rule.text, str(rule.label), _percent(rule.share), _percent(rule.agreement)] for rule in rules]
    head = ["If", "Decision", "Rows", "Agree"]
    width = 4 if pair.held else 3
    blocks.append(Words(_without_ids(reviewed, pair, rules.scope), "quiet"))
    blocks.append(Listing(head[:width], [line[:width] for line in lines]))
    agree = "“Agree” is the share of those rows that get this decision with their own other values."
    blocks.append(Words(f"{agree if pair.held else ''} {rules.left_out}".strip(), "quiet"))
    try:
        equations = pair.equations()
    except InputError:  # only a linear model has any
        return blocks, "True as printed, at the held values"
    lines = [[f"{first} and {second}", text] for (first, second), text in equations.items()]
    blocks += [
        Listing(["Between", "The line is"], lines),
        Words(_without_ids(reviewed, pair, equations.scope), "quiet"),
    ]
    return blocks, "True as printed, at the held values"


def _without_ids(reviewed: Reviewed, pair: Regions, sentence: str) -> str:
    for column in (reviewed.modelled.schema.columns[position] for position in reviewed.ids):
        sentence = sentence.replace(
            f"{column.name} = {format_exactly(pair.held.get(column.key))}", f"one {column.name}"
        )
    return sentence


def _percent(share: float | None) -> str:
    if share is None:
        return ""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
