"""results/published/: the committed record of a run, and the check of a fresh run against it."""
