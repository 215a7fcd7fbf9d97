"""Step 2: a scenario, expanded into cells and procedures and divided into jobs."""
