"""The jobs that draw data sets and fit them.

A replicate is drawn in `data_sets`, read into a `Batch` by `fit_job`, fitted by `evaluate`, and
written to the store by `shards`. `results.aggregate` then summarises it.
"""
