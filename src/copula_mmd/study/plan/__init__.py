"""From a scenario file to its jobs.

`load_study` in load.py reads the file, makes its cells (expand.py) and their procedures
(resolve.py), and checks its reports (check.py). The result is a `Plan`. `Plan.resumed` looks up
which fits are stored (store.py), and `Plan.fittings` shares the rest among jobs (divide.py).
"""
