"""Checks a formula all over its bounds, and finds the coordinates and the box for a search.

A formula that is a copula on paper can still fail in floats: at a value such as θ = 0 where it is
0/0, which is bridged, and under very strong dependence, where the search then stops short.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from copula_mmd.errors import InputError
from copula_mmd.families.checks import described
from copula_mmd.families.defined.formula import GRID, Bridge, Fault, Formula, find_fault, on_grid
from copula_mmd.families.family import STRONGEST, Bounds
from copula_mmd.numerics import Array, Real, bisect

_OFFSETS = np.geomspace(1e-4, 1e5, 115)
_BRIDGE_RADIUS = 1e-4
_JOINT_POINTS = 300


class ParameterAxis:
    """A parameter's coordinate: four times the distance that the cdf has moved, which is like τ."""

    def __init__(self, coordinates: Array, values: Array) -> None:
        from scipy.interpolate import PchipInterpolator  # Slow to import, and seldom needed.

        self.ends = float(coordinates[0]), float(coordinates[-1])
        self._least, self._most = values[0], values[-1]
        self._curve = PchipInterpolator(coordinates, values)

    def value(self, coordinate: Real) -> Array:
        return np.asarray(np.clip(self._curve(coordinate), self._least, self._most))

    def coordinate(self, value: Real) -> Array:
        return bisect(self._curve, value, *self.ends)


def refusal(name: str, names: Iterable[str], p: Iterable[float], fault: Fault) -> InputError:
    advice = " The formula overflows or loses its digits there." if fault.by_rounding else ""
    return InputError(
        f"The cdf of {name} is not a copula at {described(names, p)}: {fault.reason}.{advice}"
    )


