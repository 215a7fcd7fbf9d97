"""Each cell's chance of being sound, from the patches of the pairs that say most about it.

Above two dimensions those pairs are two spanning trees of the strongest dependence, so that each
column is seen beside at least two others. Each pair is searched without the outliers found so far.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from copula_mmd.data.samples import Samples
from copula_mmd.numerics import Array
from copula_mmd.outliers.atoms import without_false_groups
from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.patch import Kind
from copula_mmd.outliers.search import find_patches, pilot_tau

STRAY = 0.002
"""The density of outliers in no patch. Where sound rows are thinner than that, a row is suspect."""

_POSSIBLE_MEMBER = 1e-3
LIKELY_MEMBER = 0.25
"""Chances of being in a patch. A cluster keeps the possible rows, and names the likely ones."""
_TREES = 2
_OUT_OF_PLACE = 7
"""The log-likelihood ratio at which a patch's values in a column are not like the column's."""


class Cluster(NamedTuple):
    """The rows of one patch."""

    kind: Kind
    columns: tuple[int, ...]
    """Those in which its values are out of place."""
    rows: Array
    chances: Array
    """That each of those rows belongs to it."""


@dataclass(frozen=True)
class Verdict:
    sound: Array
    """(d, n): each cell's chance of not belonging to a cluster."""
    scores: Array
    """(n,): the log-odds that a row is an outlier, in the pair of columns with the highest."""
    pairs: Array
    """(n,): the position of that pair in `Samples.pairs`."""
    clusters: tuple[Cluster, ...]

    def sound_in(self, i: int, j: int) -> Array:
        """Each row's chance (n,) that both of two cells are sound."""
        return np.asarray(np.minimum(self.sound[i], self.sound[j]))


def verdict_of(sample: Samples) -> Verdict:
    """For a batch of one. It is found once, whatever the family and its rotation."""
    (memo,) = sample.memos
    if "verdict" not in memo:
        if "origin" in memo:
            memo["verdict"] = _inherited(*memo["origin"])
        else:
            memo["verdict"] = _verdict(sample.rotated(sample.rotation))  # Turned back.
    verdict: Verdict = memo["verdict"]
    return verdict


def _inherited(origin: Samples, rows: Array) -> Verdict:
    """A resample's repeated rows would pass for clusters, so each keeps the verdict that it had."""
    whole = verdict_of(origin)
    return Verdict(whole.sound[:, rows], whole.scores[rows], whole.pairs[rows], ())


def with_verdict(sample: Samples, sound: Array) -> Samples:
    """A new batch of one, whose cells' chances (d, n) are known and so are not sought."""
    (memo,) = sample.memos
    memo["verdict"] = Verdict(sound, np.full(sample.n, -np.inf), np.zeros(sample.n, np.int16), ())
    return sample


def _verdict(sample: Samples) -> Verdict:
    sound, clusters = np.ones((sample.d, sample.n)), []
    scores, pairs = np.full(sample.n, -np.inf), np.zeros(sample.n, dtype=np.int16)
    telling = _telling_pairs(sample)
    for p in telling:
        i, j = sample.pairs[p]
        rows, pair = sample.pair(i, j).discounted(np.minimum(sound[i], sound[j]))
        if not pair.varies[0]:
            continue
        mixture = without_false_groups(find_patches(pair, len(telling)), pair)
        score, chances = _posterior(mixture)
        is_higher = score > scores[rows]
        scores[rows[is_higher]], pairs[rows[is_higher]] = score[is_higher], p
        if not mixture.patches:
            continue
        lost = np.zeros(sound.shape)
        for patch, chance in zip(mixture.patches, chances, strict=True):
            is_possible = chance > _POSSIBLE_MEMBER
            members, chance = rows[is_possible], chance[is_possible]
            axes = [] if patch.kind is Kind.GROUP else patch.axes
            own = [sample.pairs[p][axis] for axis in axes]
            if len(own) == 1:
                members = _whole_strip(sample.ranks[own[0], 0], members[chance > LIKELY_MEMBER])
                chance = np.ones(len(members))
            columns = _out_of_place(sample, members, chance, own) or (i, j)
            clusters.append(Cluster(patch.kind, columns, members, chance))
            lost[np.array(columns)[:, None], members] += chance
        sound *= np.maximum(1 - lost, 0)
    return Verdict(sound, scores, pairs, tuple(clusters))


def _telling_pairs(sample: Samples) -> list[int]:
    """By Kruskal's rule, the strongest first."""
    if sample.d == 2:
        return [0]
    strengths = np.abs([pilot_tau(pair) for pair in sample.each_pair()])
    chosen: dict[int, None] = {}
    for _ in range(_TREES):
        joined = np.arange(sample.d)
        for p in np.argsort(-strengths, kind="stable").tolist():
            i, j = sample.pairs[p]
            if p not in chosen and joined[i] != joined[j]:
                joined[joined == joined[j]] = joined[i]
                chosen[p] = None
    return list(chosen)


def _posterior(mixture: Mixture) -> tuple[Array, list[Array]]:
    """Each row's log-odds of being an outlier, and its chance of belonging to each patch."""
    table, outlying = mixture.cells.table, mixture.outlying
    sound = np.maximum(mixture.sound, 1e-12 * table.areas)
    total = outlying.sum(axis=0)
    score = np.log((total + STRAY / mixture.searches * table.areas) / sound)
    return table.by_row(score), [table.by_row(masses / (total + sound)) for masses in outlying]


def _whole_strip(ranks: Array, some: Array) -> Array:
    """All the rows in the span of some, among them those that another patch has claimed."""
    if not len(some):
        return some
    return np.flatnonzero((ranks >= ranks[some].min()) & (ranks <= ranks[some].max()))


def _out_of_place(
    sample: Samples, rows: Array, chances: Array, known: list[int]
) -> tuple[int, ...]:
    """The columns in which the rows' normal scores lack the mean or the spread of the column's."""
    if not len(rows):
        return tuple(known)
    z, count = sample.on_scale("normal")[:, 0], chances.sum()
    centre, spread = z.mean(axis=1, keepdims=True), z.std(axis=1, keepdims=True)
    z = (z[:, rows] - centre) / np.maximum(spread, 1e-12)
    mean = z @ chances / count
    variance = (z - mean[:, None]) ** 2 @ chances / count
    divergence = (mean**2 + variance - 1 - np.log(variance + 1 / count)) / 2
    differs = (count * divergence > _OUT_OF_PLACE + np.log(sample.d)) & (divergence > 0.1)
    return tuple(sorted({*known, *np.flatnonzero(differs).tolist()}))
