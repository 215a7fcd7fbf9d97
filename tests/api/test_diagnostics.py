import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from scipy.special import ndtri

import copula_mmd as cm


def contaminated(copula, n, count, columns=(0, 1)):
    u = copula.rvs(n, rng=0)
    u[:count, columns] = [0, 0.999] + 0.001 * np.random.default_rng(1).random((count, 2))
    return u


def axes():
    return Figure().add_subplot()


@pytest.mark.filterwarnings("ignore:The data have positive")
def test_scores_belong_to_the_data_and_not_to_the_fit():
    u = contaminated(cm.Gumbel(2), 300, 12)
    fits = cm.fit(u, "gumbel"), cm.fit(u, "clayton", rotation=90, method="cml")
    assert np.array_equal(fits[0].outlier_scores, fits[1].outlier_scores)
    assert set(fits[0].suspects) == set(np.flatnonzero(fits[0].outlier_scores > 0))


@pytest.mark.parametrize(
    ("values", "columns", "said"),
    [
        (lambda e: -999, ["volume"], "60 rows with volume = -999"),
        (lambda e: 50 + e[:, :1], ["volume"], r"60 gross errors in volume, such as 5\d"),
        (
            lambda e: [-1, 1.5] + 0.03 * e,
            ["price", "volume"],
            r"a group of 6\d rows near \(price = -",
        ),
    ],
)
def test_what_was_found_is_said_in_the_datas_units(values, columns, said):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(ndtri(cm.Gaussian(0.7).rvs(1000, rng=rng)), columns=["price", "volume"])
    data.index += 500
    data.loc[:559, columns] = values(rng.normal(size=(60, 2)))
    fit = cm.fit(data, "gaussian")
    data[:] = 0  # The fit has its own copy.
    found = fit.outliers[0]
    assert re.match(said, found.description)
    assert (list(found.columns), found.share) == (columns, pytest.approx(0.06, abs=0.004))
    assert set(found.rows) >= set(range(500, 560))
    assert str(found) in " ".join(fit.summary().split())
    drawn = [text.get_text() for text in fit.plot(axes()).findobj(Text)]
    assert str(found) in [" ".join(text.split()) for text in drawn]


def test_a_gross_error_is_suspect_although_its_rank_is_plausible():
    z = ndtri(cm.Gaussian(0.7).rvs(500, rng=0))
    worst = z[:, 0].argmax()
    without, z[worst, 0] = cm.fit(np.delete(z, worst, axis=0), "gaussian"), 1000
    fit = cm.fit(z, "gaussian")
    assert (fit.suspects.tolist(), fit.tau) == ([worst], without.tau)
    assert fit.outliers[0].description == "1 row with column 0 = 1000"


def test_a_lone_odd_row_is_no_suspect_but_has_the_highest_score():
    fit = cm.fit(contaminated(cm.Gaussian(0.7), 1000, 1), "gaussian")
    assert (len(fit.suspects), fit.outlier_scores.argmax()) == (0, 0)
    assert fit.weights[0] < 0.01


@pytest.mark.parametrize("count", [10, 50])
@pytest.mark.parametrize("copula", [cm.Gaussian(0.7), cm.Clayton(5), cm.Gumbel(3)], ids=repr)
def test_the_suspects_are_the_outliers_and_not_the_rows_that_they_displace(copula, count):
    fit = cm.fit(contaminated(copula, 1000, count), copula.family.name)
    assert sorted(fit.suspects[:count]) == list(range(count))
    assert len(fit.suspects) <= count + 5  # Ranking blurs a sharp edge, such as Clayton's.
    assert (np.diff(fit.outlier_scores[fit.suspects]) <= 0).all()


def test_clean_samples_seldom_have_a_suspect():
    fits = [cm.fit(cm.Gaussian(0.7).rvs(300, rng=seed), "gaussian") for seed in range(40)]
    assert sum(len(fit.suspects) > 0 for fit in fits) <= 4


def test_rows_keep_their_labels_and_positions_when_some_are_omitted():
    u = np.r_[[[np.nan, 0.5]], contaminated(cm.Gaussian(0.8), 200, 3)]
    assert sorted(cm.fit(u, "gaussian", nan_policy="omit").suspects) == [1, 2, 3]
    data = pd.DataFrame(u, index=pd.date_range("2020-01-01", periods=201))
    fit = cm.fit(data, "gaussian", nan_policy="omit")
    assert set(fit.suspects) == set(fit.outlier_scores.nlargest(3).index) == set(data.index[1:4])
    assert fit.outlier_scores.isna().tolist() == [True] + [False] * 200


