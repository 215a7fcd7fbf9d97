"""A copula with margins, which answers in the data's own units."""
