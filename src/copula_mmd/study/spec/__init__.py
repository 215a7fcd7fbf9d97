"""The format of a scenario file: scenario.py has its top, and document.py reads it."""
