"""The joint model's figures in docs/joint.md: `python benchmarks/joint.py [RETURNS.csv]`.

The file holds daily log returns, a column a stock, after a column of dates.
"""

import sys
import time

import numpy as np
import pandas as pd
from scipy import stats

import copula_mmd as cm
from copula_mmd.joint.fitted_margin import FittedMargin, Resample
from copula_mmd.joint.form import Form

TAILS = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "Student, 3 df": stats.t(3),
    "Pareto, shape 0.7": stats.genpareto(0.7),
}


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

    ends = []
    for seed in range(samples):
        joint = cm.fit(law.ppf(copula.rvs(n, rng=seed)), "gumbel", method="cml").joint()
        ends.append(joint.confidence_interval(questions))
    report("Gumbel copula", ends, truth)


def report(name, ends, truth):
    low, high = np.swapaxes(ends, 0, 1)
    share = np.mean((low <= truth) & (truth <= high), axis=0)
    error, length = np.sqrt(share * (1 - share) / len(ends)), np.median(high - low, axis=0) / truth
    print(name, "coverage", share.round(3), "±", error.round(3), "length", length.round(2))


def tail_coverage(name, n, samples=200, resamples=200):
    """The steps of `confidence_interval` for one margin alone, which saves refitting a copula."""
    law, chances, rng = TAILS[name], [0.99, 0.999], np.random.default_rng(n)
    ends = []
    for x in law.rvs((samples, n), random_state=rng):
        column = x, np.ones(n), Form.of(x, low=x.min()), n  # The lower tail is not needed.
        margin = FittedMargin.of(*column)
        counts = rng.multinomial(n, np.ones(n) / n, resamples)
        found = [margin.resampled(*column, Resample.of(t, rng)).ppf(chances) for t in counts]
        ends.append(np.quantile(found, [0.025, 0.975], axis=0, method="weibull"))
    report(f"{name}, n={n}", ends, law.ppf(chances))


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
    for name in TAILS:
        for n in (100, 300, 2000):
            tail_coverage(name, n)
    for path in sys.argv[1:]:
        misprints(pd.read_csv(path, index_col=0).to_numpy())
