import pickle

import numpy as np
import pytest

import copula_mmd as cm
from copula_mmd.api import choice
from copula_mmd.api.request import Request
from copula_mmd.data.dataset import prepare
from copula_mmd.data.samples import Samples
from copula_mmd.inference.selection import by_inliers, candidates, rank_families
from copula_mmd.models import COPULAS
from copula_mmd.outliers.screened import Screened

X = cm.Gumbel.from_tau(-0.6, rotation=270).rvs(1000, rng=0)
FIVE = ["gaussian", "student", "clayton", "gumbel", "frank"]


def batch(copula, replicates, n):
    return Samples.ranked(copula.rvs(replicates * n, rng=1).reshape(replicates, n, -1))


def share(name, copula, replicates, n, families=None, criterion="mmd"):
    estimators = candidates(criterion, copula.d, families)
    ranking = rank_families([batch(copula, replicates, n)], criterion, estimators)
    return np.mean([ranking.candidates[k].model.family.name == name for k in ranking.best])


@pytest.mark.parametrize("criterion", ["reweighted", "mmd", "aic"])
def test_every_family_is_shown_in_order_with_the_rotations_that_fit(criterion):
    selection = cm.select(X, criterion=criterion)
    # One of the larger families that hold Gumbel's often wins by chance.
    best, simple = selection.best, next(c.fit for c in selection if len(c.fit.parameters) == 1)
    assert (simple.family, simple.rotation) == ("gumbel", 270)
    assert best.copula == selection[0].fit.copula
    assert simple.tau == cm.fit(X, "gumbel", rotation=270, method=best.method).tau
    families = [
        cls.family for cls in COPULAS.values() if cls.family.has_density or criterion != "aic"
    ]
    expected = {(f.name, r) for f in families for r in ((0,) if f.rotations == (0,) else (90, 270))}
    assert {(c.fit.family, c.fit.rotation) for c in selection} == expected
    assert (np.diff([c.score for c in selection]) >= 0).all()
    assert "gumbel (rotation 270)" in selection.summary()
    assert "<th>frank</th>" in selection._repr_html_()


def test_the_misfit_is_the_mmd_under_one_kernel():
    u = cm.pseudo_observations(X)
    for candidate in cm.select(X, ["student", "joe"], gamma=0.8):
        assert candidate.misfit == pytest.approx(cm.mmd_squared(u, candidate.fit.copula), rel=0.01)


def test_aic_is_pyvinecopulibs():
    u = cm.pseudo_observations(X)
    for candidate in cm.select(X, ["student", "frank", "clayton"], criterion="aic"):
        assert candidate.score == pytest.approx(candidate.fit.to_pyvinecopulib().aic(u))


@pytest.mark.parametrize("tau", [0.3, 0.8])
def test_degrees_of_freedom_seldom_earn_their_place_on_gaussian_data(tau):
    # 2.3% in theory, and about half without a price. 8% is 6.6 Monte Carlo errors above.
    assert share("student", cm.Gaussian.from_tau(tau), 300, 500, ["gaussian", "student"]) < 0.08


def test_heavy_tails_earn_them():
    assert share("student", cm.Student.from_tau(0.5, df=3), 20, 1000) >= 0.9


def test_a_matrix_must_earn_its_entries():
    matrix = cm.Gaussian([[1, 0.8, 0.3], [0.8, 1, 0.3], [0.3, 0.3, 1]])
    assert share("gaussian", matrix, 20, 300, ["gaussian", "frank"]) == 1
    assert share("frank", cm.Frank.from_tau(0.3, d=4), 20, 300, ["gaussian", "frank"]) >= 0.8


def test_the_penalty_of_a_matrix_is_twice_what_its_free_entries_gain_by_chance():
    # At independence the entries are uncorrelated, so holding all at 0 loses half the full price.
    samples, gaussian = batch(cm.Gaussian(0.0, d=3), 250, 200), candidates("mmd", 3, ["gaussian"])
    ranking, independent = rank_families([samples], "mmd", gaussian), cm.Gaussian(0.0)
    held = [
        np.mean([cm.mmd_squared(u[:, p], independent) for p in samples.pairs]) for u in samples.u
    ]
    gain = held - ranking.misfit[:, 0]
    # The mean gain has a Monte Carlo error of 3.5%.
    assert gain.mean() == pytest.approx(ranking.penalty.mean() * 3 / 2 / 2, rel=0.2)


