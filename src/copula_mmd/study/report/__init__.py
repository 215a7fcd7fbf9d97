"""The summaries, shown as figures, tables, findings and the explorer.

`study/__main__.py` names the module that writes each. All of them take the same steps: read a
summary and choose its rows (`rows`), collapse and compare those (`comparing`), put them in words
(`wording`, `footnotes`), and render the result.
"""
