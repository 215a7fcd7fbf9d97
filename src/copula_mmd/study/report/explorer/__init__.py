"""results/explorer.html: one file in which a reader asks questions of the summaries.

Python makes every comparison, chooses the names and colours, and packs the numbers. The modules in
`assets/` choose and arrange rows in the browser, and Plotly draws them.
"""
