"""Declared figures. `draw` goes from a summary to a file, in this order:

`panels` divides the rows into panels and series, `kinds` draws them on a `canvas`, and `frame`
places the panels and their text.
"""
