"""Checks and completes what a user's estimator returns: τ, a `cm.Fit`, or a dict."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from copula_mmd.api.fit import Fit
from copula_mmd.families import Family, TauFamily
from copula_mmd.families.family import Bounds
from copula_mmd.families.rotation import rotate, tau_sign
from copula_mmd.methods.model import TAILS, Model
from copula_mmd.numerics import Array
from copula_mmd.study.design.columns import RETURNED
from copula_mmd.study.design.procedure import Procedure
from copula_mmd.study.design.sources import class_of
from copula_mmd.study.plugins.plugin import reals
from copula_mmd.study.run.measures import LogDensity
from copula_mmd.study.run.shards import Columns

MOST_KEYS = 100
_OF_AN_ESTIMATE = ("low", "high", "standard_error")
_OF_A_TEST = ("p_value", "rejected")
_USUAL_KEYS = {x.replace("_", ""): x for x in ("tau", "theta", *_OF_AN_ESTIMATE, *_OF_A_TEST)}
_RANGES: dict[str, Bounds] = {
    "tau": (-1, 1),
    **dict.fromkeys((*TAILS, *_OF_A_TEST), (0, 1)),
}


class GivenEstimate(NamedTuple):
    """What a function gave for one estimand, or NaN. The last axis is the pairs of columns."""

    value: Array
    low: Array
    high: Array
    standard_error: Array


class Answer(NamedTuple):
    """A function's checked result for one data set."""

    estimates: dict[str, GivenEstimate]
    numbers: dict[str, float]
    """The values that are no estimates, by the names of their columns."""
    logpdf: LogDensity | None

    def rotated(self, rotation: int) -> Self:
        """Return the answer for rotated rows, whose parameters are the same."""
        estimates, logpdf = dict(self.estimates), self.logpdf
        if tau_sign(rotation) < 0 and (tau := estimates.get("tau")):
            estimates["tau"] = GivenEstimate(-tau.value, -tau.high, -tau.low, tau.standard_error)
        tails = [estimates.pop(name, None) for name in TAILS]
        if rotation == 180:  # At 90 and 270, the tails lie in the corners that have no name.
            estimates |= {name: x for name, x in zip(TAILS, tails[::-1], strict=True) if x}
        turned = (lambda u: logpdf(rotate(u.T, rotation).T)) if logpdf else None
        return self._replace(estimates=estimates, logpdf=turned)


def checked_answer(value: object, procedure: Procedure, rotation: int, d: int) -> Answer:
    """Check what the procedure's function returned for rows of this rotation and dimension."""
    assert procedure.function
    who = procedure.function.name
    if isinstance(value, Fit):
        given = _keys_of(value, procedure, rotation)
    elif isinstance(value, Mapping):
        given = {_spelt(str(key), procedure.estimands): x for key, x in value.items()}
        if len(given) < len(value):
            raise ValueError(f"{who} returned one key in two spellings: {[*value]!r:.200}")
    else:
        given = {"tau": value}
    if len(given) > MOST_KEYS:
        raise ValueError(f"{who} returned {len(given):,} keys; the limit is {MOST_KEYS}")
    keys, named = ", ".join(given), [name for name in procedure.estimands if name in given]
    for part in _OF_AN_ESTIMATE if named else ():
        if part in given:  # A bare `low` belongs to τ or, without that, to the first parameter.
            given.setdefault(f"{named[0]}_{part}", given.pop(part))
    estimates = {name: _estimate(given, name, d, who) for name in named}
    logpdf = given.pop("logpdf", None)
    numbers = dict(_number(key, x, who) for key, x in given.items() if x is not None)
    if not estimates and all(math.isnan(numbers.get(key, math.nan)) for key in _OF_A_TEST):
        raise ValueError(f"{who} returned the keys {keys:.200}, and no tau, parameter or p_value")
    if "tau" not in estimates:
        estimates |= _tau_of(estimates, procedure, rotation, who)
    return Answer(estimates, numbers, logpdf)


def _spelt(key: str, estimands: tuple[str, ...]) -> str:
    """Return a key as the study spells it. R writes p.value, and makes tau.tau of a named tau.

    >>> [_spelt(key, ("tau",)) for key in ("p.value", "Low", "tau.tau", "tau.se", "n.Steps")]
    ['p_value', 'low', 'tau', 'tau_se', 'n_Steps']
    """
    first, _, rest = key.partition(".")
    key = first if first == rest else key.replace(".", "_")
    return key if key in estimands else _USUAL_KEYS.get(key.replace("_", "").lower(), key)


