"""The colours and type of a figure, taken from Matplotlib's style and from the user's own choices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import is_color_like, to_hex, to_rgba

from demarcate._errors import InputError, listing
from demarcate._scene import palette
from demarcate._scene.palette import Fill, Style, channels, mixed
from demarcate._types import Label

Colors: TypeAlias = Sequence[Any] | Mapping[Label, Any] | Literal["print"] | None

STYLE: Any = mpl.rcParams
_DEFAULT_STYLE: Any = mpl.rcParamsDefault
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Users' text is never read as mathematics."""

_HATCHES = ("", "///", "...", "\\\\\\", "xx", "--", "||", "oo", "++", "//..", "\\\\..", "**")
_PRINT_INKS = (1.0, 0.55, 0.8)
_DARK_TINT_GAIN = 1.5
_FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
    *("PingFang SC", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai", "Nirmala UI"),
)


@dataclass(frozen=True, eq=False)
class Theme:
    """`exchanges` maps the palette's colours to the figure's, and `hatches` a class's colour to its pattern in print.

    `page` is the colour around the axes, and `words` that of text there. Sizes are in points.
    """

    page: str
    words: str
    exchanges: dict[str, str]
    families: list[str]
    hatches: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, ax: Any = None, styles: Mapping[Label, Style] | None = None, colors: Colors = None) -> "Theme":
        """For these axes, or for new ones."""
        rc, styles = mpl.rcParams, styles or {}
        page = _opaque(rc["figure.facecolor"] if ax is None else ax.figure.get_facecolor(), palette.WHITE)
        paper = _opaque(rc["axes.facecolor"] if ax is None else ax.get_facecolor(), page)
        ink, exchanges = _legible(rc["text.color"], paper), {palette.WHITE: paper}
        exchanges |= {palette.INK: ink, palette.MUTED: mixed(ink, paper, 0.72), palette.GREY: mixed(ink, paper, 0.5)}
        if _is_dark(paper):
            exchanges |= {own: mixed(own, palette.WHITE, 0.55) for own in (palette.ACCENT, palette.GREEN)}
        chosen, hatches = _class_colours(styles, colors), {}
        if chosen is None:
            tones = [mixed(ink, paper, strength) for strength in _PRINT_INKS]
            chosen = {style.colour: tones[n % len(tones)] for n, style in enumerate(styles.values())}
            exchanges |= {palette.ACCENT: ink, palette.GREEN: ink}
        if len(chosen) > 1 and all(map(_is_grey, chosen.values())):
            hatches = {own: _HATCHES[n % len(_HATCHES)] for n, own in enumerate(chosen)}
        installed = {font.name for font in font_manager.fontManager.ttflist}
        families = [*rc["font.family"], *(name for name in _FALLBACK_FONTS if name in installed)]
        return cls(page, _legible(rc["text.color"], page), exchanges | chosen, families, hatches)

    @property
    def paper(self) -> str:
        """The colour within the axes."""
        return self.exchanges[palette.WHITE]

    @property
    def quiet(self) -> str:
        return mixed(self.words, self.page, 0.72)

    def colour(self, own: str | None) -> str:
        return "none" if own is None else self.exchanges.get(own, own)

    def patch(self, fill: Fill) -> dict[str, Any]:
        """Matplotlib's properties for a fill."""
        ink, tint = self.colour(palette.INK), fill.tint
        if (pattern := self.hatches.get(fill.hatch or fill.colour)) is not None and (tint < 1 or fill.hatch):
            tint = 0.35 if fill.hatch else tint  # a change of class is grey, under the pattern of the new class
            lines = {
                "hatch": pattern,
                "edgecolor": mixed(ink, self.paper, 0.42),
                "hatch_linewidth": 0.5,
            }
            return {"facecolor": mixed(ink, self.paper, max(tint - 0.22, 0) * 2), "linewidth": 0, **lines}
        tint = min(tint * _DARK_TINT_GAIN, 1.0) if _is_dark(self.paper) else tint
        lines = {"hatch": "////", "edgecolor": self.colour(fill.hatch)} if fill.hatch else {}
        return {"facecolor": (mixed(self.colour(fill.colour), self.paper, tint), fill.opacity), "linewidth": 0, **lines}

    def text(self, size: float, colour: str | None = None) -> dict[str, Any]:
        """Matplotlib's properties for words, which may be the user's, in any script."""
        return {"fontsize": size, "color": colour or self.words, "fontfamily": self.families, **LITERAL}

    def styled(self, setting: str, usual: str) -> str:
        """The colour that the user's style sets, if it can be seen on the page, or else our `usual` one."""
        chosen = STYLE[setting]
        if chosen == _DEFAULT_STYLE[setting] or not is_color_like(chosen):
            return usual
        return _legible(chosen, self.page)


def points(setting: str) -> float:
    """A font size of the style's, such as "legend.fontsize"."""
    return font_manager.FontProperties(size=STYLE[setting]).get_size_in_points()


def small_points() -> float:
    """For captions and notes."""
    return 0.8 * points("font.size")


def _class_colours(styles: Mapping[Label, Style], colors: Colors) -> dict[str, str] | None:
    """By the palette's colour for each class, or None for print."""
    own = [style.colour for style in styles.values()]
    if colors is None:
        cycle, usual = (rc["axes.prop_cycle"].by_key().get("color", []) for rc in (mpl.rcParams, mpl.rcParamsDefault))
        cycle = [*map(to_hex, cycle)]
        if cycle and all(map(_is_grey, cycle)):
            return None
        follows = cycle != [*map(to_hex, usual)] and len(cycle) >= len(own)
        return dict(zip(own, cycle if follows else own, strict=False))
    if isinstance(colors, str):
        if colors != "print":
            raise InputError(f'colors must be a list, a mapping from classes, or "print", not {colors!r}.')
        return None
    if isinstance(colors, Mapping):
        if unknown := [label for label in colors if label not in styles]:
            raise InputError(f"colors names {listing(unknown)}, but the classes are {listing(styles)}.")
        given = [colors.get(label, style.colour) for label, style in styles.items()]
    elif len(given := list(colors)) < len(own):
        raise InputError(f"colors holds {len(given)}, but there are {len(own)} classes: {listing(styles)}.")
    if unreadable := [each for each in given if not is_color_like(each)]:
        raise InputError(f"colors holds {listing(unreadable)}, which Matplotlib does not know as a colour.")
    return dict(zip(own, map(to_hex, given), strict=False))


def _opaque(colour: Any, behind: str) -> str:
    return mixed(to_hex(colour), behind, to_rgba(colour)[3])


def _lightness(colour: str) -> float:
    return float(np.dot(channels(colour), [0.299, 0.587, 0.114]))


def _is_dark(colour: str) -> bool:
    return _lightness(colour) < 0.45


def _is_grey(colour: str) -> bool:
    return bool(np.ptp(channels(colour)) < 0.05)


def _legible(wanted: Any, background: str) -> str:
    colour = to_hex(wanted)
    if abs(_lightness(colour) - _lightness(background)) > 0.3:
        return colour
    return palette.WHITE if _is_dark(background) else palette.INK
