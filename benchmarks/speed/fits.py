"""Fits and all that is asked of them, ranking included.

pyvinecopulib gets average ranks under ties, which is its quickest way. Ours rounds the model.
"""

import io
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pyvinecopulib as pv
from tables import SHAPES, Shape, returns_file, returns_name, table
from timing import Case, Inputs, Work

import copula_mmd as cm

FIVE = ["gaussian", "clayton", "gumbel", "frank", "joe"]
SEVERAL = ["student", "bb1", "bb6", "bb7", "bb8", "tawn"]

# The most rows that are timed at 2, 10 and 100 columns.
MOST = (50_000, 50_000, 1000)
SOME = (50_000, 1000, 1000)
FEW = (50_000, 1000, 0)
PAIR = (50_000,)
"""For what exists only at two columns."""
_MOST_ROWS_FOR_ALL_FAMILIES = (1000, 1000, 0)


class Operation(NamedTuple):
    name: str
    ours: Work
    most_rows: tuple[int, ...]
    matched: Work | None = None
    family: str = "student"
    """The family of the table."""


def _named(family: str, x: np.ndarray, method: str = "mle") -> None:
    controls = pv.FitControlsBicop(parametric_method=method)
    pv.Bicop(getattr(pv.BicopFamily, family)).fit(pv.to_pseudo_obs(x), controls=controls)


def _chosen(x: np.ndarray, **options: object) -> None:
    u = pv.to_pseudo_obs(x)
    if x.shape[1] == 2:
        pv.Bicop.from_data(u, controls=pv.FitControlsBicop(**options))
    else:
        pv.Vinecop.from_data(u, controls=pv.FitControlsVinecop(**options))


_among_five = partial(_chosen, family_set=[getattr(pv.BicopFamily, name) for name in FIVE])
_among_parametric = partial(_chosen, family_set=pv.families.parametric)
_vine_of_five = partial(cm.fit, family="vine", families=FIVE)


def _single_families() -> Iterator[Operation]:
    """Yield the operations that pyvinecopulib has for two columns only."""
    for family in FIVE:
        ours, theirs = partial(cm.fit, family=family), partial(_named, family)
        most_rows = MOST if family in ("gaussian", "gumbel") else FEW
        yield Operation(f"named {family}", ours, most_rows, theirs, family)
    for family in SEVERAL:
        ours, theirs = partial(cm.fit, family=family), partial(_named, family)
        if family == "student":
            yield Operation("named student", ours, MOST, theirs)
        else:
            yield Operation(f"named {family}", ours, PAIR, theirs, "gumbel")
    for family in ("plackett", "marshall-olkin"):
        yield Operation(f"named {family}", partial(cm.fit, family=family), PAIR)
    for method in ("mmd", "cml", "itau", "irho"):
        ours = partial(cm.fit, family="gaussian", method=method)
        theirs = partial(_named, "gaussian", method="itau" if method[0] == "i" else "mle")
        yield Operation(f"gaussian by {method}", ours, MOST, theirs, "gaussian")
    ours = partial(cm.fit, family="nonparametric")
    yield Operation("named nonparametric", ours, PAIR, partial(_named, "tll"))
    ours = partial(cm.select, families=FIVE)
    yield Operation("choice among five", ours, SOME, _among_five, "gumbel")


def _tables(shape: Shape, family: str) -> Inputs:
    """Return 20 small tables, or one large.

    The search for errors takes longer on some. And so many do not fit in the caches of tied bins.
    """
    count = 20 if shape.d == 2 and shape.n <= 1000 else 1
    return Inputs(table(shape, family, seed) for seed in range(count))


def _at_each_shape(operation: Operation) -> Iterator[tuple[Shape, Case]]:
    for shape in SHAPES:
        if shape.d == 2 or operation.most_rows != PAIR:
            name, prepare = f"{operation.name} {shape}", partial(_tables, shape, operation.family)
            yield (
                shape,
                Case(
                    name, prepare, operation.ours, {}, shape.is_too_slow_to_fit(operation.most_rows)
                ),
            )


