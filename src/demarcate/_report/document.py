"""A document's parts, and the one place where they, with the user's text in them, become HTML."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Literal

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Words:
    text: str
    tone: Literal["", "quiet", "found", "proved", "open"] = ""


@dataclass(frozen=True)
class Listing:
    head: Sequence[str]
    rows: Sequence[Sequence[str | Words]]


@dataclass(frozen=True)
class Illustration:
    png: bytes
    description: str
    caption: str


Block = Words | Listing | Illustration


@dataclass(frozen=True)
class Chapter:
    title: str
    blocks: Sequence[Block]


def as_html(title: str, chapters: Sequence[Chapter]) -> str:
    style = (files("demarcate") / "_data" / "report.css").read_text(encoding="utf-8")
    body = "\n".join(
        f"<section><h2>{escape(chapter.title)}</h2>\n{''.join(map(_block, chapter.blocks))}</section>"
        for chapter in chapters
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{style}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n"
    )


def _block(block: Block) -> str:
    if isinstance(block, Words):
        return _element("p", block) + "\n"
    if isinstance(block, Illustration):
        source = "data:image/png;base64," + base64.b64encode(block.png).decode()
        image = f'<img alt="{escape(block.description)}" src="{source}">'
        return f"<figure>{image}<figcaption>{escape(block.caption)}</figcaption></figure>\n"
    head = "".join(_element("th", cell) for cell in block.head)
    rows = "\n".join(f"<tr>{''.join(_element('td', cell) for cell in row)}</tr>" for row in block.rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table>\n"


def _element(tag: str, content: str | Words) -> str:
    words = content if isinstance(content, Words) else Words(content)
    classes = {"": "", "quiet": ' class="quiet"'}.get(words.tone, f' class="verdict {words.tone}"')
    return f"<{tag}{classes}>{escape(words.text)}</{tag}>"
