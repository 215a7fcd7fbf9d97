"""Columns in which one value, such as 0, holds many of the rows.

Whether a row takes that value often has a cause of its own, which no reference copula describes.
The rest of the rows then look like a wide group. So a group must show without that value too.
"""

from dataclasses import replace

from copula_mmd.data.samples import Samples
from copula_mmd.outliers.mixture import Mixture
from copula_mmd.outliers.patch import Kind
from copula_mmd.outliers.refinement import with_best_reference, with_best_strength
from copula_mmd.outliers.search import find_patches

_LEAST_SHARE = 0.2


def without_false_groups(mixture: Mixture, pair: Samples) -> Mixture:
    """The groups were fitted together, so they stand or fall together."""
    cells = mixture.cells
    is_off_atoms = (cells.runs < _LEAST_SHARE).all(axis=0)
    is_group = [patch.kind is Kind.GROUP for patch in mixture.patches]
    if is_off_atoms.all() or not any(is_group):
        return mixture
    masses = mixture.outlying[is_group].sum(axis=0)
    in_groups = cells.shares * cells.table.by_row(masses / (masses + mixture.sound + 1e-300))
    if in_groups[is_off_atoms].sum() < in_groups.sum() / 3:
        return mixture  # They lie on an atom, where the other rows can say nothing of them.
    _, rest = pair.discounted(is_off_atoms.astype(float))
    if not rest.varies[0] or find_patches(rest, mixture.searches).patches:
        return mixture
    blocks = tuple(patch for patch in mixture.patches if patch.kind is not Kind.GROUP)
    return with_best_reference(with_best_strength(replace(mixture, patches=blocks)))
