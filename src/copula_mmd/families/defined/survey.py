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
from copula_mmd.families.defined.faults import GRID, Fault, find_fault, on_grid
from copula_mmd.families.defined.formula import Formula, Gap
from copula_mmd.families.family import STRONGEST, Bounds
from copula_mmd.numerics import Array, Real, bisect

_OFFSETS = np.geomspace(1e-4, 1e5, 115)
_GAP_RADIUS = 1e-4
_JOINT_POINTS = 300


class Axis:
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
    """Walks outwards from one moderate member, the anchor: along each axis, then along them all."""

    def __init__(
        self, name: str, cdf: Formula, bounds: Mapping[str, Bounds], two_sided: bool
    ) -> None:
        self._name, self._names, self._bounds = name, list(bounds), list(bounds.values())
        self._anchor = [_moderate(*ends) for ends in self._bounds]
        self.cdf = cdf
        self.cut_short: set[str] = set()
        """The parameters whose search rounding keeps from a finite bound."""
        if fault := find_fault(cdf, self._anchor):
            raise refusal(name, self._names, self._anchor, fault)
        for k in range(len(bounds)):
            self._bridge_gaps(k)
        ladders = [self._ladder(k) for k in range(len(bounds))]
        self.axes = [
            self._axis(k, ladder, two_sided and k == 0) for k, ladder in enumerate(ladders)
        ]
        self.box = [self._ends(k, ladder) for k, ladder in enumerate(ladders)]
        if len(bounds) > 1:
            self._check_jointly()
        if two_sided:
            reach = min(-self.box[0][0], self.box[0][1])
            self.box[0] = (-reach, reach)

    def _with(self, k: int, value: float) -> list[float]:
        return [*self._anchor[:k], value, *self._anchor[k + 1 :]]

    def _note_cut(self, k: int, bound: float) -> None:
        if np.isfinite(bound):
            self.cut_short.add(self._names[k])

    def _bridge_gaps(self, k: int) -> None:
        low, high = self._bounds[k]
        radius = _GAP_RADIUS * min(1, high - low)
        for centre in sorted({low, high, -1.0, 0.0, 1.0} - {-np.inf, np.inf}):
            if not low <= centre <= high or not find_fault(self.cdf, self._with(k, centre)):
                continue
            step = -radius if centre == high else radius
            near, far = centre + step, centre + (2 * step if centre in (low, high) else -step)
            # The line may leave the copulas where the limit is singular. The nearest value will do.
            for gap in (Gap(k, centre, radius, near, far), Gap(k, centre, radius, near, near)):
                bridged = replace(self.cdf, gaps=(*self.cdf.gaps, gap))
                if not find_fault(bridged, self._with(k, centre)):
                    self.cdf = bridged
                    break

    def _sound_steps(self, path: Sequence[Sequence[float]]) -> int:
        """How many members pass before rounding spoils one. Any other fault is refused."""
        for count, p in enumerate(path):
            if fault := find_fault(self.cdf, p):
                if fault.by_rounding or (count and self._starts_as_rounding(path[count - 1], p)):
                    return count
                raise refusal(self._name, self._names, p, fault)
        return len(path)

    def _starts_as_rounding(self, sound: Sequence[float], faulty: Sequence[float]) -> bool:
        """A formula that has lost all its digits is smooth again, so look at the onset."""
        for _ in range(20):
            middle = list(np.mean([sound, faulty], axis=0))
            fault = find_fault(self.cdf, middle)
            if fault and fault.by_rounding:
                return True
            sound, faulty = (sound, middle) if fault else (middle, faulty)
        return False

    def _ladder(self, k: int) -> Array:
        """Increasing values of parameter k, dense near 0 and the bounds, at which all is well."""
        (low, high), anchor = self._bounds[k], self._anchor[k]
        offsets = np.concatenate([-_OFFSETS, [0], _OFFSETS]) * min(1, high - low)
        starts = [start for start in (low, 0.0, high) if np.isfinite(start)]
        values = np.add.outer(starts, offsets).ravel()
        if np.isfinite(high - low):
            values = np.append(values, np.linspace(low, high, 201))
        values = np.unique(values[(low <= values) & (values <= high)])
        sound = [anchor]
        for side, bound in ((values[values < anchor][::-1], low), (values[values > anchor], high)):
            count = self._sound_steps([self._with(k, value) for value in side])
            sound.extend(side[:count])
            if count < len(side):
                self._note_cut(k, bound)
            if 0 < count < len(side):
                finer = np.linspace(side[count - 1], side[count], 10)[1:-1]
                sound.extend(finer[: self._sound_steps([self._with(k, value) for value in finer])])
        if len(sound) == 1:
            raise InputError(f"The cdf of {self._name} loses its digits at every {self._names[k]}.")
        return np.sort(sound)

    def _axis(self, k: int, ladder: Array, symmetric: bool) -> Axis:
        if symmetric:
            ladder = ladder[(ladder >= 0) & (ladder <= -ladder[0])]
        grids = [on_grid(self.cdf, self._with(k, value)) for value in ladder]
        # The floor keeps the coordinate moving where the copula stands still.
        steps = 4 * np.abs(np.diff(grids, axis=0)).max(axis=(1, 2)) + 1e-6
        distances = np.concatenate([[0], np.cumsum(steps)])
        # Knots that nearly coincide would make the curve rough.
        _, spaced = np.unique(np.floor(64 * distances / distances[-1]), return_index=True)
        x, values = distances[spaced], ladder[spaced]
        if symmetric:
            return Axis(np.append(-x[:0:-1], x), np.append(-values[:0:-1], values))
        return Axis(x, values)

    def _ends(self, k: int, ladder: Array) -> Bounds:
        """The axis, less the last stretch towards an infinite bound or perfect dependence."""
        low, high = self.axes[k].ends
        stretch = (1 - STRONGEST) * min(high - low, 1)
        upper = np.minimum.outer(GRID, GRID)
        lower = np.maximum(np.add.outer(GRID, GRID) - 1, 0)

        def is_a_limit(value: float, bound: float) -> bool:
            c = on_grid(self.cdf, self._with(k, value))
            is_perfect = min((upper - c).max(), (c - lower).max()) < 1e-3
            return bool(is_perfect or (np.isinf(bound) and abs(value) > _OFFSETS[-1] / 2))

        if is_a_limit(ladder[0], self._bounds[k][0]):
            low += stretch
        if is_a_limit(ladder[-1], self._bounds[k][1]):
            high -= stretch
        return low, high

    def _at(self, x: Array) -> list[float]:
        return [float(axis.value(x_k)) for axis, x_k in zip(self.axes, x, strict=True)]

    def _check_jointly(self) -> None:
        """Visit the box's corners and points inside it, and shrink it where rounding spoils one."""
        start = np.array([a.coordinate(p) for a, p in zip(self.axes, self._anchor, strict=True)])
        corners = list(itertools.product([0, 1], repeat=len(start)))
        inner = np.random.default_rng(0).beta(0.5, 0.5, (_JOINT_POINTS, len(start)))
        for shares in np.vstack([corners, inner]):
            low, high = np.transpose(self.box)
            end = low + shares * (high - low)
            if not find_fault(self.cdf, self._at(end)):
                continue
            path = np.linspace(start, end, 101)
            last = path[max(self._sound_steps([self._at(x) for x in path]) - 1, 0)]
            # Large parameters are the usual cause, so the others keep their range.
            large = np.abs(self._at(end)) > np.maximum(np.abs(self._anchor), 2)
            for k in np.flatnonzero(large).tolist() if large.any() else range(len(start)):
                self._note_cut(k, self._bounds[k][int(end[k] > start[k])])
                self.box[k] = (low[k], last[k]) if end[k] > start[k] else (last[k], high[k])


def _moderate(low: float, high: float) -> float:
    """A value near 0 and inside the bounds, and no round number, at which formulas are 0/0."""
    nearest = min(max(0.0, low), high)
    room = high - nearest if high > nearest else low - nearest
    return nearest + 0.6180339887 * min(max(room, -1), 1)
