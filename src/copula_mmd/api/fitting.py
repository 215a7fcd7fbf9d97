"""`cm.fit`."""

from numpy.typing import ArrayLike

from copula_mmd.api.cautions import warn
from copula_mmd.api.choice import choose_family, choose_model
from copula_mmd.api.defaults import default_method, given_options
from copula_mmd.api.fit import Fit, VineFit
from copula_mmd.api.prepared import fit_prepared
from copula_mmd.api.vine.fitting import Families, fit_vine
from copula_mmd.data.dataset import prepare
from copula_mmd.errors import InputError
from copula_mmd.kernels import Profile
from copula_mmd.methods import Estimator, Model
from copula_mmd.models import Copula
from copula_mmd.models.vine import Vine
from copula_mmd.numerics import Seed


def fit(
    data: ArrayLike,
    family: str | type[Copula] | None = None,
    *,
    method: str | None = None,
    rotation: int = 0,
    df: float | None = None,
    families: Families = None,
    truncation: int | None = None,
    weights: ArrayLike | None = None,
    ties: str = "interval",
    serial: bool | None = None,
    kernel: str | Profile | None = None,
    scale: str | None = None,
    gamma: float | None = None,
    alpha: float | None = None,
    solver: str | None = None,
    start: float | None = None,
    rng: Seed = None,
    nan_policy: str = "raise",
    rank: bool = True,
) -> Fit:
    """Fit a copula family to the columns of `data`, an array or DataFrame (n, d) of raw values.

    By default it finds the outliers, ranks the other rows again, and fits those by likelihood.

    Args:
        family: a name, such as gaussian, student, clayton or bb1, or a class from `define_family`.
            "vine" gives each pair its own family. By default the best family is chosen, with its
            rotation, and above two columns a vine if that is clearly better.
        method: reweighted, mmd (the paper's), cml (canonical maximum likelihood), itau or
            joint-mmd. The default is reweighted; but mmd for a family without a density, and if
            any option from `kernel` to `start` is given.
        rotation: 0, 90, 180 or 270, for a family that has only positive dependence.
        df: Student's degrees of freedom, which are estimated if None.
        families: those that a vine's pairs may have, besides independence.
        truncation: the most trees that a vine may have. It stops sooner where dependence ends.
        weights: how much each row counts, in the ranks too. Only their ratios matter.
        ties: "interval" rounds the model as the data are rounded; "average" only averages ranks.
        serial: whether the rows are a time series. By default, their order decides.
        kernel: gaussian (the default), exp-l2, exp-l1, inv-l2, inv-l1, or a function of
            differences (..., d).
        scale: whether the kernel compares "normal" scores (the default) or the "uniform" values.
        gamma: the kernel's bandwidth; by default the family's own.
        alpha: the exponent of inv-l2 and inv-l1; by default 1.
        solver: global (the default), or the paper's recursion by descent or sgd.
        start: the τ where descent and sgd start; by default Kendall's.
        rng: the seed of sgd. None is a fixed seed, so that results repeat.
        nan_policy: "raise", or "omit" to leave out the rows with a missing value.
        rank: False takes uniforms as they are, for known margins. Only 0 and 1 are moved inside.

    >>> from copula_mmd.models import Gaussian
    >>> x = Gaussian.from_tau(0.5).rvs(2000, rng=0)
    >>> x[:100] = [0, 1] + 0.001 * x[:100]  # 5% of outliers in the top-left corner
    >>> [round(fit(x, "gaussian", method=method).tau, 1) for method in (None, "mmd", "cml")]
    [0.5, 0.5, 0.2]
    """
    table = prepare(data, nan_policy, rank, ties, weights, serial)
    kernel_options = given_options(kernel=kernel, scale=scale, gamma=gamma, alpha=alpha)
    options = kernel_options | given_options(solver=solver)
    if method is None and (options or start is not None):
        method = "mmd"
    name = family.strip().lower() if isinstance(family, str) else None
    if name == "vine" or family is Vine:
        if option := _first_given(rotation=rotation or None, df=df, solver=solver, start=start):
            raise InputError(f"A vine takes no {option}, since each of its pairs is chosen.")
        result: Fit = VineFit(fit_vine(table, method, kernel_options, families, truncation))
        warn(result.warnings)
        return result
    if option := _first_given(families=families, truncation=truncation):
        raise InputError(f'{option} belongs to a vine: pass "vine" as the family.')
    if name == "auto":
        family = None
    if family is None and (rotation or df is not None):
        raise InputError("rotation and df need a family, since the choice of one settles them.")
    if family is None and solver is None and start is None:
        result = choose_model(table, method, kernel_options).fit
    else:
        if family is None:  # A vine takes no solver or start, so only single families compete.
            model = choose_family(table, method, kernel_options).best
        else:
            model = Model.resolve(family, rotation, table.samples.d, **given_options(df=df))
        method = default_method(model.family) if method is None else method
        result = fit_prepared(table, Estimator.of(model, method, **options), start, rng)
    warn(result.warnings)
    return result


def _first_given(**options: object) -> str | None:
    """The name of the first option that the caller gave, if any."""
    return next(iter(given_options(**options)), None)
