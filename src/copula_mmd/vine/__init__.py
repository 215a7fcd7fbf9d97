"""Regular vines: a copula of many coordinates, built from pairs on a sequence of trees."""

from copula_mmd.vine.copula import Vine
from copula_mmd.vine.edge import Edge

__all__ = ["Edge", "Vine"]
