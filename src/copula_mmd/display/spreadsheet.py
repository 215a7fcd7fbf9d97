"""Users' text in a CSV file, where a spreadsheet would run whatever starts like a formula."""

import re

# Some locales split a line at semicolons or tabs, and a cell then starts after each.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])')


def as_text(cell: str) -> str:
    """
    >>> as_text("=1+1"), as_text("a-b"), as_text("a;@b")
    ("'=1+1", 'a-b', "a;'@b")
    """
    return _FORMULA.sub("'", cell)