@pytest.mark.parametrize("criterion", ["reweighted", "mmd"])
def test_a_batch_chooses_as_single_samples_do(criterion):
    samples, names = batch(cm.Frank(3), 6, 60), ["frank", "gumbel", "student"]
    tau = rank_families([samples], criterion, candidates(criterion, 2, names)).best_tau(samples)
    assert tau[:, 0].tolist() == [
        cm.select(u, names, criterion=criterion).best.tau for u in samples.u
    ]


def test_ignoring_suspects_scores_the_sound_rows_and_fits_them_all():
    u = np.r_[cm.Gaussian(0.7).rvs(950, rng=0), [0, 1] + 0.001 * X[:50]]
    robust, sound = (
        cm.select(u, criterion="mmd", ignore_suspects=True),
        cm.select(u[:950], criterion="mmd"),
    )
    assert [c.score for c in robust] == [c.score for c in sound]
    assert (robust.set_aside, robust.best.n, robust.best.family) == (50, 1000, sound.best.family)
    assert cm.select(u, criterion="mmd").best.family != "gaussian"


@pytest.mark.parametrize("cls", [cm.Gaussian, cm.Student, cm.Gumbel, cm.Frank])
def test_by_default_outliers_have_no_say_in_the_choice(cls):
    u = cls.from_tau(0.5).rvs(2000, rng=0)
    u[:200, 0] = -999
    spoilt, sound = cm.select(u, FIVE), cm.select(u[200:], FIVE)
    assert (spoilt.best.family, spoilt.set_aside >= 200) == (cls.family.name, True)
    assert spoilt[0].score == pytest.approx(sound[0].score, rel=0.02)


@pytest.mark.parametrize("cls", [cm.Gaussian, cm.Student, cm.Clayton])
def test_the_default_rule_works_above_two_dimensions(cls):
    assert share(cls.family.name, cls.from_tau(0.4, d=4), 3, 600, FIVE, "reweighted") == 1


def test_independence_and_a_family_without_a_density_can_win():
    chosen = [cm.fit(cm.Independence().rvs(1000, rng=seed)).family for seed in range(12)]
    assert chosen.count("independence") >= 6  # It wins about five samples in six.
    fit = cm.select(cm.MarshallOlkin(0.6).rvs(1000, rng=0), [*FIVE, "marshall-olkin"]).best
    assert (fit.family, fit.method) == ("marshall-olkin", "mmd")


@pytest.mark.parametrize(
    ("options", "criterion", "method"),
    [
        ({}, "reweighted", "reweighted"),
        ({"method": "CML"}, "aic", "cml"),
        ({"gamma": 0.8}, "mmd", "mmd"),
        ({"method": "itau"}, "reweighted", "itau"),
    ],
)
def test_a_fit_without_a_family_takes_the_best(options, criterion, method):
    fit, best = cm.fit(X, **options), cm.select(X, criterion=criterion).best
    assert (fit.family, fit.rotation, fit.method) == (best.family, best.rotation, method)


def test_a_rotation_needs_a_family():
    with pytest.raises(cm.InputError, match="need a family"):
        cm.fit(X, rotation=90)