def test_outliers_in_one_pair_of_many_are_found_and_shown():
    u = contaminated(cm.Gaussian(0.7, d=4), 300, 10, columns=(1, 3))
    fit = cm.fit(pd.DataFrame(u, columns=list("abcd")), "gaussian")
    assert set(range(10)) == set(fit.suspects)
    for pair, names in [(None, "bd"), (("a", "c"), "ac")]:
        ax = fit.plot(axes(), pair=pair)
        assert ax.get_xlabel()[0] + ax.get_ylabel()[0] == names
    with pytest.raises(ValueError, match="two of the columns"):
        fit.plot(axes(), pair=("a", "z"))


def test_contours_hold_their_share_of_a_rotated_copula():
    copula = cm.Clayton(2, rotation=90)
    ax = cm.fit(copula.rvs(4000, rng=0), "clayton", rotation=90).plot(axes())
    points, inner = ax.collections[0].get_offsets(), ax.collections[-1].get_paths()[-1]
    assert Path(inner.vertices).contains_points(points).mean() == pytest.approx(0.5, abs=0.03)


def test_the_plot_marks_the_suspects_and_keeps_names_as_text():
    data = pd.DataFrame(contaminated(cm.MarshallOlkin(0.9), 300, 9), columns=[r"$\oops$", "y"])
    ax = cm.fit(data, "marshall-olkin").plot(axes())
    ax.figure.draw_without_rendering()
    marked = ax.collections[1].get_offsets()
    assert (marked * [-1, 1] > 1.5).all(axis=1).sum() == 9
    assert ax.get_xlabel().startswith(r"$\oops$")


def test_the_criterion_is_least_at_the_estimate():
    u = cm.pseudo_observations(cm.Gumbel(2, rotation=270).rvs(200, rng=0))
    fit = cm.fit(u, "gumbel", rotation=270, method="mmd")
    tau, value = fit.plot_criterion(axes()).lines[0].get_data()
    near = value.argmin() + np.arange(-1, 2)  # The curve's points are 0.005 apart.
    square, linear, _ = np.polyfit(tau[near], value[near], 2)
    assert -linear / (2 * square) == pytest.approx(fit.tau, abs=0.002)
    assert value.min() == pytest.approx(cm.mmd_squared(u, fit.copula, gamma=0.4), rel=0.01)


def test_the_bandwidth_plot_shows_the_fit_at_each_gamma():
    u = contaminated(cm.Gaussian(0.7), 200, 10)
    path, cml, _ = cm.fit(u, "gaussian", scale="uniform").plot_bandwidth(axes()).lines
    for gamma, tau in path.get_xydata():
        assert tau == cm.fit(u, "gaussian", scale="uniform", gamma=gamma).tau
    assert cml.get_ydata()[0] == cm.fit(u, "gaussian", method="cml").tau


TIED = {
    "zeros": lambda u: np.maximum(u, 0.15),
    "a cap on one column": lambda u: np.minimum(u, [0.85, 1]),
    "ten values": lambda u: np.ceil(10 * u),
}


@pytest.mark.parametrize("ties", TIED)
@pytest.mark.parametrize(("family", "rotation"), [(cm.Gaussian, 0), (cm.Clayton, 90)])
def test_ties_are_not_outliers_and_hide_none(family, rotation, ties):
    u = family.from_tau(-0.6, rotation=rotation).rvs(1000, rng=0)
    options = {"family": family.family.name, "rotation": rotation}
    assert len(cm.fit(TIED[ties](u), **options).suspects) <= 5
    u[:30] = 0.999 + 0.001 * u[:30]
    suspects = cm.fit(TIED[ties](u), set_aside="groups", **options).suspects
    assert set(range(30)) <= set(suspects)
    assert len(suspects) <= 35


def test_copies_of_one_row_are_suspect_even_in_a_tail():
    x = cm.Gaussian.from_tau(0.5).rvs(1000, rng=1)
    x[:50] = -999
    assert set(cm.fit(x, "gaussian").suspects) >= set(range(50))
