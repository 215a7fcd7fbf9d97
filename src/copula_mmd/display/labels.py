"""Columns' names in a picture, whose fonts may lack their letters."""

from collections.abc import Hashable, Sequence
from typing import Any
from unicodedata import east_asian_width

from matplotlib.font_manager import findfont, get_font, get_font_names

from copula_mmd.display import style
from copula_mmd.display.report import shortened

_WIDTH = 30
_EAST_ASIAN = {
    *("Noto Sans CJK JP", "WenQuanYi Micro Hei"),  # Linux
    *("Microsoft YaHei", "Malgun Gothic"),  # Windows
    "Arial Unicode MS",  # macOS
}
FONTS = [*style.RC["font.family"], *sorted(_EAST_ASIAN.intersection(get_font_names()))]
RC: dict[Any, Any] = style.RC | {"font.family": FONTS}


def labels_of(columns: Sequence[Hashable]) -> list[str]:
    """Return a distinct label for each column. One that cannot be drawn becomes its number."""
    fonts = [get_font(findfont(family)) for family in FONTS]
    is_wide = any(east_asian_width(x) == "W" for name in columns for x in str(name))
    names = shortened(columns, _WIDTH // 2 if is_wide else _WIDTH)

    def label(number: int, name: str) -> str:
        if not all(any(font.get_char_index(ord(x)) for font in fonts) for x in name):
            return f"column #{number}"
        return f"#{number} {name}" if names.count(name) > 1 else name

    return [label(number, name) for number, name in enumerate(names, start=1)]
