"""Tells Snakemake's rules the files and resources of each job."""
