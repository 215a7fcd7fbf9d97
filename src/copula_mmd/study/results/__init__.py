"""Step 4: the fits, gathered and summarised with their Monte Carlo errors."""
