"""A user's text, which may hold mathematics, as Unicode, Markdown and LaTeX.

The LaTeX needs no package and no font encoding. pylatexenc's encoder would write commands of T1,
babel and others, at which a plain document stops.
"""

import itertools
import re
import unicodedata
from functools import cache

from pylatexenc.latex2text import LatexNodes2Text

from copula_mmd.display.report import markdown_text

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
# Where Markdown knows no mathematics, these would be a tag, a new cell or a link.
_IN_MATHS = {"<": r"\lt ", ">": r"\gt ", r"\|": r"\Vert ", "|": r"\vert ", "](": "] ("}

_TEXT = {
    **{sign: f"\\{sign}" for sign in "%&_#${}"},
    # After a row's \\, these two would be read as its arguments.
    **{"[": "{[}", "*": "{*}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"`": "{`}", "‘": "{`}", "’": "'", "“": "{``}", "”": "{''}"},
    **{"–": r"\textendash{}", "—": r"\textemdash{}"},
    **{"…": r"\dots{}", "§": r"\S{}", "†": r"\dag{}", "£": r"\pounds{}", "€": r"\texteuro{}"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}"},
    **{"æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"},
}
_MATHS = {
    **{"−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "÷": r"\div", "°": r"{}^\circ"},
    **{"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∼": r"\sim", "∈": r"\in"},
    **{"√": r"\surd", "∞": r"\infty", "→": r"\to", "←": r"\leftarrow", "′": "{}'", "ℓ": r"\ell"},
    **{"∑": r"\sum", "∂": r"\partial", "‖": r"\Vert", "½": r"\frac{1}{2}", "µ": r"\mu"},
    **{"ε": r"\varepsilon", "ϵ": r"\epsilon", "φ": r"\varphi", "ϕ": r"\phi", "ϑ": r"\vartheta"},
    **{"λ": r"\lambda", "Λ": r"\Lambda", "ς": r"\varsigma", "ϱ": r"\varrho", "ο": "o"},
    **{x: rf"\mathrm{{{y}}}" for x, y in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_MATHS_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar"}
_SYMBOL = re.compile(r"(^[nd]$|(?<!\S)[nd](?= = ))")
_LETTER_AND_MARKS = re.compile(".[\u0300-\u036f]*", re.DOTALL)

_STAND_INS = {
    **{r"\text": r"\textrm", r"\operatorname": r"\mathrm", r"\dfrac": r"\frac"},
    **{r"\mathbb": r"\mathbf", r"\mathfrak": r"\mathbf", r"\mathscr": r"\mathcal"},
    r"\boldsymbol": r"\mathbf",
}


def pieces(text: str) -> list[tuple[str, bool]]:
    r"""Split a text into pieces, and tell for each whether it is mathematics.

    Mathematics stands between dollars, and is what Matplotlib can typeset. That leaves out every
    command of TeX that reads, writes or defines.

    >>> [piece for piece, is_maths in pieces(r"$\tau_1$ for \$5, $\input{x}$") if is_maths]
    ['\\tau_1']
    """
    found, start = [], 0
    for formula in _FORMULA.finditer(text):
        if _can_be_typeset(formula[0]):
            found += [(text[start : formula.start()], False), (formula[1].strip(), True)]
            start = formula.end()
    found.append((text[start:], False))
    return [(x if is_maths else x.replace(r"\$", "$"), is_maths) for x, is_maths in found if x]


def readable(text: str) -> str:
    r"""Return a text with its mathematics in Unicode, which pages, menus and tooltips can show.

    >>> readable(r"Trimmed, $\alpha_1 \leq n^2$"), readable("from $5 to $6")
    ('Trimmed, α₁ ≤ n²', 'from $5 to $6')
    """
    return "".join(_in_unicode(f"${x}$") if is_maths else x for x, is_maths in pieces(text))


def _in_unicode(formula: str) -> str:
    converter = LatexNodes2Text(strict_latex_spaces="based-on-source")
    text: str = converter.latex_to_text(formula)
    return _INDEX.sub(lambda index: index[2].translate(_SMALL_DIGITS[index[1]]), text) or formula


def plain_markdown(text: str) -> str:
    """Return a text as Markdown, with its mathematics in Unicode."""
    return markdown_text(readable(text))


def markdown(text: str) -> str:
    """Return a text as Markdown, with its mathematics between dollars."""
    parts = []
    for part, is_maths in pieces(" ".join(text.split())):
        if is_maths:
            for sign, command in _IN_MATHS.items():
                part = part.replace(sign, command)
            parts.append(f"${part.strip()}$")
        else:
            parts.append(" ".join(map(markdown_text, part.split(" "))))
    return "".join(parts)


@cache
def _can_be_typeset(formula: str) -> bool:
    from matplotlib.mathtext import MathTextParser  # Most tables never need Matplotlib.

    try:
        MathTextParser("path").parse(formula)
    except (ValueError, RecursionError):
        return False
    return True


def latex(text: str) -> str:
    r"""Return a text as LaTeX source.

    >>> print(latex(r"5% of τ₁ & $\hat\theta_n$"))
    5\% of $\tau{}_{1}$ \& $\hat\theta_n$
    """
    runs: list[tuple[bool, str]] = []
    for part, is_maths in pieces(unicodedata.normalize("NFC", " ".join(text.split()))):
        if is_maths:
            runs.append((True, _formula(part)))
        else:
            italic = _SYMBOL.split(part)
            for words, symbol in itertools.zip_longest(italic[::2], italic[1::2]):
                runs += map(_letter, _LETTER_AND_MARKS.findall(words))
                runs += [(True, symbol)] if symbol else []
    source = ""
    for is_maths, run in itertools.groupby(runs, key=lambda run: run[0]):
        parts = [part for _, part in run]
        if is_maths:
            source += f"${_joined(parts)}$"
        else:
            source += re.sub("-(?=-)", "-{}", "".join(parts)).replace(" = ", "~=~")
    return source


def stand_ins(lines: list[str]) -> list[str]:
    """Return definitions for the commands in these lines that need a package."""
    used = set(re.findall(r"\\[a-zA-Z]+", "\n".join(lines)))
    return [rf"\providecommand{{{x}}}{{{y}}}%" for x, y in _STAND_INS.items() if x in used]


def _joined(parts: list[str]) -> str:
    """Join pieces of a formula, with a space where a command would run into a letter."""
    return "".join(f" {x}" if i and x[0].isalpha() else x for i, x in enumerate(parts))


def _formula(source: str) -> str:
    """Return a formula without active characters. In TeX, ^^ can spell even a backslash."""
    parts = []
    for token in re.findall(r"\\[!-~]|.[\u0300-\u036f]*", source.replace("^^", "^{}^")):
        if token.isascii():
            parts.append(f"\\{token}" if token in ("%", "#", "&") else token)
        else:
            is_maths, part = _letter(token)
            parts.append(f"{part} " if is_maths else rf"\mbox{{{part}}}")
    return "".join(parts).strip()


def _letter(letter: str) -> tuple[bool, str]:
    """Return whether a character with its accents is set as mathematics, and its source."""
    if letter in _TEXT or (letter.isascii() and letter.isprintable()):
        return False, _TEXT.get(letter, letter)
    if letter in _MATHS:
        return True, _MATHS[letter]
    if len(letter) == 1 and ("α" <= letter <= "ω" or "Α" <= letter <= "Ω") and letter.isalpha():
        name = unicodedata.name(letter).split()[-1]
        return True, "\\" + (name.lower() if letter.islower() else name.capitalize())

    base, *marks = list(unicodedata.normalize("NFD", letter))
    if marks:
        is_maths, source = _letter(base)
        accents = _MATHS_ACCENTS if is_maths else {x: f"\\{y}" for x, y in _ACCENTS.items()}
        if len(marks) == 1 and marks[0] in accents and (is_maths or base.isascii()):
            return is_maths, f"{accents[marks[0]]}{{{source}}}"
    elif (plain := unicodedata.normalize("NFKC", letter)) != letter and len(plain) == 1:
        script = {"<sub>": "_", "<super>": "^"}.get(unicodedata.decomposition(letter).split()[0])
        return (True, f"{{}}{script}{{{_formula(plain)}}}") if script else _letter(plain)
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop, so it shows the code.
    codes = " ".join(f"U+{ord(x):04X}" for x in letter)
    own = letter if letter.isprintable() else ""
    return False, rf"\ifdefined\Umathchar{{{own}}}\else{{[{codes}]}}\fi{{}}"
