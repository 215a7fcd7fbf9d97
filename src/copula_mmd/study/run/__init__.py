"""Step 3: the jobs that draw data sets and fit them."""
