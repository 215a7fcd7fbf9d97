"""Ranks, ties and Kendall's tau along the last axis, for whole batches at once.

`scipy.stats` has both, but takes longer to import than a job takes to rank, and its Kendall's tau
handles one sample a call. The tests hold these functions to its results.
"""

import numpy as np
from scipy.special import ndtri

from copula_mmd.numerics import Array, blocks, inside

_BRUTE_FORCE_RUN = 16
"""The merge sort starts from runs of this length, in which all pairs are compared."""
_MOST_PACKED = 2**17
"""In longer columns, values too often agree in all but the bits that a position takes."""
_COUNTS_AT_ONCE = 2**15

TIES = ("interval", "average")
"""With "interval", a value that fills the ranks from a to b stands for the whole of (a, b]."""
COARSE = 1e-4
"""The variance of normal scores that ties may hide, as does rounding to 0.035 standard deviations.

Below it, average ranks move τ by under 0.001 up to τ = 0.95, and are far quicker.
"""


def _run_starts(tied: Array) -> Array:
    """Return where each sorted value's run of equals starts, given which neighbours are equal."""
    starts = np.zeros((*tied.shape[:-1], tied.shape[-1] + 1), dtype=np.int32)
    starts[..., 1:] = np.where(tied, 0, np.arange(1, starts.shape[-1], dtype=np.int32))
    return np.maximum.accumulate(starts, axis=-1)


def _order(rows: Array) -> tuple[Array, Array]:
    """Return the flat positions that sort each row, and the sorted rows."""
    n = rows.shape[-1]
    row_starts = np.arange(0, rows.size, n)[:, None]
    if rows.dtype == np.float64 and n <= _MOST_PACKED and np.isfinite(rows).all():
        # NumPy sorts three times as fast as it argsorts. So each position is written over its
        # value's last bits, and read back after the sort. That holds unless values nearly agree.
        last_bits = 2 ** n.bit_length() - 1
        order = rows.view(np.int64) & ~last_bits
        order |= np.arange(n)
        order.view(np.float64).sort(axis=-1)
        order &= last_bits
        order += row_starts
        in_order = rows.take(order)
        if not np.count_nonzero(in_order[:, 1:] < in_order[:, :-1]):
            return order, in_order
    order = rows.argsort(axis=-1) + row_starts
    return order, rows.take(order)


def doubled_ranks(x: Array) -> Array:
    """Return twice the average ranks, which are whole numbers under ties.

    >>> doubled_ranks(np.array([0.3, 0.1, 0.3, 0.7])) / 2
    array([2.5, 1. , 2.5, 4. ])
    """
    n = x.shape[-1]
    rows = np.ascontiguousarray(x).reshape(-1, n)
    order, in_order = _order(rows)
    tied = in_order[:, 1:] == in_order[:, :-1]
    doubled = np.empty(rows.size, dtype=np.int32)
    if np.count_nonzero(tied):
        doubled[order] = _run_starts(tied) + (n + 1) - _run_starts(tied[:, ::-1])[:, ::-1]
    else:
        doubled[order] = np.arange(2, 2 * n + 1, 2, dtype=np.int32)
    return doubled.reshape(x.shape)


