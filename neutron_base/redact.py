"""Takes credentials and control characters out of text that people will see."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

MASK = "***"

_SHORTEST_KNOWN = 4
_URL = re.compile(r'://((?:(?!://|",")\S)*)')
_LOGIN = re.compile(r"(?:^|,)(?:[^:/@,]*+:((?:(?!@[\w.:\[\]-]*+,[^:/@,]*+:).)+)|([^:/@,]++))@(?!sha256:)")
_BLOCK = re.compile(
    r"""(?i:authorization\W{1,6}(?:bearer|basic) )([^\s"'\\]+)|BEGIN [A-Z ]{,12}PRIVATE KEY-----((?:[^-]|-(?!-))++)"""
)
_NAME = re.compile(r"""(?<![\w./-])([\w.-]++)(\\?["']|)([ \t]*+[=:][ \t]*+)(?=\S)""")
_SENSITIVE = re.compile(
    r"(pass(word|wd|phrase)|(?<![a-z])(pwd|pass)|secret|token|(_|(api|access|secret|private)-?)key)s?(\d|_id|_hash)?$",
    re.I,
)
_QUOTED = re.compile(r"""[bu]?(\\?["'])((?:(?!\1)(?:\\.|.))*+)""")
_LINE, _WORD, _IN_QUERY = re.compile(r"[^\r\n]+"), re.compile(r"\S+"), re.compile(r"""[^\s&"]*""")
_IN_MAPPING = re.compile(r"\[[^\]\n]*+\]?|[^\s,{}]*")
_PROSE = re.compile(r"(?i:secret|token)s?: [A-Za-z]+:? \S|password: (YES|NO)\)|_key *= */(etc|var|run)/")
# Every match of `_URL`, `_BLOCK` or `_SENSITIVE` holds one of these.
_HINT = re.compile(r"://|authorization|pass|pwd|secret|token|key")

Span = tuple[int, int]


def printable(text: str) -> str:
    """One line, with no terminal escape in it."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def redact(text: str, known: Iterable[str] = (), mask: str = MASK) -> str:
    """Masks the `known` values in any of their spellings, and whatever stands where a credential would.

    Takes linear time, and changes nothing when applied again.
    """
    if not known and text.isascii() and not _HINT.search(text.lower()):
        return text
    values = {part for value in known for part in (value, *(value[start:end] for start, end in _logins(value)))}
    values |= {spelling for value in values for spelling in (unquote(value), quote(value, safe=""))}
    literals = [mask, *(value for value in values if len(value) >= _SHORTEST_KNOWN)]
    spans = [found.span() for literal in literals for found in re.finditer(re.escape(literal), text)]
    spans += [found.span(found.lastindex or 0) for found in _BLOCK.finditer(text)]
    parts, shown = [], 0
    for start, end in sorted((*spans, *_logins(text), *_assignments(text))):
        if shown <= start < end:
            parts += [text[shown:start], mask]
        shown = max(shown, end) if start < end else shown
    return "".join(parts) + text[shown:]


def _logins(text: str) -> Iterator[Span]:
    """The password of each host in a URL, or the user if there is no password, since that may be a token."""
    for url in _URL.finditer(text):
        rest, offset = url[1], 0
        while found := _LOGIN.match(rest, offset):
            start, end = found.span(found.lastindex or 0)
            yield url.start(1) + start, url.start(1) + end
            offset = rest.find(",", end) % (len(rest) + 1)


def _assignments(text: str) -> Iterator[Span]:
    """The values of sensitive names: in a config file, a URL's query, JSON, YAML, a Python `repr` or a sentence."""
    position = 0
    while found := _NAME.search(text, position):
        (name, quoted, sign), position = found.groups(), found.end()
        word = _SENSITIVE.search(name[-24:])
        # A step's name, as in `Secrets: ` and `DBConnectionSecret: `
        step = sign == ": " and not quoted and name[0].isupper() and name.endswith(("Secret", "Secrets"))
        if not word or step or _PROSE.match(text, found.end(1) - len(word[0])):
            continue
        before = text[max(0, found.start() - 16) : found.start()]
        if before.endswith(("?", "&")):
            value = _IN_QUERY.match(text, position)
        elif not quoted and (sign.strip(" \t") == "=" != sign or before.rstrip(" \t")[-1:] in ("", "\n")):
            value = _LINE.match(text, position)
        elif not quoted:
            value = _QUOTED.match(text, position) or _WORD.match(text, position)
        elif not (value := _QUOTED.match(text, position)) and before.rstrip("\"'\\ \t")[-1:] in ("", "\n", "{", ","):
            value = _IN_MAPPING.match(text, position)
        if value:
            yield value.span(value.lastindex or 0)
            position = value.end()
