"""A label's $mathematics$ in Unicode, which a menu, a tick and a tooltip can all show."""

import re

from pylatexenc.latex2text import LatexNodes2Text

from copula_mmd.study.report.maths import pieces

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
    return "".join(_in_unicode(f"${x.text}$") if x.is_maths else x.text for x in pieces(text))


def _in_unicode(formula: str) -> str:
    converter = LatexNodes2Text(strict_latex_spaces="based-on-source")
    text: str = converter.latex_to_text(formula)
    return _INDEX.sub(lambda index: index[2].translate(_SMALL_DIGITS[index[1]]), text) or formula
