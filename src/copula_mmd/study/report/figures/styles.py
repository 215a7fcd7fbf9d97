"""Reads users' Matplotlib style files before any job starts, so that an edit to one redraws."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study.spec.document import Document
from copula_mmd.study.spec.reports import FigureSpec

Style = Mapping[str, str]
"""Matplotlib's settings, as a style file spells them."""

_BEFORE_A_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')


def of_figures(
    figures: Mapping[str, FigureSpec], shared: str | None, root: Path
) -> dict[str, Style]:
    """Each figure's own style, on top of the study's."""
    paths = {shared, *(figure.style for figure in figures.values())}
    read = {path: _read(root / path) for path in paths if path}
    styles: dict[str, Style] = {}
    for name, figure in figures.items():
        files = [read[x] for x in (shared, figure.style) if x]
        styles[name] = {key: value for settings in files for key, value in settings.items()}
    return styles


def _read(path: Path) -> Style:
    """Matplotlib's own reader passes over a mistake with a warning, which no one would see."""
    import matplotlib  # Slow, and most studies have no style.

    known, settings = matplotlib.RcParams(), {}
    for number, line in enumerate(Document.read(path).text.splitlines(), start=1):
        if not (content := _BEFORE_A_COMMENT.findall(line)[0].strip()):
            continue
        key, colon, value = (part.strip() for part in content.partition(":"))
        place = f"{path}, line {number}"
        if not colon:
            raise InputError(f"{place}: expected a line of the form `key: value`")
        if key not in known.validate:
            nearest = difflib.get_close_matches(key, known.validate, n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(f"{place}: Matplotlib has no setting {key!r}.{hint}")
        settings[key] = re.sub(r'^"(.*)"$', r"\1", value)
        try:
            known.validate[key](settings[key])
        except (ValueError, TypeError) as error:
            hint = " A # starts a comment: write a colour without it." if "#" in line else ""
            raise InputError(f"{place}: {key}: {error}.{hint}") from None
    return settings