def fits() -> Iterator[Case]:
    """fits beside pyvinecopulib's at matched settings, and at its defaults where those differ"""
    for shape in SHAPES:
        rivals = {"pyvinecopulib": pv.to_pseudo_obs}
        yield Case(f"ranks {shape}", partial(table, shape), cm.pseudo_observations, rivals)
    for operation in _single_families():
        for shape, case in _at_each_shape(operation):
            if shape.d == 2 and operation.matched:
                case.rivals["pyvinecopulib"] = operation.matched
            yield case
    for family in ("student", "gaussian", "clayton", "gumbel", "frank"):
        most_rows = SOME if family == "student" else PAIR
        operation = Operation(f"cm.fit(data) on {family}", cm.fit, most_rows, family=family)
        for shape, case in _at_each_shape(operation):
            if not shape.is_too_slow_to_fit(_MOST_ROWS_FOR_ALL_FAMILIES):
                case.rivals["pyvinecopulib"] = _among_parametric
                if shape.d == 2:
                    case.rivals["its defaults"] = _chosen
            yield case
    for _, case in _at_each_shape(Operation("vine of five", _vine_of_five, SOME)):
        case.rivals["pyvinecopulib"] = _among_five
        yield case

    def half() -> np.ndarray:
        return np.loadtxt(returns_file(), delimiter=",", skiprows=1)[::2]

    name = f"half of {returns_name()}"
    yield Case(f"vine of five, {name}", half, _vine_of_five, {"pyvinecopulib": _among_five})
    vine = partial(cm.fit, family="vine")
    yield Case(f"vine of all families, {name}", half, vine, {"its defaults": _chosen})


def _plot(fit: cm.Fit) -> None:
    from matplotlib.figure import Figure

    figure = Figure()
    fit.plot(figure.subplots(), pair=(0, 1))
    figure.savefig(io.BytesIO())


def _joint_chance(fit: cm.Fit) -> float:
    return fit.joint().probability(above=dict.fromkeys(range(fit.copula.d), 1.0))


_OF_A_FIT = [
    Operation("standard_error", lambda fit: fit.standard_error, FEW),
    Operation("summary", cm.Fit.summary, SOME),
    Operation("suspects and groups", lambda fit: (fit.suspects, fit.groups), SOME),
    Operation("save and load", lambda fit: cm.Fit.from_json(fit.to_json()), FEW),
    Operation(
        "20 bootstrap refits",
        lambda fit: fit.confidence_interval(0.8, method="bootstrap", resamples=20),
        (1000, 100, 0),
    ),
    Operation(
        "test with 20 resamples", lambda fit: fit.goodness_of_fit(resamples=20), (50_000, 100, 0)
    ),
    Operation("plot", _plot, FEW),
    Operation("joint draws", lambda fit: fit.joint().rvs(fit.n, rng=0, given={0: 1.0}), SOME),
    Operation("joint probability", _joint_chance, SOME),
]
_OF_POINTS = {
    "mmd_distance": lambda u: cm.mmd_distance(u, u**2),
    "witness": lambda u: cm.witness(u, cm.Gaussian(0.5, d=u.shape[1]), u[:100]),
}


def _gaussian_fit(shape: Shape) -> cm.Fit:
    return cm.fit(table(shape, "gaussian"), "gaussian")


def _uniforms(shape: Shape) -> np.ndarray:
    return cm.pseudo_observations(table(shape))


def results() -> Iterator[Case]:
    """what is asked of a new Gaussian fit, without the fit itself, and the distances"""
    for operation, shape in product(_OF_A_FIT, SHAPES):
        name, prepare = f"{operation.name} {shape}", partial(_gaussian_fit, shape)
        yield Case(name, prepare, operation.ours, {}, shape.is_too_slow_to_fit(operation.most_rows))
    for (name, work), shape in product(_OF_POINTS.items(), SHAPES):
        if not shape.has_ties:
            is_left_out = shape.exceeds((50_000, 1000, 1000))
            yield Case(f"{name} {shape}", partial(_uniforms, shape), work, {}, is_left_out)
    for distance in (cm.lp_distance, cm.sup_distance):
        yield Case(distance.__name__, lambda: cm.Gumbel(2), partial(distance, cm.Gaussian(0.7)))
