"""Reads a YAML file into a model, and says where each mistake in it stands."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from copula_mmd.errors import InputError
from copula_mmd.study.spec.fields import range_of
from copula_mmd.text import decoded

MAX_BYTES = 200_000
MAX_CHARACTERS = 500_000
MAX_DEPTH = 100

_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
_MAX_REPORTED = 10
_YAML_HINTS = {
    "\\t": " (indent with spaces, not tabs)",
    "mapping values": " (check the indentation, and put text that holds a colon in quotes)",
}
M = TypeVar("M", bound=BaseModel)
Keys = Sequence[str | int]


class Mistake(InputError):
    """An error in a file, with the keys that lead to its cause."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Turn any InputError that the block raises into a `Mistake` under these keys.

    Blocks nest, so `under("data", 0)` around `under("tau")` points at the first block's `tau`.
    """
    try:
        yield
    except InputError as error:
        inner = error.keys if isinstance(error, Mistake) else ()
        raise Mistake((*keys, *inner), str(error)) from None


@dataclass(frozen=True)
class Document:
    """The text of a user's file, which can tell the line that any key stands on."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: the file is larger than the limit, {MAX_BYTES:,} bytes")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        if (text := decoded(content)) is None:
            raise InputError(f"{path}: this is not text; save the file as UTF-8")
        return cls(path, text.replace("\N{NO-BREAK SPACE}", " "))  # As web pages indent.

    def validate(self, model: type[M], overrides: Mapping[str, object] | None = None) -> M:
        """Return the file as this model, or raise InputError with a line for each mistake."""
        try:
            return model.model_validate(self._content() | dict(overrides or {}))
        except ValidationError as failure:
            # A misspelt key is also a missing one, and the spelling says more.
            errors = sorted(
                failure.errors(include_url=False), key=lambda error: error["type"] == "missing"
            )
            lines: dict[str, str] = {}
            for error in errors[: 10 * _MAX_REPORTED]:  # One mistake may raise several.
                lines.setdefault(self.place(error["loc"], overrides), _explain(error, model))
            report = [f"{place}: {message}" for place, message in lines.items()]
            raise InputError("\n".join(report[:_MAX_REPORTED])) from None

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Prefix any InputError that is raised inside with its place in this file."""
        try:
            with under():
                yield
        except Mistake as mistake:
            raise InputError(f"{self.place(mistake.keys)}: {mistake}") from None

    def _content(self) -> dict[str, Any]:
        """Return the parsed YAML, which must be a mapping."""
        try:
            yaml = YAML(typ="safe", pure=True)
            content = None
            if (tree := yaml.compose(self.text)) is not None:
                _written_out(tree, {})
                content = yaml.constructor.construct_document(tree)
        except MarkedYAMLError as error:
            hint = "".join(x for sign, x in _YAML_HINTS.items() if sign in error.problem)
            problem = error.problem.split(" with value ")[0]
            line = error.problem_mark.line + 1
            raise InputError(f"{self.path}, line {line}: bad YAML: {problem}{hint}") from None
        except RecursionError:
            raise InputError(f"{self.path}: bad YAML: {_TOO_DEEP}") from None
        except (YAMLError, ValueError, TypeError) as error:
            raise InputError(f"{self.path}: bad YAML: {error}") from None
        if not isinstance(content, dict):
            raise InputError(f"{self.path}: expected lines of the form `key: value`")
        return content

    @cached_property
    def _tree(self) -> Any:
        """The nodes as they are written. `_content` has its own, since it merges their keys."""
        return YAML(typ="safe", pure=True).compose(self.text)

    def place(self, keys: Keys, overrides: Mapping[str, object] | None = None) -> str:
        """Return the file, line, keys and value. Keys that the file leaves out are skipped."""
        if overrides and keys and keys[0] in overrides:
            return f"--config {keys[0]}={overrides[str(keys[0])]}"
        node = self._tree
        line, trail = node.start_mark.line, ""
        for key in keys:
            if isinstance(node, SequenceNode) and isinstance(key, int):
                if any(isinstance(item, MappingNode) for item in node.value):
                    trail += f"[{key + 1}]"
                node = node.value[min(key, len(node.value) - 1)]
                line = node.start_mark.line
            elif isinstance(node, MappingNode) and isinstance(key, str):
                for name, value in node.value:
                    if name.value == key:
                        node, line, trail = value, name.start_mark.line, f"{trail}.{key}"
                        break
        place = f"{self.path}, line {line + 1}: {trail[1:]}" if trail else str(self.path)
        is_shown = isinstance(node, ScalarNode) and node.value
        return f"{place} = {node.value[:60]}" if is_shown else place


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Return one of pydantic's errors in the words of the manual."""
    key = error["loc"][-1] if error["loc"] else ""
    match error["type"]:
        case "missing":
            return f"the key {key} is missing"
        case "extra_forbidden":
            known = list(_model_at(model, error["loc"][:-1]).model_fields)
            return f"unknown key{_nearest(key, known)} The keys here are {', '.join(known)}"
        case "value_error":
            return str(error["ctx"]["error"])
        case "too_short":
            return "an empty list leaves the grid empty"
        case "model_type" | "dict_type":
            return "expected `key: value` pairs here"
        case "int_type" | "float_type" if isinstance(error["input"], dict):
            return "a range has the keys from, to and step"
        case "literal_error":
            expected = error["ctx"]["expected"]
            choices = [choice.strip("',") for choice in expected.split()]
            return f"unknown value{_nearest(error['input'], choices)} Use {expected}"
        case "int_parsing" | "float_parsing" if "," in error["input"]:
            return "a number has no comma: write 0.5 or 1000, and a list in brackets"
    if error["input"] is None:
        return "the value is missing"
    message = error["msg"].replace("Input should", f"{error['input']!r:.60} should")
    name = next((x for x in reversed(error["loc"]) if isinstance(x, str)), "")
    field = _model_at(model, error["loc"]).model_fields.get(name)
    return f"{message}. {field.description}" if field and field.description else message


