"""A user's family, from its cdf alone."""

from copula_mmd.families.defined.family import DefinedFamily as DefinedFamily
