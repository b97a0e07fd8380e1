"""YAML and JSON as one flat stream of events, so that nothing recurses before the depth is known."""

import base64
import binascii
import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import yaml

from crds import limits
from crds.reading.scalars import Scalar, plain

_TAG = "tag:yaml.org,2002:"
_TYPED = {_TAG + name for name in ("int", "float", "bool", "null")}
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}]+')
_SPACE = re.compile(r"\s*")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")

# Unlike those of PyYAML's pure parser, libyaml's words never quote the file. These say what usually lies behind them.
_ADVICE = {
    "cannot start any token": "indent with spaces, not tabs, and quote a value that starts with @, ` or %",
    "tab character": "indent with spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and quote a value that holds a colon and a space",
    "did not find expected key": "check the indentation and the quotes",
    "could not find expected ':'": "write each entry as `key: value`, with a space after the colon",
    "unexpected end of stream": "close the quote",
}


class UnreadableError(Exception):
    """Its text never quotes a value, which may be a password."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Event(NamedTuple):
    type: Literal["map", "list", "end", "scalar", "alias"]
    line: int
    anchor: str | None = None
    value: Scalar = None
    unquoted: str | None = None
    """The text of a scalar that was written without quotes."""


def events(text: str) -> Iterator[Event]:
    return _json_events(text) if _is_json(text) else _yaml_events(text)


def _is_json(text: str) -> bool:
    """Whether it is one JSON object or several in a row, as `jq` prints them. Not all JSON is YAML 1.1."""
    text = text.strip()
    if not text.startswith(("{", "[")):
        return False
    decoder, position = json.JSONDecoder(parse_int=str, parse_float=str), 0
    while position < len(text):
        try:
            position = decoder.raw_decode(text, position)[1]
        except ValueError:
            return False
        except RecursionError:
            raise UnreadableError(1, f"the document {limits.TOO_DEEP}") from None
        position += len(gap[0]) if (gap := _SPACE.match(text, position)) else 0
    return True


def _json_events(text: str) -> Iterator[Event]:
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in "{[":
            yield Event("map" if token == "{" else "list", line)
        elif token in "}]":
            yield Event("end", line)
        elif token[0] == '"':
            # Half a surrogate pair becomes U+FFFD, as it does in the API server.
            yield Event("scalar", line, value=re.sub("[\ud800-\udfff]", "\ufffd", json.loads(token)))
        else:
            yield Event("scalar", line, value=plain(token), unquoted=token)


def _yaml_events(text: str) -> Iterator[Event]:
    if found := _UNPRINTABLE.search(text):
        raise UnreadableError(text.count("\n", 0, found.start()) + 1, "the line holds a control character; remove it")
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            line = event.start_mark.line + 1 if event.start_mark else 1
            if isinstance(event, yaml.ScalarEvent):
                yield _scalar(event, line)
            elif isinstance(event, yaml.CollectionStartEvent):
                yield Event("map" if isinstance(event, yaml.MappingStartEvent) else "list", line, event.anchor)
            elif isinstance(event, yaml.CollectionEndEvent):
                yield Event("end", line)
            elif isinstance(event, yaml.AliasEvent):
                yield Event("alias", line, event.anchor)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error) from None


def _scalar(event: yaml.ScalarEvent, line: int) -> Event:
    if event.tag == _TAG + "binary":
        try:
            return Event("scalar", line, event.anchor, base64.b64decode(event.value).decode(errors="replace"))
        except (binascii.Error, ValueError):
            raise UnreadableError(line, "the !!binary value is not base64") from None
    if event.tag in _TYPED or (event.tag is None and not event.style):
        return Event("scalar", line, event.anchor, plain(event.value), event.value)
    return Event("scalar", line, event.anchor, event.value)


def _syntax_error(error: yaml.MarkedYAMLError) -> UnreadableError:
    problem = error.problem or ""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "nesting depth" in problem:  # libyaml looks ahead, and may reach its own limit before we see ours
        return UnreadableError(line, f"the document {limits.TOO_DEEP}")
    if error.context_mark and error.context_mark.line + 1 < line:
        problem += f" {error.context} that starts on line {error.context_mark.line + 1}"
    advice = next((f"; {advice}" for words, advice in _ADVICE.items() if words in problem), "")
    return UnreadableError(line, f"not valid YAML or JSON: {problem}{advice}")
