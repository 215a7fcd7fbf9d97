"""Step 1: a scenario file, read and validated."""
