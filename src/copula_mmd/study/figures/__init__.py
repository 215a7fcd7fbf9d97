"""Figures, as scenarios declare them: `spec` is the format and `draw` the entry point."""
