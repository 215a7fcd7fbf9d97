"""Makes a new study folder from the workflow that the package ships."""

import shutil
from pathlib import Path

from copula_mmd.errors import InputError

PARTS = ("Snakefile", "config", "profiles", "workflow")
"""The build copies these from the top of the repository into the wheel (pyproject.toml)."""


def create(folder: Path) -> None:
    package = Path(__file__).parents[1]
    # An editable install has no copy, and reads the checkout.
    source = package / "template" if (package / "template").is_dir() else package.parents[1]
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Nothing was written.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / PARTS[0], folder)
        for part in PARTS[1:]:
            shutil.copytree(
                source / part, folder / part, ignore=shutil.ignore_patterns("__*", ".*")
            )
    except OSError as error:
        raise InputError(f"Cannot make a study in {folder}: {error.strerror or error}.") from None
