"""The mathematics of the copula families, one a file. What users hold is in `models`."""

from copula_mmd.families.family import Family as Family
from copula_mmd.families.tau_family import TauFamily as TauFamily
