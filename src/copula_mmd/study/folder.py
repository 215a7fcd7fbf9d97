"""Makes a study's folder, and brings one from an earlier release up to date."""

import hashlib
import platform
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, metadata
from itertools import chain, count
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from copula_mmd import __version__
from copula_mmd.errors import InputError
from copula_mmd.study import TEMPLATE
from copula_mmd.study.earlier import keep_earlier_results
from copula_mmd.study.files.paths import RESULTS, RUN
from copula_mmd.study.files.storage import LOCKED, lock

PARTS = ("Snakefile", "config", "profiles")
PLUGINS = ("plugins/cramer_von_mises.py", "plugins/rivals.py", "plugins/vines.py")
"""The plug-ins that the shipped scenarios call. The rest of that folder is the user's."""
_STARTER = "starter"
_MANUALS = (
    "config/README.md",
    "config/scenarios.md",
    "config/results.md",
    "config/running.md",
    "config/functions.md",
    "config/r.md",
    "config/figures.md",
    "config/scenario.schema.json",
)
_RELEASED = Path(__file__).with_name("released.sha256")
"""The checksums of the files that each release's `init` wrote. Other content is the user's."""

REQUIREMENTS = "requirements.txt"
OWN_PINS = "# Pin what your own functions need below. `copula-mmd upgrade` keeps those lines.\n"

_README = """\
# A simulation study of copula estimators

Each file in `config/scenarios/` asks one question. [The manual](config/README.md) shows how to
write one. Once `publish` has run, `results/published/` holds the figures, the tables and a
description of each scenario.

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


def create(folder: Path, *, starter: bool = False) -> list[str]:
    """Write a study with the paper's scenarios or the starter's, and return notes for the user."""
    sources = {name: name for part in PARTS for name in _shipped(part)}
    if starter:
        sources = {name: name for name in sources if not name.startswith("config/scenarios/")}
        sources |= {name.removeprefix(f"{_STARTER}/"): name for name in _shipped(_STARTER)}
    else:
        sources |= {name: name for name in PLUGINS}
    plugins = [name for name in sources if name.startswith("plugins/")]
    if taken := [part for part in (*PARTS, *plugins) if (folder / part).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Nothing was written.")
    try:
        for name, source in sources.items():
            _copy(source, folder / name)
        return [f"{folder} has its own {name}, which stays." for name in _add_archive_files(folder)]
    except OSError as error:
        raise InputError(f"Cannot make a study in {folder}: {error.strerror or error}.") from None


def upgrade(folder: Path) -> list[str]:
    """Update all but a study's settings, scenarios and plug-ins, and return notes for the user."""
    if not ((folder / "Snakefile").is_file() and (folder / "config/scenarios").is_dir()):
        raise InputError(f"{folder} is not a study: it needs a Snakefile and config/scenarios/.")
    backup, notes = _unused(folder / "before-upgrade"), []
    try:
        if (folder / RUN).is_dir() and not lock(folder.resolve()):
            raise InputError(LOCKED)
        if keep_earlier_results(folder, backup / RESULTS):
            notes.append(f"Your results are now in {backup / RESULTS}. The next run fits anew.")
        if folder.samefile(TEMPLATE):  # The checkout of an editable install: it is the original.
            return notes
        notes += [*_refresh_profiles(folder), *_refresh_rules_and_manuals(folder, backup)]
        if REQUIREMENTS in _add_archive_files(folder):
            notes += _refresh_pins(folder / REQUIREMENTS, backup / REQUIREMENTS)
        return notes
    except OSError as error:
        raise InputError(f"Cannot upgrade {folder}: {error}.") from None


def _add_archive_files(folder: Path) -> list[str]:
    """Write the files that let a stranger run the study. Return the names of those it had."""
    files = {"README.md": _README, REQUIREMENTS: _requirements(), ".gitignore": _GITIGNORE}
    present = []
    for name, content in files.items():
        try:
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(content)
        except FileExistsError:
            present.append(name)
    return present


