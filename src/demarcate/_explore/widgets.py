"""The pages' layout, and the one way that users' text gets into them."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from typing import Any

from bokeh.models import Button, Checkbox, Column, Div, Row, Select, Slider


def asset(name: str) -> str:
    return (files("demarcate") / "_data" / name).read_text(encoding="utf-8")


TEMPLATE = (
    '{% block preamble %}<link rel="icon" href="data:,"><meta name="referrer" content="no-referrer">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">{% endblock %}'
    "{% block postamble %}{% raw %}"
    f'<style id="page-styles">{asset("page.css")}</style><script type="module">{asset("page.js")}</script>'
    "{% endraw %}{% endblock %}"
)
_WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}


def escape(value: object) -> str:
    return html.escape(str(value))


def plain(value: object) -> str:
    """Text for a title or a tick. Bokeh reads $$, \\( and \\[ as the start of TeX, so those are broken up."""
    return re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=[(\[])", "\u200b", str(value))


def paragraph(value: object, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(value)}</p>'


def table(rows: Iterable[Sequence[object]]) -> str:
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def text(markup: str = "", name: str | None = None, live: bool = False) -> Any:
    """A screen reader speaks `live` text whenever it changes."""
    made = Div(text=markup, disable_math=True, name=name, css_classes=[name] if name else [], **_WIDE)
    made.html_attributes = {"role": "status"} if live else {}
    return made


def folded(summary: str, markup: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{markup}</details>"


def button(label: str, action: Callable[[], None] | None = None, primary: bool = False) -> Any:
    made = Button(label=label, button_type="primary" if primary else "default", **_WIDE)
    if action is not None:
        made.on_click(action)
    return made


def checkbox(label: str, changed: Callable[[bool], None]) -> Any:
    made = Checkbox(label=label, **_WIDE)
    made.on_change("active", lambda attribute, old, new: changed(new))
    return made


def menu(title: str, options: Iterable[object], chosen: int, changed: Callable[[int], None]) -> Any:
    """Options are told apart by position, so any text can label them."""
    refill(made := Select(title=plain(title), **_WIDE), options, chosen)
    made.on_change("value", lambda attribute, old, new: changed(int(new)))
    return made


def refill(select: Any, options: Iterable[object], chosen: int) -> None:
    select.update(options=[(str(n), str(option)) for n, option in enumerate(options)], value=str(chosen))


def slider(
    title: str,
    low: float,
    high: float,
    value: float,
    changed: Callable[[float], None] | None,
    step: float = 0,
    digits: int = 2,
) -> Any:
    shape = "0." + "0" * digits if digits else "0"
    made = Slider(
        title=plain(title), start=low, end=high, value=value, step=step or (high - low) / 100, format=shape, **_WIDE
    )
    made.update(bar_color="#0072b2", margin=(0, 7), css_classes=["slider"])
    if changed is not None:
        made.on_change("value", lambda attribute, old, new: changed(new))
    return made


def stack(*children: Any, **options: Any) -> Any:
    return Column(children=list(children), spacing=9, **{**_WIDE, **options})


def side_by_side(*children: Any, **options: Any) -> Any:
    return Row(children=list(children), spacing=7, **{**_WIDE, **options})


def card(title: str | None, *children: Any) -> Any:
    return stack(*([text(f"<h2>{escape(title)}</h2>")] if title else []), *children, css_classes=["card"])


def page(
    subtitle: str,
    picture: Any,
    *,
    notes: Sequence[Any],
    left: Sequence[Any] = (),
    below: Sequence[Any] = (),
    right: Sequence[Any] = (),
    prose: bool = False,
) -> Any:
    """A picture with its `notes`, and lanes of cards around it. `prose` widens the right lane. page.css places them."""
    lanes = {
        side: [stack(*cards, css_classes=["lane", side])] if cards else []
        for side, cards in {"left": left, "below": below, "right": right}.items()
    }
    middle = stack(
        stack(picture, css_classes=["card", "stage"]),
        stack(*notes, css_classes=["card", "notes"]),
        *lanes["below"],
        css_classes=["lane", "middle"],
    )
    kind = ["prose"] if prose else [] if left or right else ["alone"]
    body = stack(*lanes["left"], middle, *lanes["right"], css_classes=["lanes", *kind])
    return stack(text(f"<h1>demarcate<small>{escape(subtitle)}</small></h1>"), body, css_classes=["page"])


def mount(document: Any, title: str, root: Any) -> None:
    document.title, document.template = title, TEMPLATE
    document.add_root(root)
