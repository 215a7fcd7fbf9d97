"""Fits against the values in tests/reference, at the tolerances stated there."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from copula_mmd.data.samples import Samples
from copula_mmd.methods import Estimator

REFERENCE = Path(__file__).parents[1] / "reference"


@pytest.mark.parametrize(
    "row",
    list(pd.read_csv(REFERENCE / "estimates.csv").itertuples()),
    ids=lambda row: f"{row.sample}-{row.method}-{row.kernel}-{row.scale}",
)
def test_estimates(row):
    data = pd.read_csv(REFERENCE / "samples" / f"{row.sample}.csv").to_numpy()
    options, tolerance = {}, 1e-4
    if row.method == "mmd":
        options = {"kernel": row.kernel, "scale": row.scale, "gamma": row.gamma}
        tolerance = 3e-4 if row.kernel == "gaussian" else 1e-3
    estimator = Estimator.resolve(row.family, method=row.method, **options)
    assert estimator.fit(Samples.ranked(data[None])).tau == pytest.approx(row.tau, abs=tolerance)


def test_descent_lands_where_the_r_package_does():
    samples = pd.read_csv(REFERENCE / "mmdcopula_samples.csv", index_col="sample")
    fits = pd.read_csv(REFERENCE / "mmdcopula_fits.csv").query("family != 'marshall-olkin'")
    gaps = []
    for row in fits.itertuples():
        estimator = Estimator.resolve(
            row.family, scale=row.scale, gamma=row.gamma, solver="descent"
        )
        data = Samples.ranked(samples.loc[row.sample].to_numpy()[None])
        gaps.append(abs(estimator.fit(data, np.array([row.start])).tau.item() - row.tau))
    assert np.median(gaps) < 0.006
    assert max(gaps) < 0.02