def _nearest(typed: object, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(str(typed).lower(), choices, n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]!r}?" if nearest else "."


def _model_at(model: type[BaseModel], keys: Keys) -> type[BaseModel]:
    """Return the model that validates the mapping under these keys."""
    for key in keys:
        if key in model.model_fields:
            inner = get_args(model.model_fields[str(key)].annotation)
            inner = tuple(get_args(x)[0] if get_origin(x) is Annotated else x for x in inner)
            models = [x for x in inner if isinstance(x, type) and issubclass(x, BaseModel)]
            model = models[0] if models else model
    return model


def _written_out(node: Node, seen: dict[Node, tuple[int, int] | None]) -> tuple[int, int]:
    """Return a node's characters and depth with aliases and ranges written out, or refuse them.

    A small file can stand for a huge one. `seen` has each node measured once, so this is quick.
    """
    if isinstance(node, ScalarNode):
        return len(node.value) + 1, 0
    if node in seen:
        if (known := seen[node]) is None:
            raise _bad_yaml(node, "an alias stands inside the value that it names")
        return known
    seen[node] = None
    is_mapping = isinstance(node, MappingNode)
    children = [x for pair in node.value for x in pair] if is_mapping else node.value
    parts = [_written_out(child, seen) for child in children]
    characters = 1 + sum(size for size, _ in parts)
    depth = 1 + max((levels for _, levels in parts), default=0)
    if is_mapping and characters <= MAX_CHARACTERS and "step" in (ends := _scalars(node)):
        with suppress(InputError):  # Validation reports a bad range, with its keys.
            characters += 2 * range_of(ends)[2]  # At least a digit and a comma for each value.
    if characters > MAX_CHARACTERS:
        limit = f"the limit of {MAX_CHARACTERS:,} characters"
        raise _bad_yaml(node, f"with its aliases and ranges written out, this passes {limit}")
    if depth > MAX_DEPTH:
        raise _bad_yaml(node, _TOO_DEEP)
    seen[node] = characters, depth
    return characters, depth


def _scalars(mapping: Node) -> dict[str, object]:
    """Return a mapping's plain values, with those that it merges in."""
    found: dict[str, object] = {}
    for key, value in mapping.value:
        if isinstance(key, ScalarNode) and isinstance(value, ScalarNode):
            found[key.value.lower()] = value.value
        elif key.value == "<<":
            for source in value.value if isinstance(value, SequenceNode) else [value]:
                if isinstance(source, MappingNode):
                    found = _scalars(source) | found
    return found


def _bad_yaml(node: Node, problem: str) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
