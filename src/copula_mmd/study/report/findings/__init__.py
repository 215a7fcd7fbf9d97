"""Findings: claims that scenarios declare, each judged against its Monte Carlo error."""
