"""results/explorer.html: one file in which a reader asks questions of the summaries.

Python decides every verdict, name and colour, and packs the numbers. The modules in `assets/`
choose and arrange rows in the browser, and Plotly draws them.
"""