def _tau_of(
    estimates: dict[str, GivenEstimate], procedure: Procedure, rotation: int, who: str
) -> dict[str, GivenEstimate]:
    """Return τ from the parameters, if the family has several and all are given.

    A family's only parameter is just checked here, and `Strength.completed` turns it into τ. It may
    leave its range as far as the formula for τ goes on, as a Gumbel's 0.95.
    """
    if (strength := Strength.of(procedure)) and strength.name in estimates:
        value = estimates[strength.name].value
        least, most = strength.family.parameters[strength.name]
        outside = value[(value < least) | (value > most)]
        with np.errstate(all="ignore"):
            if len(outside) and not (np.abs(strength.family.tau(outside)) < 1).all():
                wanted = f"a {strength.name} in [{least:g}, {most:g}]"
                raise ValueError(f"{who} returned {outside[0]:g}, not {wanted}")
    elif procedure.fitted_family:
        cls = class_of(procedure.fitted_family)
        values = [estimates[x].value for x in cls.family.parameters if x in estimates]
        if values and len(values) == len(cls.family.parameters):
            tau = np.full(values[0].shape, cls(*map(np.mean, values), rotation=rotation).tau)
            return {"tau": GivenEstimate(tau, *np.full((3, len(tau)), np.nan))}
    return {}


def _keys_of(fit: Fit, procedure: Procedure, rotation: int) -> dict[str, Any]:
    """Return a fit as a dict. A parameter of another model is no estimate of this one's."""
    given = {"tau": fit.tau, "logpdf": fit.copula.logpdf}
    family = procedure.fitted_family
    if not family or (fit.family, fit.rotation) == (class_of(family).family.name, rotation):
        given |= {name: x for name, x in fit.parameters.items() if name in procedure.estimands}
    if fit.family not in ("vine", "nonparametric"):
        tails = zip(TAILS, fit.pair(*fit.columns[:2]).tail_dependence, strict=True)
        given |= {name: x for name, x in tails if name in procedure.estimands}
    if procedure.interval == "asymptotic":
        for name in [x for x in procedure.estimands if x in given and x not in TAILS]:
            ends = fit.confidence_interval(procedure.level or 0, parameter=name)
            given[f"{name}_low"], given[f"{name}_high"] = ends
    if "standard-error" in procedure.measures:
        given["standard_error"] = fit.standard_error
    return given


def _estimate(given: dict[str, Any], name: str, d: int, who: str) -> GivenEstimate:
    """Take one estimand's keys out of `given`."""
    least, most = _RANGES.get(name, (-np.inf, np.inf))
    wanted = f"a {name} in [{least:g}, {most:g}]" if name in _RANGES else f"a finite {name}"
    value = _by_pair(given.pop(name), d, who, wanted, least, most)
    parts = {x: given.pop(f"{name}_{x}", None) for x in _OF_AN_ESTIMATE}

    def part(key: str, least: float, absent: float) -> Array:
        if parts[key] is None:
            return np.full(value.shape, absent)
        return _by_pair(parts[key], d, who, f"a possible {key}", least, np.inf)

    ends = sum(parts[key] is not None for key in ("low", "high"))
    if ends == 1 and name != "tau":
        raise ValueError(f"{who} returned only one end of the interval for {name}")
    reach = 1.0 if ends else np.nan  # An interval with one end reaches to the end of τ's range.
    low, high = part("low", -np.inf, -reach), part("high", -np.inf, reach)
    if (low > high).any():
        raise ValueError(f"{who} returned a low above its high")
    return GivenEstimate(value, low, high, part("standard_error", 0, np.nan))


def _by_pair(value: object, d: int, who: str, wanted: str, least: float, most: float) -> Array:
    """Return a number for each pair of columns, from one number or a (d, d) matrix."""
    numbers = reals(value, who)
    is_truth_value = np.asarray(value).dtype == bool
    if numbers.size == 1:
        numbers = np.full((d, d), numbers.item())
    if numbers.shape == (d, d) and not is_truth_value:
        pairs = numbers[~np.tri(d, dtype=bool)]
        if (np.isfinite(pairs) & (least <= pairs) & (pairs <= most)).all():
            return np.asarray(pairs)
    raise ValueError(f"{who} returned {value!r:.80}, not {wanted}")


