"""The joint model's figures in docs/joint.md: `python benchmarks/joint.py [RETURNS.csv]`.

The file holds daily log returns, a column a stock, after a column of dates.
"""

import sys
import time

import numpy as np
import pandas as pd
from scipy import stats

import copula_mmd as cm


def shortfall(returns):
    loss = -cm.fit(returns, "student").joint().rvs(100_000, rng=0).mean(axis=1)
    return loss[loss >= np.quantile(loss, 0.99)].mean()


def misprints(returns, choices=50):
    """A price that is ten times too large or too small spoils two returns."""
    clean, changes = shortfall(returns), []
    for seed in range(choices):
        rng, spoilt = np.random.default_rng(seed), returns.copy()
        for cell in rng.choice(returns[:-1].size, 15, replace=False):
            day, stock = divmod(cell, returns.shape[1])
            spoilt[day : day + 2, stock] += rng.choice([-1, 1]) * np.log(10) * np.array([1, -1])
        changes.append(abs(shortfall(spoilt) / clean - 1))
    median, worst = np.median(changes), max(changes)
    print(f"shortfall {clean:.4f}; misprints move it by {median:.1%}, at worst {worst:.1%}")


def coverage(samples=200, n=300):
    copula, law = cm.Gumbel(2), stats.genextreme(-0.1, 100, 30)
    level = law.ppf(0.95)
    truth = [copula.cdf([0.95, 0.95]) - 0.9, law.ppf(copula.hinv1([0.95, 0.9]))]
    truth += list(law.ppf([0.99, 0.999]))

    def questions(joint):
        both = joint.probability(above={0: level, 1: level})
        return [both, joint.quantile(1, 0.9, given={0: level}), *joint.quantile(0, [0.99, 0.999])]

    hits = []
    for seed in range(samples):
        joint = cm.fit(law.ppf(copula.rvs(n, rng=seed)), "gumbel", method="cml").joint()
        low, high = joint.confidence_interval(questions)
        hits.append((low <= truth) & (truth <= high))
    share = np.mean(hits, axis=0)
    print("coverage", share, "±", np.sqrt(share * (1 - share) / samples).round(3))


def speed():
    for family in (cm.Gaussian, cm.Student, cm.Gumbel):
        for d in (2, 10, 100):
            fit = cm.fit(family.from_tau(0.4, d=d).rvs(500, rng=0), family, method="itau")
            joint = fit.joint(margins=dict.fromkeys(range(d), stats.norm()))
            start = time.process_time()
            chance = joint.probability(above=dict.fromkeys(range(d), 4.0))
            middle = time.process_time()
            joint.rvs(10_000, rng=0, given={0: 3.0})
            print(
                f"{fit.family} d={d}: chance {chance:.2g} ± {chance.standard_error / chance:.2%} "
                f"in {middle - start:.3f} s; draws in {time.process_time() - middle:.2f} s"
            )


if __name__ == "__main__":
    speed()
    coverage()
    for path in sys.argv[1:]:
        misprints(pd.read_csv(path, index_col=0).to_numpy())
