"""Outliers, which belong to the data and not to the family that is fitted.

One model serves the weights of `reweighted`, the suspects and the choice of a family.
docs/outliers.md has the method and the evidence.
"""
