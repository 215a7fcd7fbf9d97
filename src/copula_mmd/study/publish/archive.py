"""The files that let a stranger run a study's folder: a README, pins and a .gitignore."""

import platform
from importlib.metadata import PackageNotFoundError, distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from copula_mmd import __version__

REQUIREMENTS = "requirements.txt"
OWN_PINS = "# Pin what your own functions need below. `copula-mmd upgrade` keeps those lines.\n"

_README = """\
# A simulation study of copula estimators

Each file in `config/scenarios/` asks one question. [The manual](config/README.md) explains their
keys. Once `publish` has run, `results/published/` holds the figures, the tables and a description
of each scenario.

## Install

`requirements.txt` names the versions of Python and of copula-mmd. That package is not on PyPI, so
whoever archives this study should put its source or its wheel beside it. A function in R needs R.

```sh
python3 -m venv .venv && . .venv/bin/activate
pip install -r requirements.txt
pip install --no-deps PATH_TO_COPULA_MMD
```

## Run

```sh
copula-mmd plan                       # checks the scenarios, and says how long they take
snakemake --cores 8 publish           # runs them all, and replaces results/published/
snakemake --cores 8 verify extended   # runs them all, and compares with results/published/
```
"""

_GITIGNORE = """\
__pycache__/
.venv/
.snakemake/
/before-upgrade*/
/logs/
/report.html
/results/*
!/results/published/
"""


def archive_files() -> dict[str, str]:
    """Return the content of each file, by its name."""
    return {"README.md": _README, REQUIREMENTS: _requirements(), ".gitignore": _GITIGNORE}


def _requirements() -> str:
    """Pin all that copula-mmd needs. A line for itself would let pip fetch a stranger's package."""
    versions = _installed("copula-mmd[cluster]")
    versions.pop("copula-mmd", None)
    python = ".".join(platform.python_version_tuple()[:2])
    return (
        f"# The packages that were installed with copula-mmd {__version__}, on Python {python}.\n"
        "# copula-mmd itself is not on PyPI: install it from its source or its wheel.\n"
        + "".join(f"{name}=={versions[name]}\n" for name in sorted(versions))
        + OWN_PINS
    )


def _installed(requirement: str) -> dict[str, str]:
    """Return the versions of a package and of all that it needs, as far as they are installed."""
    versions, seen, waiting = {}, set(), [Requirement(requirement)]
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        try:
            package = distribution(name)
        except PackageNotFoundError:
            continue
        versions[str(name)] = package.version
        for extra in ("", *wanted.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = map(Requirement, package.requires or [])
                waiting += [x for x in needs if not x.marker or x.marker.evaluate({"extra": extra})]
    return versions
