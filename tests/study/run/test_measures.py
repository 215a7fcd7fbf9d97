"""The extra measures of a scenario, each against a figure that is known otherwise."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import copula_mmd as cm
from copula_mmd.errors import InputError
from copula_mmd.methods import Estimator
from copula_mmd.study.replay import replay


def test_the_standard_error_matches_the_observed_spread(folder):
    folder.run("""
        replicates: 300
        data: {family: gumbel, rotation: 270, tau: -0.4, n: 200}
        estimators: [{method: cml, measure: standard-error, interval: asymptotic}]
    """)
    tau, theta = folder.table("summary").itertuples()
    assert tau.standard_error == pytest.approx(tau.sd, abs=4 * tau.sd_mcse)
    assert folder.table("estimates").studentised.std() == pytest.approx(1, abs=0.17)
    assert theta.coverage == tau.coverage == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / 300))


@pytest.mark.parametrize("contamination", ["top-left", "frank:-0.8"])
def test_the_distance_is_to_the_ranks_of_a_large_contaminated_sample(folder, contamination):
    scenario = f"""
        replicates: 2
        data: {{family: clayton, tau: 0.5, n: 100, contamination: "{contamination}", epsilon: 0.3}}
        estimators: [{{method: mmd, scale: uniform, gamma: 0.3, measure: distance}}]
    """
    folder.run(scenario)
    fit = folder.table("estimates").iloc[0]
    folder.plan(scenario.replace("n: 100,", "n: 400000,"))
    laws = replay("s", 0, root=folder.root).u, cm.Clayton.from_tau(fit.tau_hat).rvs(400_000, rng=0)
    first, second = (np.histogram2d(*u.T, 40, [[0, 1]] * 2)[0].ravel() / len(u) for u in laws)
    centres = (np.indices((40, 40)).reshape(2, -1).T + 0.5) / 40
    gram = np.exp(-cdist(centres, centres, "sqeuclidean") / 0.3**2)
    assert fit.distance == pytest.approx(np.sqrt((first - second) @ gram @ (first - second)), 0.05)
    assert fit.best_distance <= fit.distance
    sampling = np.sqrt(8 / 100) * (1 + np.sqrt(-np.log(0.025)))
    ranking = np.sqrt(16 * 2 / 0.3**2 * np.log(4 / 0.025) / 100)
    assert fit.bound == pytest.approx(fit.best_distance + sampling + ranking)


def test_an_estimate_exceeds_the_bound_only_if_it_is_far_from_the_truth(folder, monkeypatch):
    """The theorem keeps the real estimator inside, so the second estimate is spoilt."""
    fit = Estimator.fit

    def spoilt(self, samples, **options):
        estimates = fit(self, samples, **options)
        estimates.tau[1] = 0.05
        return estimates

    monkeypatch.setattr(Estimator, "fit", spoilt)
    folder.run("""
        replicates: 2
        data: {family: clayton, tau: 0.8, n: 100000}
        estimators: [{method: mmd, scale: uniform, gamma: 0.5, measure: distance}]
    """)
    fits = folder.table("estimates")
    assert fits.distance[0] < fits.bound[0] == fits.bound[1] < fits.distance[1]
    assert fits.exceeded.tolist() == [0, 1]
    assert folder.table("summary").exceeded[0] == 0.5


def test_the_bound_is_refused_for_a_kernel_that_it_does_not_cover(folder):
    with pytest.raises(InputError, match="C² on the closed cube"):
        folder.plan("""
            data: {family: frank, tau: 0.5, n: 100}
            estimators: [{method: mmd, measure: distance}]
        """)


def test_the_test_has_its_size_and_uniform_p_values_for_the_true_family(folder):
    folder.run("""
        replicates: 400
        data: {family: clayton, tau: 0.5, n: 50}
        estimators: [{method: mmd, measure: goodness-of-fit, resamples: 19}]
    """)
    fits = folder.table("estimates")
    low, high = stats.binom.interval(0.999, 400, 0.05)
    assert 0 < low <= fits.rejected.sum() <= high < 40
    assert (fits.rejected == (fits.p_value <= 0.05)).all()
    fifths = np.bincount((np.rint(20 * fits.p_value).astype(int) - 1) // 4, minlength=5)
    assert stats.chisquare(fifths).pvalue > 0.001


def test_the_test_rejects_a_wrong_family(folder):
    folder.run("""
        replicates: 10
        data: {family: clayton, tau: 0.6, n: 200}
        estimators: [{method: mmd, family: gumbel, measure: goodness-of-fit, resamples: 19}]
    """)
    assert folder.table("summary").rejected.tolist() == [1]


def test_selection_records_the_family_and_its_rotation(folder):
    folder.run("""
        replicates: 4
        data: {family: clayton, rotation: 90, tau: -0.5, n: 500}
        estimators: [{family: auto, criterion: [mmd, aic]}]
    """)
    fits = folder.table("estimates")
    # At this τ, Joe's copula at 270 is all but the same, and BB1, BB7 and BB8 hold one of them.
    alike = {"clayton@90", "joe@270", "bb1@90", "bb7@90", "bb7@270", "bb8@270"}
    assert "clayton@90" in set(fits.selected_family) <= alike
    assert (fits.correct == (fits.selected_family == "clayton@90")).all()
    summary = folder.table("summary").set_index("estimator").correct
    assert summary.to_dict() == fits.groupby("estimator").correct.mean().to_dict()


def test_the_worst_pair_and_ties(folder):
    folder.run("""
        replicates: 2
        data: {family: gaussian, tau: 0.3, n: 300, d: 3, levels: 5}
        estimators: [{method: itau, measure: worst-pair}]
    """)
    x = replay("s", 1, root=folder.root).x
    taus = [cm.fit(x[:, pair], "gaussian", method="itau").tau for pair in ([0, 1], [0, 2], [1, 2])]
    assert len(np.unique(x)) == 5
    assert folder.table("estimates").worst_error[1] == pytest.approx(
        max(abs(t - 0.3) for t in taus)
    )