def test_identical_columns_select_something_at_the_boundary():
    assert cm.select(X[:50, [0, 0]]).best.status == "boundary"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"families": []}, "families is empty"),
        ({"families": "gumble"}, "Did you mean 'gumbel'"),
        ({"families": ["marshall-olkin"], "criterion": "aic"}, "needs a density"),
        ({"criterion": "bic"}, "Unknown criterion"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cm.select(X, **options)


def test_a_selection_is_a_sequence_of_its_candidates():
    selection = cm.select(cm.Frank(5).rvs(100, rng=0), ["frank", "gaussian"])
    assert (len(selection), selection[0].fit) == (2, selection.best)


def test_among_many_columns_one_dependent_pair_sends_only_the_matrices_on(monkeypatch):
    monkeypatch.setattr(choice, "MOST_COLUMNS_FOR_ALL", 4)
    monkeypatch.setattr(choice, "TRIAL_COLUMNS", 4)
    x = cm.Independence(d=7).rvs(200, rng=0)
    x[:, [2, 5]] = cm.Clayton(3).rvs(200, rng=1)
    request = Request(None, "cml", {})
    selection = choice.choose_family(Screened.of(prepare(x)), request, lambda stage: None)
    assert {entry.estimator.model.name for entry in selection} == {"gaussian", "student"}


@pytest.mark.parametrize("criterion", ["reweighted", "mmd", "aic"])
def test_without_a_family_of_one_parameter_both_signs_are_tried(criterion):
    best = cm.select(X[:300], ["bb8"], criterion=criterion).best
    assert best.rotation in (90, 270)
    assert best.tau == pytest.approx(-0.6, abs=0.1)


def test_a_winner_with_negative_dependence_and_no_rotation_is_kept():
    def cdf(u, v, theta):
        return u * v / (1 - theta * (1 - u) * (1 - v))

    family = cm.define_family("amh", cdf=cdf, parameters={"theta": (-1, 0)})
    selection = cm.select(family(-0.9).rvs(2000, rng=0), [family, "independence"])
    assert selection.best.family == "amh"
    assert selection.best.rotation in (0, 180)


def test_rows_that_are_zero_in_both_columns_do_not_hide_negative_dependence():
    x = np.maximum(cm.Clayton.from_tau(-0.3, rotation=90).rvs(2000, rng=0) - 0.85, 0)
    best = cm.select(x, ["clayton", "gumbel"]).best
    assert best.rotation in (90, 270)
    assert best.tau < -0.15


def test_a_search_that_starts_at_the_far_end_crosses_independence():
    # Two rare events that never coincide, which the pilot takes for perfect dependence.
    x = np.maximum(cm.Gaussian.from_tau(-0.6).rvs(3000, rng=0) - 0.95, 0)
    with pytest.warns(cm.CopulaWarning):
        gaussian, frank = (cm.select(x, [name])[0] for name in ("gaussian", "frank"))
    assert gaussian.misfit == pytest.approx(frank.misfit, abs=0.5)


def test_a_short_sample_in_the_batch_changes_no_other_samples_scores():
    short, long = (batch(cm.Gumbel(2), 1, n) for n in (10, 3000))
    estimators = candidates("reweighted", 2, FIVE)
    together = rank_families([short, long], "reweighted", estimators)
    alone = rank_families([long], "reweighted", estimators)
    assert together.misfit[1] == pytest.approx(alone.misfit[0])


@pytest.mark.parametrize("tau", [0.1, 0.5, 0.9])
def test_pooled_pairs_give_the_tau_of_a_search_over_all_their_rows(monkeypatch, tau):
    x = cm.Clayton.from_tau(tau, d=5).rvs(300, rng=0)
    x[:20, 1] = np.nan
    samples = prepare(x, "omit").samples
    estimators = candidates("reweighted", 5, ["clayton", "gumbel", "frank"])
    monkeypatch.setattr(by_inliers, "_LEAST_GAIN", 1e-6)
    whole = rank_families([samples], "reweighted", estimators)
    monkeypatch.setattr(by_inliers, "_MOST_UNPOOLED", 0)
    pooled = rank_families([samples], "reweighted", estimators)
    assert pooled.tau == pytest.approx(whole.tau, abs=2e-4)


def test_a_selection_can_be_pickled_and_its_candidates_say_what_they_are():
    selection = cm.select(X, ["gumbel", "frank"])
    assert pickle.loads(pickle.dumps(selection)).summary() == selection.summary()
    assert "gumbel (rotation 270)" in repr(selection[0])
    assert len(set(selection)) == len(selection)
