"""Declared tables: `grid` arranges the entries, and `formats` writes them."""
