"""Turns text into what Matplotlib draws, measures it, and breaks it into lines."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from copula_mmd.display import style
from copula_mmd.study.report.markup import pieces

LEADING = 1.15

_TIE = "\0"
"""A space at which no line breaks."""
_ITALIC = re.compile("[\N{MATHEMATICAL BOLD CAPITAL A}-\N{MATHEMATICAL ITALIC PI SYMBOL}]")


class TextBox(NamedTuple):
    """Text for Matplotlib, and its size in inches."""

    text: str
    width: float
    height: float


class Typesetter:
    """Sets and measures the text of one page."""

    def __init__(self, page: Figure, verbatim: Iterable[str]) -> None:
        """Prepare to measure text on a page. No letter of a `verbatim` text is set as a symbol."""
        self.renderer = RendererAgg(1, 1, page.dpi)  # type: ignore[no-untyped-call]
        self._page = page
        longest_first = sorted(filter(None, verbatim), key=len, reverse=True)
        self._verbatim = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
        self._boxes: dict[tuple[str, Any, Any], TextBox] = {}

    def line(self, text: str, size: Any, weight: Any = None) -> TextBox:
        return self._measured(_finished(self._marked_up(text)), size, weight)

    def block(self, text: str, inches: float, size: Any, weight: Any = None) -> TextBox:
        """Set a text in lines of at most this width. No formula or equation is broken."""

        def fits(line: str) -> bool:
            return self._measured(_finished(line), size, weight).width <= inches

        lines = [x for line in self._marked_up(text).split("\n") for x in _broken(line, fits)]
        return self._measured("\n".join(map(_finished, lines)), size, weight)

    def _marked_up(self, text: str) -> str:
        parts = self._verbatim.split(text)
        parts[::2] = map(style.typeset, parts[::2])
        marked = (
            f"${_upright(piece).replace(' ', _TIE)}$"
            if is_maths
            else piece.replace("$", r"\$").replace("\t", " ").replace(" = ", f"{_TIE}={_TIE}")
            for piece, is_maths in pieces("".join(parts))
        )
        return "".join(marked)

    def _measured(self, text: str, size: Any, weight: Any) -> TextBox:
        if (key := (text, size, weight)) not in self._boxes:
            sample = Text(text=text, fontsize=size, fontweight=weight, linespacing=LEADING)
            sample.set_figure(self._page)
            box, dpi = sample.get_window_extent(self.renderer), self._page.dpi
            self._boxes[key] = TextBox(text, box.width / dpi, box.height / dpi)
        return self._boxes[key]


def _upright(text: str) -> str:
    return _ITALIC.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)


def _finished(line: str) -> str:
    """Return a line for Matplotlib. Beside mathematics it has no fallback font for italics."""
    if re.search(r"(?<!\\)\$", line):
        line = _ITALIC.sub(lambda letter: f"${_upright(letter[0])}$", line)
    return line.replace(_TIE, " ")


def _broken(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Yield a text as lines that fit, broken at spaces where possible."""
    if fits(text):
        yield text
        return
    line = ""
    for word in text.split(" "):
        if line and fits(f"{line} {word}"):
            line += f" {word}"
            continue
        if line:
            yield line
        *whole, line = [word] if fits(word) else _cut(word, fits)
        yield from whole
    yield line


def _cut(word: str, fits: Callable[[str], bool]) -> list[str]:
    """Break a word that is longer than a line: after punctuation, or else anywhere."""
    parts = [""]
    for stretch in re.findall(r"(?:\\\$|\$.+?\$|[^\W_])+.?|.", word):
        for bit in [stretch] if fits(stretch) else re.findall(r"\\\$|\$.+?\$|.", stretch):
            if parts[-1] and not fits(parts[-1] + bit):
                parts.append("")
            parts[-1] += bit
    return parts
