"""The lessons' text as HTML."""

import re

from demarcate._explore import widgets


def prose(text: str) -> str:
    """Blank lines part the paragraphs. A term is defined in **bold**, and a control named in *italics*."""
    markup = "".join(paragraph(" ".join(part.split())) for part in text.split("\n\n"))
    return re.sub(r"\*(.+?)\*", r"<i>\1</i>", re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", markup))


def paragraph(text: str, kind: str = "") -> str:
    """No line ends inside a point such as (3, 2)."""
    return re.sub(r"\([^()]{1,8}, [^()]{1,8}\)", r'<span class="point">\g<0></span>', widgets.paragraph(text, kind))
