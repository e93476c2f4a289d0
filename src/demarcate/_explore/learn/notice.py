"""A line for messages, beside the controls that they are about."""

from demarcate._explore import widgets


class Notice:
    def __init__(self, name: str) -> None:
        self.line = widgets.text(name=name, live=True)
        self.tell("")

    def tell(self, message: str, kind: str = "bad") -> None:
        self.line.update(text=widgets.paragraph(message, kind), visible=bool(message))
