"""The mathematics of the copula families. The classes that users hold are in `models`."""

from copula_mmd.families.family import Family as Family
from copula_mmd.families.family import TauFamily as TauFamily
