"""Every tuning constant of the search for errors, under its step in docs/outliers.md."""

# Step 1: gross errors and codes.

FALSE_ALARMS = 0.01
"""The share of tables with pure power tails in which a value may be taken for a gross error."""
LEAST_GAP = 2
"""An error lies this many times as far out as the next value. Real tails have smaller gaps."""
MOST_GROSS = 0.25
"""The largest share of a column beyond its gaps. More would hide the tail that tests them."""
TAIL_ROWS = 100
"""A gap is compared with the spacings of so many rows below it. More would reach the bulk."""
TAIL_VALUES = 8
"""Those rows hold at least so many distinct values, so that rounding makes no gap."""

# Step 2: the table and the reference copula.

BINS = 48
"""The bins of each column's ranks. A tight group of 5% of the rows then spans two or three."""
STRENGTH_STEP = 0.06
"""The step in atanh τ between references. The nearest one loses about 1 in log L at n = 1000."""
FLOOR = 0.01
"""The density that is added to every reference, so that no lone row can make a group."""
PAIRS = 45
"""The pairs of columns that are searched: all those of ten columns, or one or two a column."""

# Steps 3 and 4: the scan, and the fit of a group.

STARTS = 3
"""Boxes from which a group is fitted. The most surprising one may only be a side effect."""
EM_STEPS = 5
"""The most EM steps before the reference is chosen again, which costs more than a step."""
TOLERANCE = 0.2
"""EM ends when a round of EM_STEPS gains less log-likelihood than this."""
LEAST_SPREAD = 0.02
"""A group's least standard deviation in normal scores. With none, it shrinks onto tied values."""
MOST_SHARE = 0.45
"""The largest share of the rows that all groups may hold, so that the inliers are the majority."""

# Step 5: a group.

PENALTY = 13.0
"""The log-likelihood that a group must gain. Clean samples reach it about once in a hundred."""
BLOCKS = 10
"""The wide bins of each column, on which dispersion is measured. The outer two are the tails."""
LEAST_GAIN = 0.2
"""The least gain for each of a group's rows. In large samples, any misfit beats the penalty."""

# Step 6: a group that is an error.

ERROR_SHARE = 0.15
"""The largest share of a column in such errors, or in differing values beyond a gap.

A real group, such as a species, is mostly larger.
"""
ERROR_DENSITY = 3.0
"""An error's least density, where independence has 1. Real groups are mostly looser."""
ERROR_GAIN = 1.3
"""The least gain for each of an error's rows. The inliers then have next to no mass there."""

# Step 7: a heap.

HEAP_RATIO = 8
"""A heap's value is repeated this many times as often as any other. Rounding repeats them all."""

# Steps 8 to 10: the fit.

KAPPA = 0.1
"""The density below which a row loses weight. Clean data lose under a tenth of their efficiency."""
DISAGREEMENT = (0.6, 2.2)
"""The differences in τ over which the fit moves from the likelihood's estimate to the MMD's.

Their unit is (1 - |τ|)/√n, in which chance gives about 0.6 at any τ.
"""
SHORTFALL = 1.5
"""τ may fall short of the rows' Kendall's τ by this over √n. A right family never comes near."""
