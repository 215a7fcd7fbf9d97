"""Errors and other groups of rows, which belong to the data and not to the family that is fitted.

docs/outliers.md has the algorithm and the evidence, and `constants` all of its tuning.
As there, a *gap* is a jump in a column's sorted values. What `data.gaps` calls a gap is here a
*missing cell*.
"""
