# conda env create --file environment.yml, from this folder.
name: copula-mmd
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - matplotlib-base >=3.9
  - numpy >=2.0
  - pandas >=2.2
  - pyarrow >=17
  - pydantic >=2.9
  - scipy >=1.15
  - pip
  # Snakemake is not on conda-forge: it comes with the package.
  - pip:
      - --editable .[cluster]
