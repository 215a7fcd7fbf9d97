import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from copula_mmd.data.ranks import doubled_ranks, weighted_ranks
from copula_mmd.data.samples import Samples
from copula_mmd.errors import NotApplicable
from copula_mmd.families.rotation import tau_sign
from copula_mmd.inference.covariance import standard_errors
from copula_mmd.methods import Estimator, Model
from copula_mmd.methods.reweighted.likelihood import KAPPA, correction
from copula_mmd.models import COPULAS, Clayton, Frank, Gaussian, Gumbel, Student

FAMILIES = [
    name
    for name, cls in COPULAS.items()
    if cls.family.has_density and Model.resolve(name).is_indexed_by_tau
]
CORNERS = TOP_LEFT, BOTTOM_LEFT, *_ = [(0, 1), (0, 0), (1, 0), (1, 1)]
seeded = settings(max_examples=30, deadline=None, derandomize=True)


def draw(copula, n, replicates=1, outliers=0, corner=TOP_LEFT, width=0.001):
    """The outliers are the first rows. `corner` may give one for each."""
    x = copula.rvs(n * replicates, rng=0).reshape(replicates, n, 2).copy()
    noise = np.random.default_rng(1).random((replicates, outliers, 2))
    x[:, :outliers] = np.abs(np.array(corner) - width * noise)
    return x


def fit(family, x, method="reweighted", **options):
    return Estimator.resolve(family, method=method, **options).fit(Samples.ranked(x))


def mse(estimates, tau):
    return np.mean((estimates.tau - tau) ** 2)


@seeded
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 4)), min_size=2, max_size=30))
def test_a_whole_weight_ranks_like_that_many_copies(rows):
    values, copies = np.array(rows).T
    repeated = stats.rankdata(values.repeat(copies)) / (copies.sum() + 1)
    u = weighted_ranks(doubled_ranks(values[None, None]), copies[None].astype(float))
    np.testing.assert_allclose(u.ravel().repeat(copies), repeated)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_correction_is_the_mean_weighted_score_under_the_model(family):
    cls, cube = COPULAS[family], stats.qmc.Sobol(2, seed=0).random(2**14)
    for tau in (-0.4 if cls.family.two_sided else 0.3, 0.8):
        below, copula, above = (cls.from_tau(tau + step) for step in (-1e-5, 0, 1e-5))
        # Uniform points, so the mean is of the weight times c times the score.
        c, slope = copula.pdf(cube), (above.pdf(cube) - below.pdf(cube)) / 2e-5
        expected = np.mean((c / np.sqrt(c**2 + KAPPA**2) - 1) * slope)
        assert correction(copula.theta_family, np.array(tau), 1) == pytest.approx(
            expected, rel=0.01
        )


def test_without_a_cluster_it_minimises_the_stated_loss():
    x = draw(Frank.from_tau(0.55), 300)
    u = stats.rankdata(x[0], axis=0) / 301
    nodes, masses = np.polynomial.legendre.leggauss(60)
    square = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2) / 2 + 0.5

    def loss(tau):
        pdf = Frank.from_tau(tau).pdf
        integral = np.outer(masses, masses).ravel() / 4 @ np.hypot(pdf(square), KAPPA)
        return integral - np.arcsinh(pdf(u) / KAPPA).mean()

    best = optimize.minimize_scalar(loss, bounds=(0.3, 0.7), options={"xatol": 1e-8}).x
    estimates, c = fit("frank", x), Frank.from_tau(best).pdf(u)
    assert estimates.tau.item() == pytest.approx(best, abs=1e-5)
    np.testing.assert_allclose(estimates.trust[0], c / np.hypot(c, KAPPA), atol=1e-4)


@pytest.mark.parametrize("corner", CORNERS)
@pytest.mark.parametrize("family", FAMILIES)
def test_a_cluster_in_any_corner_is_as_good_as_deleted(family, corner):
    x = draw(COPULAS[family].from_tau(0.45), 1000, outliers=80, corner=corner)
    estimates = fit(family, x)
    assert estimates.tau.item() == pytest.approx(fit(family, x[:, 80:]).tau.item(), abs=0.01)
    assert estimates.trust[0, :80].mean() < 0.05
    assert np.median(estimates.trust[0, 80:]) > 0.95


@pytest.mark.parametrize(
    "outliers",
    [
        pytest.param({"outliers": 400}, id="two rows in five"),
        pytest.param({"outliers": 200, "corner": CORNERS * 50}, id="four clusters"),
        pytest.param({"outliers": 80, "corner": BOTTOM_LEFT, "width": 0}, id="a missing code"),
        pytest.param({"outliers": 100, "width": 0.1}, id="a wide cluster"),
    ],
)
def test_other_clusters_at_most_double_the_error_of_deleting_them(outliers):
    x = draw(Gumbel.from_tau(0.4), 1000, 20, **outliers)
    without = fit("gumbel", x[:, outliers["outliers"] :])
    assert mse(fit("gumbel", x), 0.4) < 2 * mse(without, 0.4)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_rotation_mirrors_the_fit(rotation):
    x = draw(Clayton.from_tau(0.5), 400, outliers=30)
    mirror = {90: [-1, 1], 180: [-1, -1], 270: [1, -1]}[rotation]
    plain, rotated = fit("clayton", x), fit("clayton", x * mirror, rotation=rotation)
    np.testing.assert_array_equal(rotated.tau, tau_sign(rotation) * plain.tau)
    np.testing.assert_array_equal(rotated.trust, plain.trust)


