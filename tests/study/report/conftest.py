"""Results with chosen values, so that a test knows what a figure or a finding must show."""

import itertools
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pytest

from copula_mmd.study.design.columns import ESTIMATOR, STATISTICS, SUMMARY
from copula_mmd.study.files import storage
from copula_mmd.study.report.figures.draw import draw
from copula_mmd.study.report.findings.checking import check
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.spec.reports import FigureSpec, FindingSpec

CELL = {"family": "gaussian", "tau": 0.5, "n": 100, "d": 2, "contamination": "top-left"}


class Results(NamedTuple):
    summary: pd.DataFrame
    estimates: object

    def draw(self, style=None, /, **keys):
        return draw(FigureSpec.model_validate(keys), self.summary, self.estimates, style or {})

    def check(self, **keys):
        finding = FindingSpec.model_validate({"claim": "A claim."} | keys)
        return list(check(finding, self.summary, self.estimates))


def _estimator(label):
    """`cml`, `mmd normal 0.4`, or any other text for a user's function, as `mine trim=0.1`."""
    method, *options = label.split(" ")
    if " trim=" in label:
        return {"estimator": label, "method": "function", "trim": float(label.split("=")[1])}
    if method != "mmd":
        return {"estimator": label, "method": label if label in ("cml", "itau") else "function"}
    scale, gamma = options
    described = {"method": "mmd", "kernel": "gaussian", "scale": scale, "gamma": float(gamma)}
    return {"estimator": f"mmd {scale} γ={gamma}", **described}


@pytest.fixture
def results(tmp_path):
    def build(value, estimators=("cml",), mcse=0.001, fits=None, counts=None, **axes):
        """Every measure of a row is value(row). fits(row) gives its per-fit columns."""
        rows, singles = [], []
        for cell, label in itertools.product(itertools.product(*axes.values()), estimators):
            row = dict.fromkeys(ESTIMATOR) | CELL | dict(zip(axes, cell, strict=True))
            row |= {"cell": str(cell), **_estimator(label)}
            row |= {"estimand": "tau", "replicates": 100, "failed": 0} | (counts or {})
            error = mcse(row) if callable(mcse) else mcse
            for name in STATISTICS:
                row |= {name: value(row), f"{name}_mcse": error}
            rows += [row, row | {"estimand": "theta", **dict.fromkeys(STATISTICS, 99.0)}]
            own = pd.DataFrame(fits(row) if fits else {"tau_hat": [0.5]})
            singles.append(own.assign(cell=row["cell"], estimator=row["estimator"]))
        summary, estimates = tmp_path / "summary.parquet", tmp_path / "estimates.parquet"
        table = pd.DataFrame(rows)
        table = table.reindex(columns=list(dict.fromkeys([*SUMMARY, *table])))
        names = {label: label.partition(" ")[0] for label in estimators if " trim=" in label}
        titles = {key: key for key in table["contamination"]}
        notes = {"names": names, "contaminations": titles, "share_draws": []}
        storage.write(summary, pa.Table.from_pandas(table, preserve_index=False), notes)
        pd.concat(singles).reset_index(names="replicate").to_parquet(estimates)
        return Results(read_summary(summary), estimates)

    return build
