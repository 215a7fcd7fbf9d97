"""Cells of the paper's study, against 2,000 replicates computed independently of this code."""

from pathlib import Path

import numpy as np
import pandas as pd

SCENARIO = """
data:
  - {family: gaussian, tau: 0.5, n: 1000}
  - {family: gaussian, tau: 0.5, n: 1000, contamination: top-left, epsilon: 0.01}
  - {family: gaussian, tau: 0.5, n: 100, contamination: top-left, epsilon: 0.1}
  - family: gaussian
    tau: 0.5
    n: 1000
    contamination: [top-left, bottom-left, uniform, "gaussian:-0.8"]
    epsilon: 0.05
  - {family: clayton, tau: 0.5, n: 1000, contamination: top-left, epsilon: 0.05}
  - {family: marshall-olkin, theta: 0.5, n: 1000, contamination: top-left, epsilon: 0.05}
estimators: [{method: [itau, cml, mmd], scale: [uniform, normal]}]
"""


def test_bias_and_mse_agree_within_four_monte_carlo_errors(folder):
    folder.run(SCENARIO)
    reference = pd.read_csv(Path(__file__).parents[2] / "reference/study_cells.csv")
    key = ["family", "n", "contamination", "epsilon", "method", "scale", "gamma"]
    ours = folder.table("summary").query("estimand == 'tau'")
    both = reference.merge(ours, on=key, suffixes=("", "_ours"))
    assert len(both) == len(reference) == len(ours)
    for name in ("bias", "mse"):
        mcse = np.hypot(both[f"{name}_mcse"], both[f"{name}_mcse_ours"])
        assert both[~(abs(both[name] - both[f"{name}_ours"]) < 4 * mcse)].empty
