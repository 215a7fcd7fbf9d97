"""A legend in as few lines as the page's width allows."""

import math
from collections.abc import Sequence

import matplotlib.figure
import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend

from copula_mmd.study.report.figures.typesetter import Typesetter


def add_legend(
    page: matplotlib.figure.Figure,
    typesetter: Typesetter,
    entries: Sequence[tuple[str, Artist]],
    inches: float,
    handle_length: float,
) -> Legend:
    size = rcParams["legend.fontsize"]
    em = FontProperties(size=size).get_size_in_points() / 72
    handle = em * (handle_length + rcParams["legend.handletextpad"])
    spacing = em * rcParams["legend.columnspacing"]
    room = inches - 2 * em * rcParams["legend.borderpad"]
    blocks = [typesetter.block(text, room - handle, size) for text, _ in entries]
    widths = [handle + block.width + spacing for block in blocks]

    columns = 1
    for lines in range(1, len(entries)):
        wanted = math.ceil(len(entries) / lines)
        if sum(map(max, np.array_split(widths, wanted))) - spacing <= room:  # As Matplotlib splits.
            columns = wanted
            break
    return page.legend(
        [artist for _, artist in entries],
        [block.text for block in blocks],
        loc="lower center",
        borderaxespad=0,
        ncols=columns,
        handlelength=handle_length,
    )
