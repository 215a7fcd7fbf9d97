# What the jobs compute with, for a study that has no environment.yml of its own.
# They also need copula-mmd, and take it from the environment that runs Snakemake.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - matplotlib-base >=3.9
  - numpy >=2.0
  - pandas >=2.2
  - pyarrow >=17
  - scipy >=1.15