def reranked(ranks: Array, n: int) -> Array:
    """Return the `doubled_ranks` of values (..., m) that are doubled ranks of n rows, by counting.

    >>> reranked(np.array([6, 2, 6, 10]), 5) / 2
    array([2.5, 1. , 2.5, 4. ])
    """
    rows, width = ranks.reshape(-1, ranks.shape[-1]), 2 * n + 1
    doubled = np.empty(rows.shape, dtype=np.int32)
    for part in blocks(len(rows), _COUNTS_AT_ONCE // width):
        size = len(rows[part]) * width
        index = rows[part] + np.arange(0, size, width)[:, None]
        counts = np.bincount(index.ravel(), minlength=size).reshape(-1, width)
        doubled[part] = (2 * counts.cumsum(axis=1) - counts + 1).take(index)
    return doubled.reshape(ranks.shape)


def pair_keys(x: Array, y: Array) -> Array:
    """Return two ranks as one integer, which sorts by x and then by y."""
    return np.asarray(x.astype(np.int64) << 32 | y)


def _tied_pairs(in_order: Array) -> Array | int:
    tied = in_order[:, 1:] == in_order[:, :-1]
    if not tied.any():
        return 0
    return np.asarray((np.arange(in_order.shape[-1]) - _run_starts(tied)).sum(axis=-1))


def _inversions(y: Array) -> Array:
    """Return the number of i < j with yᵢ > yⱼ in each row of integers, by merge sort."""
    rows, n = y.shape
    run = _BRUTE_FORCE_RUN
    width = max(run, 1 << (n - 1).bit_length())
    keys = np.full((rows, width), 2**31 - 2, dtype=np.int32)
    keys[:, :n] = 2 * y
    runs = np.ascontiguousarray(keys.reshape(rows, -1, run).transpose(2, 0, 1))
    within = np.zeros(runs.shape, dtype=np.uint8)
    for lag in range(1, run):
        within[lag:] += (runs[:-lag] > runs[lag:]).view(np.uint8)
    count = within.sum(axis=0, dtype=np.uint8).sum(axis=-1, dtype=np.int64)
    # A key's last bit marks the right half of a merge. For each inversion between the halves, a
    # marked key moves one place to the left. So it is enough to add up where the marks end.
    places, marks_at = np.arange(width, dtype=np.int32), np.zeros_like(keys)
    while run < width:
        keys |= (places // run) & 1
        keys.reshape(-1, 2 * run).sort(axis=-1)
        marks = keys & 1
        keys ^= marks
        marks_at += marks
        count += width * (width + run - 1) // 4  # The sum of the marked places before the merge.
        run *= 2
    return np.asarray(count - np.einsum("rn,n->r", marks_at, places, dtype=np.int64))


def sum_at(ranks: Array, values: Array) -> tuple[Array, Array]:
    """Return each row's sums of `values` over the rows of higher rank, and of the same rank."""
    width = 2 * ranks.shape[-1] + 1
    index = ranks + np.arange(0, len(ranks) * width, width)[:, None]
    at = np.bincount(index.ravel(), values.ravel(), len(ranks) * width).reshape(-1, width)
    from_here_up = at[:, ::-1].cumsum(axis=1)[:, ::-1]
    return (from_here_up - at).take(index), at.take(index)


def sum_above(ranks: Array, values: Array) -> Array:
    """Return each row's sum of `values` over the rows of higher rank. Equal ranks count half."""
    higher, same = sum_at(ranks, values)
    return np.asarray(higher + same / 2)


def weighted_ranks(ranks: Array, weights: Array) -> Array:
    """Return pseudo-observations (d, R, n) in which each row counts as much as its weight (R, n).

    >>> weighted_ranks(np.array([[[2, 4, 6, 8]]]), np.array([[0.0, 1, 1, 1]]))
    array([[[0.125, 0.25 , 0.5  , 0.75 ]]])
    """
    total = weights.sum(axis=-1, keepdims=True)
    return np.asarray([(total + 0.5 - sum_above(x, weights)) / (total + 1) for x in ranks])


def concordance(x: Array, y: Array, weights: Array | None = None) -> Array:
    """Return Σⱼ wⱼ sign(xᵢ - xⱼ) sign(yᵢ - yⱼ) for each i, from doubled ranks (R, n).

    The rows get places by x and then y, so that a pair that is tied in x counts as concordant
    unless it is tied in y too. Those pairs are taken off at the end.
    """
    weights = np.ones(x.shape) if weights is None else weights
    keys = pair_keys(x, y)
    by_x = keys.argsort(axis=-1)
    y_by_x, weights_by_x = np.take_along_axis(y, by_x, -1), np.take_along_axis(weights, by_x, -1)
    total = np.empty(x.shape)
    np.put_along_axis(total, by_x, _concordance_with_place(y_by_x, weights_by_x), -1)
    tied_in_x_alone = untied(doubled_ranks(keys), weights) - untied(x, weights)
    return np.asarray(total - tied_in_x_alone)


def _concordance_with_place(y: Array, weights: Array) -> Array:
    """Return Σⱼ wⱼ sign(i - j) sign(yᵢ - yⱼ), from the weight that is earlier and lower."""
    higher, same = sum_at(y, weights)
    lower = weights.sum(axis=-1, keepdims=True) - higher - same
    earlier = weights.cumsum(axis=-1) - weights
    by_y = pair_keys(y, np.arange(y.shape[-1])).argsort(axis=-1)
    ahead_by_y = np.empty(y.shape)
    np.put_along_axis(ahead_by_y, by_y, np.take_along_axis(weights, by_y, -1).cumsum(axis=-1), -1)
    earlier_same = ahead_by_y - weights - lower
    earlier_lower = _ahead_in_both(by_y, weights) - earlier_same
    earlier_higher = earlier - earlier_lower - earlier_same
    later_lower, later_higher = lower - earlier_lower, higher - earlier_higher
    return np.asarray(earlier_lower + later_higher - earlier_higher - later_lower)


def _ahead_in_both(order: Array, weights: Array) -> Array:
    """Return for each place the weight of the earlier places that precede it in `order` too.

    Places are split by their bits, from the highest, and keep their order within each group.
    A pair counts at the split that parts it.
    """
    rows, n = order.shape
    width = 1 << (n - 1).bit_length()
    # Flat positions. The padding comes last in both orders, so it is ahead of no place.
    places = np.arange(rows * width).reshape(rows, width)
    places[:, :n] = order + places[:, :1]
    padded = np.pad(weights, ((0, 0), (0, width - n)))
    ahead = np.zeros(rows * width)
    while width > 1:
        half = width // 2
        is_late = (places & half).astype(bool).ravel()
        early, late = (places.compress(side).reshape(-1, half) for side in (~is_late, is_late))
        early_weights = np.where(is_late, 0, padded.take(places.ravel()))
        ahead[late.ravel()] += early_weights.reshape(-1, width).cumsum(axis=1).compress(is_late)
        places, width = np.concatenate([early, late]), half
    return ahead.reshape(rows, -1)[:, :n]


def untied(ranks: Array, weights: Array) -> Array:
    """Return for each row the weight of the rows whose rank differs from its own."""
    return np.asarray(weights.sum(axis=-1, keepdims=True) - sum_at(ranks, weights)[1])


def weighted_kendall_tau(x: Array, y: Array, weights: Array) -> Array:
    """Return Kendall's tau-b in which a pair of rows counts as the product of their weights."""
    excess = np.vecdot(weights, concordance(x, y, weights))
    untied_x, untied_y = (np.vecdot(weights, untied(ranks, weights)) for ranks in (x, y))
    with np.errstate(invalid="ignore"):
        return np.asarray(excess / np.sqrt(untied_x * untied_y))


def kendall_tau(x: Array, y: Array) -> Array:
    """Return Kendall's tau-b of each row of doubled ranks (R, n). NaN where a row is constant."""
    pairs = x.shape[-1] * (x.shape[-1] - 1) // 2
    joint = np.sort(pair_keys(x, y), axis=-1)
    x_in_order, y_by_x = joint >> 32, joint.astype(np.int32)
    untied_x = pairs - _tied_pairs(x_in_order)
    untied_y = pairs - _tied_pairs(np.sort(y, axis=-1))
    untied_in_both = untied_x + untied_y - pairs + _tied_pairs(joint)
    with np.errstate(invalid="ignore"):
        excess = untied_in_both - 2 * _inversions(y_by_x)
        return np.asarray(excess / np.sqrt(1.0 * untied_x * untied_y))


def is_coarse(ranks: Array, weights: Array | None) -> bool:
    """Return whether the ties of a column's doubled ranks (n,) hide enough to move an estimate."""
    counts = np.bincount(ranks)
    sizes = counts if weights is None else np.bincount(ranks, weights)
    shares = sizes / sizes.sum()
    tied = (counts > 1) & (shares > 1e-12)
    high, shares = shares.cumsum()[tied], shares[tied]
    z = ndtri(inside(np.array([high - shares, high])))
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    # The first two moments of a normal variable over each interval.
    first = density[0] - density[1]
    second = shares + z[0] * density[0] - z[1] * density[1]
    return bool((second - first**2 / shares).sum() > COARSE)


def intervals(ranks: Array, shares: Array) -> Array:
    """Return the ends (2, n) of each row's interval in one column, from doubled ranks (n,).

    >>> intervals(np.array([3, 3, 6, 8]), np.full(4, 0.25))
    array([[0.  , 0.  , 0.5 , 0.75],
           [0.5 , 0.5 , 0.75, 1.  ]])
    """
    higher, same = sum_at(ranks[None], shares[None])
    return np.asarray(np.clip(1 - np.concatenate([higher + same, higher]), 0, 1))
