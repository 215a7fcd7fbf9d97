"""Replaces the published results by those of this run, in a form small enough to commit."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from copula_mmd.study.columns import STATISTICS, with_mcse


def refresh(folder: Path, summary: Path, findings: Path, figures: Iterable[Path]) -> None:
    shutil.rmtree(folder / "figures", ignore_errors=True)
    (folder / "figures").mkdir(parents=True)
    shutil.copyfile(findings, folder / findings.name)
    _shrink_summary(summary, folder / summary.name)
    for path in figures:
        _shrink_picture(path, folder / "figures" / path.name)


def _shrink_summary(source: Path, target: Path) -> None:
    """Single precision keeps seven digits, of which the Monte Carlo error leaves two or three."""
    table = pq.read_table(source)
    measures = list(with_mcse(*STATISTICS))
    fields = (x.with_type(pa.float32()) if x.name in measures else x for x in table.schema)
    pq.write_table(
        table.cast(pa.schema(fields, table.schema.metadata)),
        target,
        compression="zstd",
        compression_level=19,
        use_dictionary=[name for name in table.column_names if name not in measures],
        use_byte_stream_split=measures,
    )


def _shrink_picture(source: Path, target: Path) -> None:
    """A palette of 256 colours looks the same, at a third of the size."""
    with Image.open(source) as picture:
        small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        small.save(target, optimize=True, dpi=picture.info["dpi"])
