"""A label's $mathematics$ in Unicode, which a menu, a tick and a tooltip can all show."""

import re

from pylatexenc.latex2text import LatexNodes2Text

# As in Pandoc: no space inside either dollar sign, and no digit after the second.
_FORMULA = re.compile(r"(?<!\\)\$(?=\S)[^$]*[^\s$\\]\$(?!\d)")
_INDEX = re.compile(r"([_^])(\d+)(?![.\d])")
_SMALL_DIGITS = {
    "_": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
    "^": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
}


def readable(text: str) -> str:
    r"""
    >>> readable(r"Trimmed, $\alpha_1 \leq n^2$"), readable("from $5 to $6")
    ('Trimmed, α₁ ≤ n²', 'from $5 to $6')
    """
    return _FORMULA.sub(lambda formula: _in_unicode(formula[0]), text)


def _in_unicode(formula: str) -> str:
    converter = LatexNodes2Text(strict_latex_spaces="based-on-source")
    text: str = converter.latex_to_text(formula)
    return _INDEX.sub(lambda index: index[2].translate(_SMALL_DIGITS[index[1]]), text) or formula
