"""Measures what a YAML document stands for, before its aliases and ranges are written out."""

from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from copula_mmd.study.spec.axes import range_length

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
