"""How families and their parameters are written for a reader."""

import re

from copula_mmd.models import COPULAS

SYMBOLS = {"tau": "τ", "theta": "θ", "df": "df", "delta": "δ", "psi1": "ψ₁", "psi2": "ψ₂"}


def family_title(name: str) -> str:
    """Its class's name, with a dash between two people.

    >>> family_title("bb1"), family_title("marshall-olkin")
    ('BB1', 'Marshall–Olkin')
    >>> family_title("plugins/fgm.py:FGM"), family_title("auto")
    ('FGM', 'Auto')
    """
    if name in ("auto", "vine"):
        return name.capitalize()
    if name not in COPULAS:  # A user's own, by its label or by its name in its file.
        return name.rpartition(".py:")[2]
    return re.sub("(?<=[a-z])(?=[A-Z])", "–", COPULAS[name].__name__)
