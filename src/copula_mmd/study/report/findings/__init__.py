"""Findings: the claims that scenarios declare, each checked against its Monte Carlo error.

`cases` computes a claim's numbers, `checking` gives its verdict, `chapters` writes it up beside its
figure, and `pages` renders that as Markdown and HTML.
"""
