"""What the explorer and its cards know of each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from demarcate._explore.canvas import Canvas
from demarcate._explore.explorer.exploration import Content, Exploration
from demarcate._explore.explorer.settings import Settings
from demarcate._scene.scene import Cues
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Marks:
    """What a card adds to the picture, on the screen and in every export.

    `name` and `note` tell an export's reader what it is. An arrow is its tail and its head, and a path its points.
    """

    name: str
    note: str
    handles: Sequence[Cues] = ()
    arrows: Sequence[Array] = ()
    paths: Sequence[Array] = ()

    @property
    def sentence(self) -> str:
        return f"{self.name[:1].upper()}{self.name[1:]}: {self.note}"


class Host(Protocol):
    """The tab that a card is in. `content` is what the picture shows, which may be behind `settings`."""

    exploration: Exploration
    document: Any
    canvas: Canvas
    settings: Settings
    content: Content | None

    def change(self, **changes: Any) -> None:
        """Change settings. It does nothing while cards `follow`, so they may set their own controls freely."""

    def select(self, row: int | None) -> None:
        """Slice through the row at this position, or through the usual values."""

    def look_at(self, row: int | None, columns: Sequence[int]) -> None:
        """Slice through a row as `select` does, with as many of these columns on the axes as fit."""

    def marks(self) -> list[Marks]:
        """Those of every card."""

    def redraw_marks(self) -> None:
        """For a card whose marks changed while the settings and the picture did not."""


class Card:
    """A card keeps its state in the settings. `layout` is what the page shows of it."""

    layout: Any

    def __init__(self, host: Host) -> None:
        self.host, self.exploration = host, host.exploration

    def follow(self, settings: Settings) -> None:
        """Make the controls show the settings, which were just set or changed."""

    def show(self, content: Content) -> None:
        """A new picture has arrived."""

    def marks(self, content: Content) -> Sequence[Marks]:
        return ()
