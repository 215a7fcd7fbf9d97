"""`cm.fit`."""

from numpy.typing import ArrayLike

from copula_mmd.api.cautions import warn
from copula_mmd.api.choice import choose_model
from copula_mmd.api.fit import Fit
from copula_mmd.api.request import Request, fit_as_named, given_options
from copula_mmd.data.dataset import prepare
from copula_mmd.errors import InputError
from copula_mmd.kernels import Profile
from copula_mmd.models import Copula
from copula_mmd.numerics import Seed
from copula_mmd.outliers.screened import Screened
from copula_mmd.vine import Vine
from copula_mmd.vine.fitting import Families, is_nonparametric


def fit(
    data: ArrayLike,
    family: str | type[Copula] | None = None,
    *,
    method: str | None = None,
    set_aside: str | ArrayLike | None = None,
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

    By default it sets aside what is plainly an error, and fits the rest by a bounded likelihood.

    Args:
        data: an array, a DataFrame, an Arrow or polars table, or a dict of columns.
        family: a name, such as gaussian, student, clayton or bb1, or a class from `define_family`.
            "vine" gives each pair its own family, and "nonparametric" assumes none. By default the
            best family is chosen, with its rotation, or one of those two if it is clearly better.
        method: reweighted, mmd (the paper's), cml (canonical maximum likelihood), itau, irho
            or joint-mmd. The default is reweighted; but mmd for a family without a density, and if
            any option from `kernel` to `start` is given.
        set_aside: "errors" leaves out gross errors, codes and small groups that are beyond doubt,
            "groups" every group that is found, and "nothing" no row. A list leaves out those rows,
            by a DataFrame's labels, an array's positions or a mask. The default is "errors" for
            reweighted, and the other methods fit every row.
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
        nan_policy: "raise", or "omit" to do without the missing cells, but not their rows.
        rank: False takes uniforms as they are, for known margins. Only 0 and 1 are moved inside.

    Returns:
        A `Fit` with the estimate, its intervals and what was set aside, or for a vine a `VineFit`.

    >>> from copula_mmd.models import Gaussian
    >>> x = Gaussian.from_tau(0.5).rvs(2000, rng=0)
    >>> x[:100] = [0, 1] + 0.001 * x[:100]  # 5% of outliers in the top-left corner
    >>> [round(fit(x, "gaussian", method=method).tau, 1) for method in (None, "mmd", "cml")]
    [0.5, 0.5, 0.2]
    """
    options = given_options(kernel=kernel, scale=scale, gamma=gamma, alpha=alpha)
    request = Request(
        family, method, options, rotation, df, families, truncation, solver, start, rng
    )
    _refuse_unused_options(request)
    table = prepare(data, nan_policy, rank, ties, weights, serial)
    screened = Screened.of(table, set_aside, by_default=request.sets_errors_aside)
    if request.family is None:
        result = choose_model(screened, request).fit
    else:
        result = fit_as_named(screened, request)
    warn(result.warnings)
    return result


def _refuse_unused_options(request: Request) -> None:
    family, rotation = request.family, request.rotation or None
    of_vine = _first_given(families=request.families, truncation=request.truncation)
    if of_vine and family is not Vine:
        raise InputError(f'{of_vine} belongs to a vine: pass "vine" as the family.')
    of_family = _first_given(
        rotation=rotation, df=request.df, solver=request.solver, start=request.start
    )
    if of_family and (family is Vine or is_nonparametric(family)):
        model = "A vine" if family is Vine else "A nonparametric copula"
        raise InputError(f"{model} takes no {of_family}, which belongs to a single family.")
    if is_nonparametric(family) and request.kernel:
        option = min(request.kernel)
        raise InputError(f"A nonparametric copula takes no {option}, which is the MMD's.")
    if family is None and of_family in ("rotation", "df"):
        raise InputError("rotation and df need a family, since the choice of one settles them.")


def _first_given(**options: object) -> str | None:
    """Return the name of the first option that the caller gave, if any."""
    return next(iter(given_options(**options)), None)
