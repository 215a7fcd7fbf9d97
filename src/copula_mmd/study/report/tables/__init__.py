"""Tables, as scenarios declare them, in LaTeX, CSV and Markdown."""
