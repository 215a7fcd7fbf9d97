"""Finds the mathematics in a user's text. Figures, tables and pages agree on what it is."""

import re
from functools import cache
from typing import NamedTuple

from pylatexenc.latex2text import LatexNodes2Text

# As in Pandoc, so that "$5 or $6" is money. A space inside both dollars will do too.
_FORMULA = re.compile(
    r"""(?<!\\) \$ (
        (?!\s) (?:\\.|[^$\\\n])+ (?<!\s)
        | [ ] (?:\\.|[^$\\\n])+ [ ]
    ) \$ (?!\d)""",
    re.VERBOSE,
)
_INDEX = re.compile(r"([_^])(\d+)(?![.\d])")
_SMALL_DIGITS = {
    "_": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
    "^": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
}


class Piece(NamedTuple):
    text: str
    is_maths: bool


def pieces(text: str) -> list[Piece]:
    r"""Mathematics stands between dollars, and is what Matplotlib can typeset. That leaves out
    every command of TeX that reads, writes or defines.

    >>> [piece.text for piece in pieces(r"$\tau_1$ for \$5, $\input{x}$") if piece.is_maths]
    ['\\tau_1']
    """
    found, start = [], 0
    for formula in _FORMULA.finditer(text):
        if _can_be_typeset(formula[0]):
            found += [_plain(text[start : formula.start()]), Piece(formula[1].strip(), True)]
            start = formula.end()
    return [piece for piece in (*found, _plain(text[start:])) if piece.text]


def readable(text: str) -> str:
    r"""With its mathematics in Unicode, which a page, a menu and a tooltip can all show.

    >>> readable(r"Trimmed, $\alpha_1 \leq n^2$"), readable("from $5 to $6")
    ('Trimmed, α₁ ≤ n²', 'from $5 to $6')
    """
    return "".join(_in_unicode(f"${x.text}$") if x.is_maths else x.text for x in pieces(text))


def _in_unicode(formula: str) -> str:
    converter = LatexNodes2Text(strict_latex_spaces="based-on-source")
    text: str = converter.latex_to_text(formula)
    return _INDEX.sub(lambda index: index[2].translate(_SMALL_DIGITS[index[1]]), text) or formula


def _plain(text: str) -> Piece:
    return Piece(text.replace(r"\$", "$"), False)


@cache
def _can_be_typeset(formula: str) -> bool:
    from matplotlib.mathtext import MathTextParser  # Most tables never need Matplotlib.

    try:
        MathTextParser("path").parse(formula)
    except (ValueError, RecursionError):
        return False
    return True
