"""What follows from a fit: standard errors, intervals, the choice of a family, goodness of fit."""
