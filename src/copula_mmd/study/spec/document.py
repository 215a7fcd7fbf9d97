"""Measures what a YAML document stands for, before its aliases and ranges are written out."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from copula_mmd.errors import InputError
from copula_mmd.study.spec.fields import range_length
from copula_mmd.text import decoded

MAX_CHARACTERS = 500_000
MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

_CHARACTERS_OF_A_NUMBER = 2


class _Extent(NamedTuple):
    characters: int
    depth: int


def check_expansion(document: Node) -> None:
    """Each node is measured once, however many aliases name it, so this is always quick."""
    extents: dict[int, _Extent | None] = {}

    def measure(node: Node) -> _Extent:
        if isinstance(node, ScalarNode):
            return _Extent(len(node.value) + 1, depth=0)
        if id(node) in extents:
            if (known := extents[id(node)]) is None:
                raise _refusal(node, "an alias stands inside the value that it names")
            return known
        extents[id(node)] = None
        parts = [measure(child) for child in _children(node)]
        characters = 1 + sum(part.characters for part in parts)
        if characters <= MAX_CHARACTERS:
            characters += _range_characters(node)
        depth = 1 + max((part.depth for part in parts), default=0)
        if characters > MAX_CHARACTERS:
            limit = f"the limit of {MAX_CHARACTERS:,} characters"
            raise _refusal(node, f"with its aliases and ranges written out, this passes {limit}")
        if depth > MAX_DEPTH:
            raise _refusal(node, TOO_DEEP)
        extent = extents[id(node)] = _Extent(characters, depth)
        return extent

    measure(document)


def _children(node: Node) -> list[Node]:
    if isinstance(node, MappingNode):
        return [child for pair in node.value for child in pair]
    return list(node.value)


def _range_characters(node: Node) -> int:
    if not isinstance(node, MappingNode):
        return 0
    return _CHARACTERS_OF_A_NUMBER * range_length(_scalars(node))


def _scalars(mapping: Node) -> dict[str, object]:
    """A mapping's plain values, with those that it merges in."""
    merged: dict[str, object] = {}
    own: dict[str, object] = {}
    for key, value in mapping.value:
        if key.value == "<<" and not isinstance(value, ScalarNode):
            sources = [value] if isinstance(value, MappingNode) else value.value
            for source in sources:
                if isinstance(source, MappingNode):
                    merged = _scalars(source) | merged
        elif isinstance(key, ScalarNode) and isinstance(value, ScalarNode):
            own[key.value] = value.value
    return merged | own


def _refusal(node: Node, problem: str) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


MAX_BYTES = 200_000
_MAX_REPORTED = 10
_YAML_HINTS = {
    "\\t": " (indent with spaces, not tabs)",
    "mapping values": " (check the indentation, and put text that holds a colon in quotes)",
}
M = TypeVar("M", bound=BaseModel)
Keys = Sequence[str | int]


class Mistake(InputError):
    """A refusal that knows the keys leading to its cause."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Blame these keys for any refusal raised inside."""
    try:
        yield
    except InputError as error:
        inner = error.keys if isinstance(error, Mistake) else ()
        raise Mistake((*keys, *inner), str(error)) from None


@dataclass(frozen=True)
class Document:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> "Document":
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
    def blamed(self) -> Iterator[None]:
        """Prefix any refusal raised inside with its place in this file."""
        try:
            with under():
                yield
        except Mistake as mistake:
            raise InputError(f"{self.place(mistake.keys)}: {mistake}") from None

    def _content(self) -> dict[str, Any]:
        try:
            yaml = YAML(typ="safe", pure=True)
            content = None
            if (tree := yaml.compose(self.text)) is not None:
                check_expansion(tree)
                content = yaml.constructor.construct_document(tree)
        except MarkedYAMLError as error:
            hint = "".join(x for sign, x in _YAML_HINTS.items() if sign in error.problem)
            problem = error.problem.split(" with value ")[0]
            line = error.problem_mark.line + 1
            raise InputError(f"{self.path}, line {line}: bad YAML: {problem}{hint}") from None
        except RecursionError:
            raise InputError(f"{self.path}: bad YAML: {TOO_DEEP}") from None
        except (YAMLError, ValueError, TypeError) as error:
            raise InputError(f"{self.path}: bad YAML: {error}") from None
        if not isinstance(content, dict):
            raise InputError(f"{self.path}: expected lines of the form `key: value`")
        return content

    @cached_property
    def _tree(self) -> Any:
        """The nodes as they are written. Building the content merges keys into its own."""
        return YAML(typ="safe", pure=True).compose(self.text)

    def place(self, keys: Keys, overrides: Mapping[str, object] | None = None) -> str:
        """The file, line, keys and value. Steps that the file does not spell out are skipped."""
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
            choices = [choice.strip("',") for choice in error["ctx"]["expected"].split()]
            return (
                f"unknown value{_nearest(error['input'], choices)} Use {error['ctx']['expected']}"
            )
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
    """The model that validates the mapping under these keys."""
    for key in keys:
        if key in model.model_fields:
            inner = get_args(model.model_fields[str(key)].annotation)
            inner = tuple(get_args(x)[0] if get_origin(x) is Annotated else x for x in inner)
            models = [x for x in inner if isinstance(x, type) and issubclass(x, BaseModel)]
            model = models[0] if models else model
    return model
