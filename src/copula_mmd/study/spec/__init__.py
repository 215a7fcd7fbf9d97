"""The format of a scenario file: scenario.py has its top, and yamlfile.py reads it."""
