"""A square array whose rows and columns have names."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from copula_mmd.display.report import Report
from copula_mmd.errors import InputError
from copula_mmd.numerics import Array


class NamedMatrix(np.ndarray[Any, Any]):
    """An ordinary array that prints with its names, and takes two of them as an index.

    >>> matrix = named(np.array([[1, 0.25], [0.25, 1]]), ["rain", "flow"])
    >>> matrix
          rain  flow
    rain     1  0.25
    flow  0.25     1
    >>> float(matrix["flow", "rain"]), float(matrix[0, 1])
    (0.25, 0.25)
    """

    names: tuple[Hashable, ...] = ()
    """The names of the rows and columns. A view has none, since its entries may have moved."""

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (np.asarray(self), self.names)

    def __copy__(self) -> Any:
        """Keep the names. The method `copy` drops them, since `np.sort` sorts what it returns."""
        return named(np.array(self), self.names)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.__copy__()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            index = tuple(self._position(x) if isinstance(x, str) else x for x in index)
        return np.asarray(self)[self._position(index) if isinstance(index, str) else index]

    def _position(self, name: str) -> int:
        if self.names.count(name) != 1:
            raise InputError(f"{name!r} must name one of {list(self.names)}.")
        return self.names.index(name)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if return_scalar:
            return array[()]
        return named(array, self.names) if array.shape == self.shape else np.asarray(array)

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        return named(np.asarray(self).round(decimals, out), self.names)

    def report(self, corner: str = "", digits: str = ".4g") -> Report:
        names = [str(name) for name in self.names]
        cells = ([format(x, digits) for x in row] for row in self.tolist())
        rows = ([name, *row] for name, row in zip(names, cells, strict=True))
        return Report("", [[corner, *names], *rows])

    def __repr__(self) -> str:
        return self.report().text() if self.names else repr(np.asarray(self))

    def __str__(self) -> str:
        return self.report().text() if self.names else str(np.asarray(self))


def named(matrix: Array, names: Sequence[Hashable]) -> Array:
    """Return the matrix with these names, unless they are only the positions."""
    if not names or tuple(names) == tuple(range(len(matrix))):
        return np.asarray(matrix)
    result = np.asarray(matrix).view(NamedMatrix)
    result.names = tuple(names)
    return result