@cache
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
    versions, waiting = {}, [Requirement(requirement)]
    seen: set[tuple[str, str]] = set()
    while waiting:
        wanted = waiting.pop()
        name = str(canonicalize_name(wanted.name))
        if extras := [extra for extra in ("", *wanted.extras) if (name, extra) not in seen]:
            seen.update((name, extra) for extra in extras)
            with suppress(PackageNotFoundError):
                package = metadata(name)
                versions[name] = package["Version"]
                for need in map(Requirement, package.get_all("Requires-Dist") or []):
                    if not need.marker or any(need.marker.evaluate({"extra": x}) for x in extras):
                        waiting.append(need)
    return versions


def _refresh_pins(path: Path, backup: Path) -> list[str]:
    """Pin the installed versions, and keep the old pins, which any published results need."""
    old = path.read_bytes().replace(b"\r\n", b"\n")
    _, marker, own = old.partition(OWN_PINS.encode())
    if not marker:
        return [f"{path} is your own, so it is unchanged. Check that its versions still hold."]
    new = _requirements().encode() + own
    if new == old:
        return []
    backup.parent.mkdir(exist_ok=True)
    shutil.copy2(path, backup)
    path.write_bytes(new)
    return [f"{path} now pins the versions that are installed. The old one is kept as {backup}."]


def _refresh_profiles(folder: Path) -> Iterator[str]:
    """Replace the profiles, and yield notes. An edited one has a site's settings, so it stays."""
    for profile in sorted(f"profiles/{x.name}" for x in TEMPLATE.glob("profiles/*/")):
        known = {*_released(f"{profile}/"), *_shipped(profile)}
        if any(_is_edited(folder, name) for name in known):
            beside = _unused(folder / f"{profile}.new")
            _copy(profile, beside)
            yield (
                f"You edited {profile}, so it is unchanged, and may lack this release's fixes. "
                f"Move your settings into {beside}, and put that in its place."
            )
        else:
            for name in known.difference(_shipped(profile)):
                (folder / name).unlink(missing_ok=True)
            _copy(profile, folder / profile)


def _refresh_rules_and_manuals(folder: Path, backup: Path) -> Iterator[str]:
    """Replace the manuals and any rules of 0.1.0. Yield a note for each edited file."""
    has_own_rules = b"from copula_mmd.study import RULES" not in (folder / "Snakefile").read_bytes()
    # The Snakefile comes last, so that an upgrade that was cut short can be run again.
    old_rules = [*_released("workflow/"), "Snakefile"] if has_own_rules else []
    for name in [*_MANUALS, *old_rules]:
        if _is_edited(folder, name):
            (backup / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, backup / name)
            yield f"You edited {name}. It no longer applies, and is kept as {backup / name}."
        if name.startswith(PARTS):
            _copy(name, folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    if has_own_rules:
        for name in ("workflow/rules", "workflow/report", "workflow"):
            with suppress(OSError):  # It holds files of the user's.
                (folder / name).rmdir()


def _released(prefix: str) -> list[str]:
    return [name for name in _released_checksums() if name.startswith(prefix)]


@cache
def _released_checksums() -> dict[str, set[str]]:
    checksums: dict[str, set[str]] = {}
    for line in _RELEASED.read_text().splitlines():
        value, name = line.split()
        checksums.setdefault(name, set()).add(value)
    return checksums


def _shipped(part: str) -> list[str]:
    """Return the template's files at or under this path."""
    paths = (TEMPLATE / part, *(TEMPLATE / part).rglob("*"))
    names = (path.relative_to(TEMPLATE).as_posix() for path in paths if path.is_file())
    return [name for name in names if "/." not in name and "/__" not in name]


def _is_edited(folder: Path, name: str) -> bool:
    if not (folder / name).is_file():
        return False
    ours = _released_checksums().get(name, set()) | {
        _checksum(TEMPLATE / x) for x in _shipped(name)
    }
    return _checksum(folder / name) not in ours


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _copy(part: str, target: Path) -> None:
    for name in _shipped(part):
        path = target / Path(name).relative_to(part)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(TEMPLATE / name, path)


def _unused(path: Path) -> Path:
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(x for x in chain([path], numbered) if not x.exists())
