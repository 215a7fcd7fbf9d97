"""The result of one fit: its estimates, intervals, test, summary and saved form."""
