"""Values with their lines. An alias shares its anchor's tree, and what it would add is counted before it is copied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from crds import limits
from crds.reading.events import Event, UnreadableError
from crds.reading.scalars import Scalar, as_key

_STEP = re.compile(r"\.([^.\[]*)|\[([^\]]*)\]")


@dataclass(slots=True)
class YamlTree:
    line: int
    content: "dict[str, YamlEntry] | list[YamlTree] | Scalar"
    unquoted: str | None = None
    values: int = 1
    characters: int = 0
    height: int = 0

    def value(self) -> Any:
        """Plain JSON that shares nothing."""
        if isinstance(self.content, dict):
            return {key: entry.tree.value() for key, entry in self.content.items()}
        if isinstance(self.content, list):
            return [item.value() for item in self.content]
        return self.content

    def find(self, path: str) -> "tuple[int, YamlTree | None]":
        """The line and the tree of a field path. For an absent field, the line of its nearest parent."""
        tree, line, rest = self, self.line, f".{path}"
        while rest:
            step = tree._step(rest)
            if step is None:
                return line, None
            line, tree, rest = step
        return line, tree

    def _step(self, path: str) -> "tuple[int, YamlTree, str] | None":
        match = _STEP.match(path)
        if not match:
            return None
        name, rest = match[1] or match[2] or "", path[match.end() :]
        if isinstance(self.content, list) and name.isdecimal() and int(name) < len(self.content):
            return self.content[int(name)].line, self.content[int(name)], rest
        if isinstance(self.content, dict):
            # An unknown field may have dots in its name.
            for key, after in ((name, rest), (path[1:], "")):
                if key in self.content:
                    return self.content[key].line, self.content[key].tree, after
        return None

    def repeats(self, path: str = "") -> "Iterator[tuple[str, YamlEntry]]":
        """Each entry whose key its map already had. A long path is cut, since all that is below it would repeat it."""
        path = path[: limits.KEY_CHARACTERS]
        if isinstance(self.content, list):
            for index, item in enumerate(self.content):
                yield from item.repeats(f"{path}[{index}]")
        elif isinstance(self.content, dict):
            for key, entry in self.content.items():
                below = f"{path}.{key}" if path else key
                if entry.first_line:
                    yield below, entry
                yield from entry.tree.repeats(below)


@dataclass(slots=True)
class YamlEntry:
    line: int
    tree: YamlTree
    first_line: int = 0
    """Where the key stood before, if it is repeated."""


@dataclass(slots=True)
class _Open:
    start: Event
    children: list[YamlTree] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def trees(events: Iterator[Event]) -> Iterator[YamlTree]:
    """One for each document. Raises UnreadableError."""
    anchors: dict[str | None, YamlTree] = {}
    stack: list[_Open] = []
    added_values = added_characters = 0
    for count, event in enumerate(events):
        if count > limits.FILE_VALUES:
            raise UnreadableError(event.line, f"the file has more than {limits.FILE_VALUES} keys and values; split it")
        if event.type in ("map", "list"):
            stack.append(_Open(event))
            _check_depth(len(stack), event.line)
            continue
        if event.type == "alias":
            if event.anchor not in anchors:
                raise UnreadableError(event.line, "the alias names no earlier anchor; quote a value that starts with *")
            tree = anchors[event.anchor]
            added_values, added_characters = added_values + tree.values, added_characters + tree.characters
            _check_aliases(added_values, added_characters, event.line)
            _check_depth(len(stack) + tree.height, event.line)
        elif event.type == "end":
            event, tree = stack[-1].start, _closed(stack.pop())
        else:
            tree = YamlTree(event.line, event.value, event.unquoted, characters=len(str(event.value)))
        if event.anchor:
            anchors[event.anchor] = tree
        if stack:
            stack[-1].children.append(tree)
            stack[-1].lines.append(event.line)
        else:
            anchors.clear()
            yield tree


def _check_depth(depth: int, line: int) -> None:
    if depth > limits.DEPTH:
        raise UnreadableError(line, f"the document {limits.TOO_DEEP}")


def _check_aliases(values: int, characters: int, line: int) -> None:
    if values > limits.ALIAS_VALUES or characters > limits.ALIAS_CHARACTERS:
        most = f"{limits.ALIAS_VALUES} values or {limits.ALIAS_CHARACTERS // limits.MIB} MiB"
        raise UnreadableError(line, f"the aliases expand to more than {most}")


def _closed(node: _Open) -> YamlTree:
    return YamlTree(
        node.start.line,
        _entries(node) if node.start.type == "map" else node.children,
        values=1 + sum(child.values for child in node.children),
        characters=sum(child.characters for child in node.children),
        height=1 + max((child.height for child in node.children), default=0),
    )


def _entries(node: _Open) -> dict[str, YamlEntry]:
    own: dict[str, YamlEntry] = {}
    merged: dict[str, YamlEntry] = {}
    for key, line, tree in zip(node.children[::2], node.lines[::2], node.children[1::2], strict=True):
        if isinstance(key.content, dict | list):
            raise UnreadableError(line, "a key must be text; quote a value that starts with {, or render the template")
        if key.unquoted == "<<":
            for source in tree.content if isinstance(tree.content, list) else [tree]:
                if not isinstance(source.content, dict):
                    raise UnreadableError(line, "<< merges a map or a list of maps, as in `<<: *anchor`")
                merged = source.content | merged
        else:
            name = as_key(key.content)
            own[name] = YamlEntry(line, tree, own[name].line if name in own else 0)
    return merged | own