def test_given_uniforms_are_not_ranked_again():
    x = draw(Gaussian.from_tau(0.5), 1000, outliers=50) ** [1, 2]
    estimator = Estimator.resolve("gaussian", method="reweighted")
    estimates = estimator.fit(Samples.given(x))
    c = estimates.copula().pdf(x[0, 50:])
    assert np.median(np.abs(estimates.trust[0, 50:] - c / np.hypot(c, KAPPA))) < 1e-12
    assert estimates.trust[0, :50].max() < 0.01


def test_outliers_do_not_pass_for_heavy_tails():
    x = draw(Student.from_tau(0.5, df=8), 3000, outliers=150)
    assert fit("student", x).parameters["df"] == pytest.approx(
        fit("student", x[:, 150:], "cml").parameters["df"], rel=0.25
    )


def test_a_strong_tail_is_not_thrown_away_as_a_cluster():
    x = draw(Clayton.from_tau(0.8), 500, 200)
    assert mse(fit("clayton", x), 0.8) < 1.2 * mse(fit("clayton", x, "cml"), 0.8)


@pytest.mark.parametrize("family", ["gaussian", "gumbel"])
def test_ties_on_the_diagonal_do_not_pull_tau_to_one(family):
    x = np.floor(5 * draw(COPULAS[family].from_tau(0.6), 2000))
    assert fit(family, x).tau.item() == pytest.approx(0.6, abs=0.06)


def test_the_majority_is_never_a_cluster():
    x = draw(Gaussian.from_tau(0.2), 1000, outliers=700, corner=BOTTOM_LEFT, width=0)
    assert fit("gaussian", x).trust[0, :700].min() > 0.5


@pytest.mark.parametrize("family", ["gaussian", "clayton", "gumbel", "frank"])
def test_it_is_efficient_and_its_standard_error_is_its_spread(family):
    copula, estimator = (
        COPULAS[family].from_tau(0.55),
        Estimator.resolve(family, method="reweighted"),
    )
    clean = draw(copula, 300, 250)
    assert mse(fit(family, clean), 0.55) < 1.2 * mse(fit(family, clean, "cml"), 0.55)

    x = draw(copula, 300, 250, outliers=60)
    some = Samples.ranked(x[:25])
    errors = standard_errors(some, estimator.fit(some))
    assert errors.mean() == pytest.approx(np.sqrt(mse(fit(family, x), 0.55)), rel=0.15)


def test_the_standard_error_is_that_of_the_sample_without_its_cluster():
    x, errors = draw(Student.from_tau(0.5), 600, outliers=200), []
    for method, rows in ("reweighted", x), ("cml", x[:, 200:]):
        estimator, samples = Estimator.resolve("student", method=method), Samples.ranked(rows)
        errors.append(standard_errors(samples, estimator.fit(samples)).item())
    assert errors[0] == pytest.approx(errors[1], rel=0.12)


def test_scattered_outliers_move_it_less_than_mmd():
    x = draw(Clayton.from_tau(0.7), 2000, 10)
    x[:, :100] = Gaussian.from_tau(-0.8).rvs(1000, rng=2).reshape(10, 100, 2)
    assert mse(fit("clayton", x), 0.7) < mse(fit("clayton", x, "mmd"), 0.7)


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_ignore_the_batch_and_follow_the_rows(family):
    copula = COPULAS[family].from_tau(0.4)
    corners = [TOP_LEFT, BOTTOM_LEFT] * 20
    x = np.concatenate([draw(copula, 200, 1, k, corners[:k] or TOP_LEFT) for k in (40, 0, 1)])
    together = fit(family, x)
    for r in range(len(x)):
        alone = fit(family, x[[r]])
        np.testing.assert_array_equal(alone.tau[0], together.tau[r])
        np.testing.assert_array_equal(alone.trust[0], together.trust[r])
    np.testing.assert_allclose(fit(family, x[:, ::-1]).trust[:, ::-1], together.trust, atol=1e-5)


@seeded
@given(
    st.sampled_from(FAMILIES),
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=8, max_size=40),
)
def test_any_small_table_gives_an_estimate_and_weights_in_range(family, rows):
    samples = Samples.ranked(np.array([[*rows, (0, 1), (1, 0)]]))
    estimator = Estimator.resolve(family, method="reweighted")
    estimates, (low, high) = estimator.fit(samples), estimator.model.tau_range
    assert low <= estimates.tau.item() <= high
    assert ((estimates.trust >= 0) & (estimates.trust <= 1)).all()
    assert np.isfinite(standard_errors(samples, estimates)).all()


def test_a_failed_fit_has_no_weights():
    x = draw(Frank.from_tau(0.4), 50, 2)
    x[0, :, 0] = 1
    np.testing.assert_array_equal(np.isnan(fit("frank", x).trust).mean(axis=1), [1, 0])


def test_it_needs_two_columns_and_a_density():
    with pytest.raises(NotApplicable, match="bivariate"):
        Estimator.resolve("gaussian", method="reweighted", d=3)
    with pytest.raises(NotApplicable, match="density"):
        Estimator.resolve("marshall-olkin", method="reweighted")


@pytest.mark.parametrize("family", FAMILIES)
def test_given_uniforms_of_0_and_1_count_as_one_row_each(family):
    x, estimator = (
        draw(COPULAS[family].from_tau(0.2), 1000),
        Estimator.resolve(family, method="reweighted"),
    )
    results = []
    for rows in x, np.concatenate([x, [CORNERS]], axis=1):
        estimates = estimator.fit(samples := Samples.given(rows))
        results.append([estimates.tau.item(), standard_errors(samples, estimates).item()])
    np.testing.assert_allclose(*results, atol=0.02)
