"""Replaces results/published/ by the results of this run, in a form small enough to commit."""

import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from copula_mmd.errors import InputError
from copula_mmd.study.design.columns import measures_among, with_mcse
from copula_mmd.study.files.paths import FINDINGS, PUBLISHED, Paths
from copula_mmd.study.plan.load import Study, read_settings
from copula_mmd.study.report.outputs import TABLE_FORMATS

_PAGES = (Path(FINDINGS.markdown).name, Path(FINDINGS.html).name)
_HARMLESS = ("job_seconds",)
"""The settings that change no result."""


def check_publishable(study: Study, scenarios: Collection[str]) -> None:
    """Refuse, before any work, a run of these scenarios that would make a poorer record."""
    written = dict(read_settings(study.root))
    for key, value in study.settings:
        if key not in _HARMLESS and value != written[key]:
            raise InputError(
                f"publish refuses {key}={value}, which config/config.yaml does not say: "
                "nobody could verify the results from the folder. Run it without that override."
            )
    if not scenarios:
        raise InputError("publish refuses a study with no scenario.")
    for name, before in _published_replicates(study.root).items():
        now = study.plans[name].replicates if name in scenarios else 0
        if now < before:
            raise InputError(
                f"publish refuses to replace {before:,} replicates of {name} by {now:,}. "
                f"If you mean it, delete {PUBLISHED}/summary.parquet first."
            )


def _published_replicates(root: Path) -> dict[str, int]:
    try:
        with pq.ParquetFile(root / PUBLISHED / "summary.parquet") as file:
            rows = file.read(["scenario", "replicates"]).to_pylist()
    except (OSError, pa.ArrowException):  # Missing or damaged, which publishing mends.
        return {}
    return {row["scenario"]: row["replicates"] for row in rows}


def refresh(folder: Path, summary: Path, others: Iterable[Path]) -> None:
    """Build the new folder beside the old one, and only then put it in its place."""
    folder = folder.resolve()
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    if old.exists() and not folder.exists():  # The last swap was cut short.
        old.rename(folder)
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)

    folder.mkdir(exist_ok=True)
    shutil.copytree(folder, new)  # The user may keep other files there.
    for name in ("figures", "descriptions"):
        shutil.rmtree(new / name, ignore_errors=True)
        (new / name).mkdir()
    for suffix in TABLE_FORMATS:
        for path in new.glob(f"tables/*.*.{suffix}"):
            path.unlink()
    _shrink_summary(summary, new / summary.name)
    for path in others:
        if path.suffix == ".png":
            _shrink_picture(path, new / "figures" / path.name)
        elif path.suffix == ".pdf":
            shutil.copyfile(path, new / "figures" / path.name)
        elif path.as_posix() in Paths(path.parent.name).descriptions:
            shutil.copyfile(path, new / "descriptions" / f"{path.parent.name}{path.suffix}")
        elif path.name in _PAGES:
            (new / path.name).write_bytes(_relinked(path.read_bytes()))
        elif path.parent.name == "tables":
            (new / "tables").mkdir(exist_ok=True)
            shutil.copyfile(path, new / "tables" / path.name)
        else:
            shutil.copyfile(path, new / path.name)

    folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old)


def _relinked(page: bytes) -> bytes:
    """Return a page with its links mended: once published, it stands above the figures' folder."""
    return re.sub(rb'(\]\(|href=")\.\./figures/', rb"\1figures/", page)


def _shrink_summary(source: Path, target: Path) -> None:
    """Copy a summary in single precision. The Monte Carlo error leaves only two or three digits."""
    table = pq.read_table(source)
    measures = list(with_mcse(*measures_among(table.column_names)))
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
    """Copy a picture in 256 colours, which looks the same at a third of the size."""
    with Image.open(source) as picture:
        small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        small.save(target, optimize=True, dpi=picture.info["dpi"])
