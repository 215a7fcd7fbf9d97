"""`help()` is enough for every public name: its arguments, its result and an example."""

import inspect
import re
from functools import cached_property
from itertools import chain
from pathlib import Path

import pytest

import copula_mmd as cm

DOCS = Path(__file__).parents[2] / "docs"


def names_in_the_docs():
    """The names that open a piece of code in the user docs, or follow a dot there."""
    pages = [page for page in DOCS.glob("*.md") if page.name != "contributing.md"]
    code = (re.findall(r"`([^`\n]+)`", page.read_text("utf-8")) for page in pages)
    return set(re.findall(r"(?m)(?:^|\.)(\w+)", "\n".join(chain.from_iterable(code))))


def public_objects():
    """Each public name, and each of its documented members under the class that defines it."""
    found, documented = {name: getattr(cm, name) for name in cm.__all__}, names_in_the_docs()
    for cls in filter(inspect.isclass, list(found.values())):
        for base in (x for x in cls.__mro__ if x.__module__.startswith("copula_mmd.")):
            for name in sorted(documented & set(vars(base))):
                member = getattr(base, name)
                if isinstance(member, property | cached_property) or inspect.isroutine(member):
                    found[f"{base.__name__}.{name}"] = member
    return found


def described_arguments(docstring):
    """The names that open a line of `Args:`. Several may share one, as in "ax, pair: ..."."""
    section = re.search(r"(?ms)^Args:\n(.*?)(?=^\S|\Z)", docstring)
    heads = re.findall(r"(?m)^    ([\w*][\w*, ]*):", section[1] if section else "")
    return set(re.findall(r"\w+", " ".join(heads)))


def gaps(member):
    # A method may inherit its docstring, as in `help()`, but a class needs its own.
    docstring = member.__doc__ if inspect.isclass(member) else inspect.getdoc(member)
    if not docstring:
        return ["a docstring"]
    if isinstance(member, property | cached_property):
        return []
    missing = []
    if inspect.isroutine(member):
        signature = inspect.signature(member)
        if "NoReturn" in str(signature.return_annotation):  # It only says why it refuses.
            return []
        names = set(signature.parameters) - {"self", "cls"} - described_arguments(docstring)
        missing += [f"the argument {name}" for name in sorted(names)]
        if signature.return_annotation is not None and "Returns:" not in docstring:
            missing.append("its result")
    if ">>> " not in docstring:
        missing.append("an example")
    return missing


PUBLIC = public_objects()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_docstring_has_its_arguments_its_result_and_an_example(name):
    assert gaps(PUBLIC[name]) == []


def test_the_check_finds_what_is_missing():
    def function(first, second) -> int:
        """Do something.

        Args:
            first: a number, such as
                second: no argument.
        """

    assert gaps(function) == ["the argument second", "its result", "an example"]
    assert {"fit", "Fit.plot", "Fit.from_json", "Fit.tau", "Copula.rvs"} <= set(PUBLIC)
