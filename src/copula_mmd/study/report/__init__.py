"""Step 5: the summaries, shown as figures and judged as findings."""
