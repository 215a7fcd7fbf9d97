"""Figures, as scenarios declare them: `draw` is the entry point."""
