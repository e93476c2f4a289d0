"""A scene's keys as a legend, which keeps showing its artists as they are restyled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from demarcate._draw.text import Ruler
from demarcate._draw.theme import Theme, points
from demarcate._scene.scene import Key

_HANDLE_EMS, _PAD_EMS, _COLUMN_EMS, _ROW_EMS = 1.7, 0.6, 1.2, 1.55
_LONGEST_EMS = 16
_ANY_SHAPES = "o^"


@dataclass(eq=False)
class Handle:
    """Draws a key. `patch` and `markers` are the artists in the picture that it stands for, once they exist."""

    key: Key
    theme: Theme
    patch: Any = None
    markers: Any = None

    def legend_artist(self, legend: Any, handle: "Handle", fontsize: float, box: Any) -> Any:
        key, theme, artists = self.key, self.theme, list[Any]()
        left, middle = -box.xdescent, box.height / 2 - box.ydescent
        if key.fill:
            height = 1.35 * box.height
            artists.append(_Swatch(self, (left, middle - height / 2), box.width, height, **theme.patch(key.fill)))
        if key.pen:
            style = {"color": theme.colour(key.pen.colour), "lw": key.pen.width, "ls": "--" if key.pen.dashed else "-"}
            artists.append(Line2D([left, left + box.width], [middle, middle], **style))  # type: ignore[arg-type]
        if marker := key.marker:
            colours = {"mfc": theme.colour(marker.fill), "mec": theme.colour(marker.edge), "mew": marker.edge_width}
            shapes = _ANY_SHAPES if key.any_shape else marker.shape
            for n, shape in enumerate(shapes):
                x = left + box.width * (n + 0.5) / len(shapes)
                artists.append(
                    _Symbol(self, [x], [middle], marker=shape, ms=marker.size * fontsize / 10, ls="", **colours)
                )
        for artist in artists:
            artist.set_transform(box.get_transform())
            box.add_artist(artist)
        return artists[0]


class _Swatch(Rectangle):
    def __init__(self, handle: Handle, *geometry: Any, **style: Any) -> None:
        super().__init__(*geometry, **style)
        self._handle = handle

    def draw(self, renderer: Any) -> None:
        if (patch := self._handle.patch) is not None:
            self.set(facecolor=patch.get_facecolor(), hatch=patch.get_hatch(), edgecolor=patch.get_edgecolor())
        super().draw(renderer)


class _Symbol(Line2D):
    def __init__(self, handle: Handle, *geometry: Any, **style: Any) -> None:
        super().__init__(*geometry, **style)
        self._handle = handle

    def draw(self, renderer: Any) -> None:
        if (markers := self._handle.markers) is not None:
            faces, edges = markers.get_facecolor(), markers.get_edgecolor()
            self.set(mfc=faces[0, :3] if len(faces) else "none", mec=edges[0, :3] if len(edges) else "none")
        super().draw(renderer)


@dataclass(frozen=True, eq=False)
class Legend:
    """The keys' handles and names, with the size that they take in inches."""

    handles: list[Handle] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    size: float = 0.0
    columns: int = 1
    width: float = 0.0
    height: float = 0.0

    @classmethod
    def beside(cls, keys: Sequence[Key], theme: Theme, height: float) -> "Legend":
        size = points("legend.fontsize")
        rows = max(int(height * 72 / (_ROW_EMS * size)), 6)
        return cls._arranged(keys, theme, size, -(-len(keys) // rows), _LONGEST_EMS * size / 72)

    @classmethod
    def beneath(cls, keys: Sequence[Key], theme: Theme, width: float, size: float) -> "Legend":
        """In as many columns as fit."""
        longest = min(_LONGEST_EMS * size / 72, width - (_HANDLE_EMS + _PAD_EMS) * size / 72)
        tried = (cls._arranged(keys, theme, size, columns, longest) for columns in range(len(keys), 0, -1))
        return next(each for each in tried if each.width <= width or each.columns == 1)

    @classmethod
    def _arranged(cls, keys: Sequence[Key], theme: Theme, size: float, columns: int, longest: float) -> "Legend":
        ruler, em = Ruler(size), size / 72
        names = [
            key.name if ruler.width(key.name) <= longest else "\n".join(ruler.wrap(key.name, longest, 2))
            for key in keys
        ]
        rows, extra = divmod(len(names), columns)  # Matplotlib fills the first columns most
        starts = [n * rows + min(n, extra) for n in range(columns + 1)]
        stacks = [names[start:end] for start, end in pairwise(starts)]
        width = sum(ruler.widest(stack) + (_HANDLE_EMS + _PAD_EMS + _COLUMN_EMS) * em for stack in stacks)
        height = max(sum(_ROW_EMS + 1.5 * name.count("\n") for name in stack) for stack in stacks) * em
        return cls([Handle(key, theme) for key in keys], names, size, columns, width - _COLUMN_EMS * em, height)

    def add_to(self, ax: Any, corner: tuple[int, int], transform: Any) -> Any:
        """Its top left goes at a corner of the axes, as moved by `transform`. What is no class is set in italics."""
        legend = ax.legend(
            self.handles,
            [" "] * len(self.names),  # a name that begins with an underscore would be dropped
            handler_map={handle: handle for handle in self.handles},
            loc="upper left",
            bbox_to_anchor=corner,
            bbox_transform=transform,
            ncols=self.columns,
            fontsize=self.size,
            frameon=False,
            borderaxespad=0,
            borderpad=0,
            labelspacing=0.45,
            handlelength=_HANDLE_EMS,
            handletextpad=_PAD_EMS,
            columnspacing=_COLUMN_EMS,
        )
        for text, name, handle in zip(legend.get_texts(), self.names, self.handles, strict=True):
            theme, is_class = handle.theme, handle.key.is_class
            colour = theme.words if is_class else theme.quiet
            text.set(text=name, style="normal" if is_class else "italic", **theme.text(self.size, colour))
        return legend

    def follow(self, patches: dict[str, Any], markers: dict[tuple[str | None, ...], Any]) -> None:
        """Take up a panel's artists, by the colour or the look that its scene gave them."""
        for handle in self.handles:
            fill, marker = handle.key.fill, handle.key.marker
            if fill and handle.key.is_class and handle.patch is None:
                handle.patch = patches.get(fill.colour)
            if marker and handle.markers is None:
                handle.markers = markers.get(marker.look)