class Survey:
    """Finds where a formula is a copula: from a moderate member along each axis, then jointly."""

    def __init__(
        self, name: str, cdf: Formula, bounds: Mapping[str, Bounds], two_sided: bool
    ) -> None:
        self._name, self._names, self._bounds = name, list(bounds), list(bounds.values())
        self._start = [_moderate(*ends) for ends in self._bounds]
        self.cdf = cdf
        self.cut_short: set[str] = set()
        """The parameters whose search stops short of a finite bound, because of rounding."""
        if fault := find_fault(cdf, self._start):
            raise refusal(name, self._names, self._start, fault)
        for k in range(len(bounds)):
            self._add_bridges(k)
        trials = [self._valid_values(k) for k in range(len(bounds))]
        self.axes = [self._axis(k, values, two_sided and k == 0) for k, values in enumerate(trials)]
        self.box = [self._ends(k, values) for k, values in enumerate(trials)]
        if len(bounds) > 1:
            self._check_jointly()
        if two_sided:
            reach = min(-self.box[0][0], self.box[0][1])
            self.box[0] = (-reach, reach)

    def _with(self, k: int, value: float) -> list[float]:
        return [*self._start[:k], value, *self._start[k + 1 :]]

    def _note_cut(self, k: int, bound: float) -> None:
        if np.isfinite(bound):
            self.cut_short.add(self._names[k])

    def _add_bridges(self, k: int) -> None:
        low, high = self._bounds[k]
        radius = _BRIDGE_RADIUS * min(1, high - low)
        for centre in sorted({low, high, -1.0, 0.0, 1.0} - {-np.inf, np.inf}):
            if not low <= centre <= high or not find_fault(self.cdf, self._with(k, centre)):
                continue
            step = -radius if centre == high else radius
            near, far = centre + step, centre + (2 * step if centre in (low, high) else -step)
            # The line may leave the copulas where the limit is singular. The nearest value will do.
            for other in (far, near):
                bridge = Bridge(k, centre, radius, near, other)
                bridged = replace(self.cdf, bridges=(*self.cdf.bridges, bridge))
                if not find_fault(bridged, self._with(k, centre)):
                    self.cdf = bridged
                    break

    def _valid_steps(self, path: Sequence[Sequence[float]]) -> int:
        """Count the members that pass before rounding spoils one. Refuse any other fault."""
        for count, p in enumerate(path):
            if fault := find_fault(self.cdf, p):
                if fault.by_rounding or (count and self._starts_as_rounding(path[count - 1], p)):
                    return count
                raise refusal(self._name, self._names, p, fault)
        return len(path)

    def _starts_as_rounding(self, valid: Sequence[float], faulty: Sequence[float]) -> bool:
        """Bisect for a fault due to rounding. With no digits left, it looks like any other."""
        for _ in range(20):
            middle = list(np.mean([valid, faulty], axis=0))
            fault = find_fault(self.cdf, middle)
            if fault and fault.by_rounding:
                return True
            valid, faulty = (valid, middle) if fault else (middle, faulty)
        return False

    def _valid_values(self, k: int) -> Array:
        """Return increasing valid values of parameter k, dense near 0 and the bounds."""
        (low, high), start = self._bounds[k], self._start[k]
        offsets = np.concatenate([-_OFFSETS, [0], _OFFSETS]) * min(1, high - low)
        centres = [x for x in (low, 0.0, high) if np.isfinite(x)]
        values = np.add.outer(centres, offsets).ravel()
        if np.isfinite(high - low):
            values = np.append(values, np.linspace(low, high, 201))
        values = np.unique(values[(low <= values) & (values <= high)])
        valid = [start]
        for side, bound in ((values[values < start][::-1], low), (values[values > start], high)):
            count = self._valid_steps([self._with(k, value) for value in side])
            valid.extend(side[:count])
            if count < len(side):
                self._note_cut(k, bound)
            if 0 < count < len(side):
                finer = np.linspace(side[count - 1], side[count], 10)[1:-1]
                valid.extend(finer[: self._valid_steps([self._with(k, value) for value in finer])])
        if len(valid) == 1:
            raise InputError(f"The cdf of {self._name} loses its digits at every {self._names[k]}.")
        return np.sort(valid)

    def _axis(self, k: int, values: Array, symmetric: bool) -> ParameterAxis:
        if symmetric:
            values = values[(values >= 0) & (values <= -values[0])]
        grids = [on_grid(self.cdf, self._with(k, value)) for value in values]
        # The floor keeps the coordinate moving where the copula stands still.
        steps = 4 * np.abs(np.diff(grids, axis=0)).max(axis=(1, 2)) + 1e-6
        distances = np.concatenate([[0], np.cumsum(steps)])
        # Knots that nearly coincide would make the curve rough.
        _, spaced = np.unique(np.floor(64 * distances / distances[-1]), return_index=True)
        x, values = distances[spaced], values[spaced]
        if symmetric:
            return ParameterAxis(np.append(-x[:0:-1], x), np.append(-values[:0:-1], values))
        return ParameterAxis(x, values)

    def _ends(self, k: int, values: Array) -> Bounds:
        """Return the axis's ends, kept back from an infinite bound or perfect dependence."""
        low, high = self.axes[k].ends
        stretch = (1 - STRONGEST) * min(high - low, 1)
        upper = np.minimum.outer(GRID, GRID)
        lower = np.maximum(np.add.outer(GRID, GRID) - 1, 0)

        def is_a_limit(value: float, bound: float) -> bool:
            c = on_grid(self.cdf, self._with(k, value))
            is_perfect = min((upper - c).max(), (c - lower).max()) < 1e-3
            return bool(is_perfect or (np.isinf(bound) and abs(value) > _OFFSETS[-1] / 2))

        if is_a_limit(values[0], self._bounds[k][0]):
            low += stretch
        if is_a_limit(values[-1], self._bounds[k][1]):
            high -= stretch
        return low, high

    def _at(self, x: Array) -> list[float]:
        return [float(axis.value(x_k)) for axis, x_k in zip(self.axes, x, strict=True)]

    def _check_jointly(self) -> None:
        """Visit the box's corners and points inside it, and shrink it where rounding spoils one."""
        origin = np.array([a.coordinate(p) for a, p in zip(self.axes, self._start, strict=True)])
        corners = list(itertools.product([0, 1], repeat=len(origin)))
        inner = np.random.default_rng(0).beta(0.5, 0.5, (_JOINT_POINTS, len(origin)))
        for shares in np.vstack([corners, inner]):
            low, high = np.transpose(self.box)
            end = low + shares * (high - low)
            if not find_fault(self.cdf, self._at(end)):
                continue
            path = np.linspace(origin, end, 101)
            last = path[max(self._valid_steps([self._at(x) for x in path]) - 1, 0)]
            # Large parameters are the usual cause, so the others keep their range.
            large = np.abs(self._at(end)) > np.maximum(np.abs(self._start), 2)
            for k in np.flatnonzero(large).tolist() if large.any() else range(len(origin)):
                self._note_cut(k, self._bounds[k][int(end[k] > origin[k])])
                self.box[k] = (low[k], last[k]) if end[k] > origin[k] else (last[k], high[k])


def _moderate(low: float, high: float) -> float:
    """Return a value near 0 and inside the bounds. At a round number, formulas are often 0/0."""
    nearest = min(max(0.0, low), high)
    room = high - nearest if high > nearest else low - nearest
    return nearest + 0.6180339887 * min(max(room, -1), 1)
