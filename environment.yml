# conda env create --file environment.yml, from this folder.
name: copula-mmd
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - matplotlib-base >=3.10
  - numpy >=2.0
  - pandas >=2.2.2
  - pyarrow >=18
  - pydantic >=2.11
  - scipy >=1.17
  - pip
  # Snakemake is not on conda-forge: it comes with the package.
  - pip:
      - --editable .[cluster]
