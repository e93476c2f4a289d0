"""Measure words and make them fit, in any script. Lengths are in inches, and font sizes in points."""

import re
import unicodedata
from collections.abc import Iterable

from matplotlib import font_manager

_SLACK = 1.05
_WORD = re.compile(r"\S+(?: [=≈→] \S+)*")
"""A name stays with its value."""


class Ruler:
    """Widths in the style's font. A character that it lacks comes from another, and is taken to be square if wide."""

    def __init__(self, size: float) -> None:
        self._font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        self._size, self._widths = size, dict[str, float]()

    def width(self, text: str) -> float:
        return max(sum(map(self._character, line)) for line in text.split("\n")) * _SLACK / 72

    def widest(self, texts: Iterable[str]) -> float:
        return max(map(self.width, texts), default=0.0)

    def wrap(self, text: str, width: float, most: int | None = None) -> list[str]:
        """Lines that break between words where they can. Beyond the `most` lines, the last ends in dots."""
        lines = [""]
        for word in _WORD.findall(text):
            if lines[-1] and self.width(joined := f"{lines[-1]} {word}") <= width:
                lines[-1] = joined
            else:
                lines += self._broken(word, width)
        lines = lines[1:] or [""]
        if most is not None and len(lines) > most:
            return [*lines[: most - 1], self._broken(" ".join(lines[most - 1 :]), width - self.width("…"))[0] + "…"]
        return lines

    def _broken(self, word: str, width: float) -> list[str]:
        """A word that is too long breaks after an underscore, or else anywhere."""
        parts = []
        while len(word) > 1 and self.width(word) > width:
            fitting = max(next(n for n in range(1, len(word) + 1) if self.width(word[:n]) > width) - 1, 1)
            end = word.rfind("_", fitting // 2, fitting) + 1 or fitting
            parts.append(word[:end])
            word = word[end:]
        return [*parts, word]

    def _character(self, character: str) -> float:
        if character not in self._widths:
            if self._font.get_char_index(ord(character)):
                self._font.set_size(self._size, 72)
                self._widths[character] = self._font.load_char(ord(character)).linearHoriAdvance / 65536
            else:
                self._widths[character] = self._size * (
                    1.0 if unicodedata.east_asian_width(character) in "WF" else 0.65
                )
        return self._widths[character]
