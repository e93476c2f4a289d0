"""Lines of text beside the controls that they are about."""

from typing import Any

from demarcate._explore import widgets


def hint(words: str) -> Any:
    return widgets.text(widgets.paragraph(words, "quiet"))


class Notice:
    """A message, which takes no room while there is none."""

    def __init__(self, name: str) -> None:
        self.line = widgets.text(name=name, live=True)
        self.tell("")

    def tell(self, message: str, kind: str = "bad") -> None:
        self.line.update(text=widgets.paragraph(message, kind), visible=bool(message))