def _number(key: str, value: object, who: str) -> tuple[str, float]:
    """Return the column and the value of a key that is no estimate. NaN counts as not given."""
    if not key.isidentifier() or len(key) > 60:
        raise ValueError(f"{who} returned the key {key!r:.80}, not a name such as n_steps")
    numbers = reals(value, f"for {key}, {who}")
    if numbers.size != 1 or np.isinf(numbers).any():
        raise ValueError(f"for {key}, {who} returned {value!r:.80}, not one finite number")
    number = numbers.item()
    if key in _OF_A_TEST and (number < 0 or number > 1):
        raise ValueError(f"{who} returned {number:g}, not a {key} in [0, 1]")
    return key if key in _OF_A_TEST else RETURNED + key, number


def stacked(answers: Sequence[Answer], pairs: int) -> tuple[dict[str, GivenEstimate], Columns]:
    """Return the answers' estimates, (R, P), with τ among them; and their other numbers, (R,)."""
    nothing = np.full((len(GivenEstimate._fields), pairs), np.nan)
    estimates = {
        name: GivenEstimate(*np.stack([x.estimates.get(name, nothing) for x in answers], axis=1))
        for name in dict.fromkeys(["tau", *(name for x in answers for name in x.estimates)])
    }
    keys = dict.fromkeys(key for x in answers for key in x.numbers)
    return estimates, {
        key: np.array([x.numbers.get(key, math.nan) for x in answers]) for key in keys
    }


class Strength(NamedTuple):
    """The parameter that is a function of τ alone, such as a one-parameter family's θ."""

    name: str
    family: Family
    """The family with no other parameter free."""
    sign: int
    """The sign that the rotation gives to τ."""

    @classmethod
    @cache
    def of(cls, procedure: Procedure) -> Self | None:
        if not procedure.fitted_family:
            return None
        model = Model.resolve(class_of(procedure.fitted_family), procedure.fitted_rotation or 0)
        family = model.profile.slices[0] if model.profile else model.family
        if len(family.parameters) != 1:
            return None
        return cls(next(iter(family.parameters)), family, model.sign)

    def at(self, tau: Array) -> Array:
        """Return the parameter at τ or, beyond the family's range, at the nearer end of that."""
        unrotated = self.sign * tau + 0.0
        if isinstance(self.family, TauFamily):
            return np.asarray(self.family.theta(unrotated.clip(*self.family.search[0])))
        return np.asarray(np.interp(unrotated, *_tabulated(self.family)))

    def tau(self, parameter: Array) -> Array:
        ends = self.at(np.array([-1.0, 1.0]))
        return np.asarray(self.sign * self.family.tau(parameter.clip(ends.min(), ends.max())) + 0.0)

    def completed(self, estimates: dict[str, GivenEstimate]) -> dict[str, GivenEstimate]:
        """Return the estimates with τ and this parameter, each filled in from the other."""
        tau = estimates["tau"]
        own = estimates.get(self.name) or GivenEstimate(*np.full(np.shape(tau), np.nan))
        return estimates | {
            "tau": _filled(tau, own, self.tau),
            self.name: _filled(own, tau, self.at),
        }


def _filled(
    estimate: GivenEstimate, other: GivenEstimate, mapped: Callable[[Array], Array]
) -> GivenEstimate:
    """Return an estimate whose gaps are filled from another, through a monotone function."""
    value, low, high, error = (part.copy() for part in estimate)
    if (at := np.isnan(value) & ~np.isnan(other.value)).any():
        value[at] = mapped(other.value[at])
    if (at := np.isnan(low) & ~np.isnan(other.low)).any():
        low[at], high[at] = np.sort([mapped(other.low[at]), mapped(other.high[at])], axis=0)
    if (at := np.isnan(error) & ~np.isnan(other.standard_error)).any():  # By the delta method.
        step = 1e-3 * other.standard_error[at]
        error[at] = np.abs(mapped(other.value[at] + step) - mapped(other.value[at] - step)) / 2e-3
    return GivenEstimate(value, low, high, error)


@cache
def _tabulated(family: Family) -> tuple[Array, Array]:
    """Return increasing values of τ, and the parameter at each."""
    (parameters,) = family.at(np.linspace(*family.search[0], 257)[None])
    taus = np.asarray(family.tau(parameters))
    return np.sort(taus), np.asarray(parameters)[taus.argsort()]
