"""The values that oslo.config gives a process for a list of files. No message quotes a line."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from oslo_config import iniparser

from crds import limits
from crds.config import catalog
from crds.config.catalog import Catalog, Option
from crds.config.settings import Name, name_of
from crds.rules.options.values import REFERENCE, converter, has_login, referred_to
from neutron_base.errors import UserError

# Anything else before a `=` may be a piece of a key or a password that was pasted over several lines.
_NAME_LIKE = re.compile(r"[A-Za-z][a-z0-9_.-]*|[A-Z_]+")


@dataclass
class Value:
    name: Name
    place: str
    """The file and the line."""
    written_as: Name
    written: list[str] = field(repr=False)
    option: Option | None
    file_number: int = 0
    lines: list[str] = field(default_factory=list, repr=False)
    """With references to other options filled in."""
    secret: bool = False
    open_reference: bool = False
    """It refers to an option whose value only the running process knows."""
    stray_dollar: bool = False
    """It refers to no option, so oslo.config could not read it."""

    @property
    def title(self) -> str:
        section, key = self.written_as
        return f"{self.place}: [{section}] {key if _NAME_LIKE.fullmatch(key) else '(name not shown)'}"

    @property
    def last(self) -> str:
        return self.lines[-1]


Values = dict[Name, Value]


@dataclass
class _Size:
    """Of all files together. It is counted before anything is copied, so that too much is refused early."""

    limited: bool
    options: int = 0
    characters: int = 0

    def add(self, place: str, characters: int, options: int = 0) -> None:
        if not self.limited:
            return
        self.options, self.characters = self.options + options, self.characters + characters
        if self.options > limits.IMPORTED_OPTIONS:
            raise UserError(f"{place}: the files set more than {limits.IMPORTED_OPTIONS} options")
        if self.characters > limits.OPTIONS_BYTES:
            most = f"{limits.OPTIONS_BYTES // limits.MIB} MiB"
            raise UserError(f"{place}: the files hold more than {most} of options, with their references filled in")


class _Parser(iniparser.BaseParser):
    def __init__(self, file: str, known: Catalog, size: _Size) -> None:
        self.file, self.known, self.size, self.section = file, known, size, ""
        self.found: list[Value] = []
        self._starts = deque[int]()

    def read(self, text: str) -> list[Value]:
        try:
            self.parse(self._lines(text))
        except iniparser.ParseError as error:
            raise UserError(f"{self.file}:{error.lineno}: oslo.config cannot read this line: {error.msg}") from None
        return self.found

    def _lines(self, text: str) -> Iterator[str]:
        """The parser reports an option only once it has seen the next line, so the first line of each is kept."""
        for number, line in enumerate(io.StringIO(text, newline=None), start=1):
            if line.strip() and line[0] not in "#;":
                starts_option = line[0] not in " \t["
                self.size.add(f"{self.file}:{number}", len(line), starts_option)
                if starts_option:
                    self._starts.append(number)
            yield line

    def new_section(self, section: str) -> None:
        self.section = section

    def assignment(self, key: str, value: list[str]) -> None:
        place = f"{self.file}:{self._starts.popleft()}"
        if max(len(self.section), len(key)) > limits.KEY_CHARACTERS:
            raise UserError(f"{place}: the option or its section has a name of over {limits.KEY_CHARACTERS} characters")
        if not self.section:
            raise UserError(f"{place}: oslo.config cannot read this line: no [section] comes before it")
        option = catalog.find(self.known, self.section, key)
        name = name_of(self.known, self.section, key)
        self.found.append(Value(name, place, (self.section, key), ["\n".join(value)], option))


def precedence(written: str, present: str) -> tuple[int, ...]:
    """Within a file, the highest wins: the present name, or else the old one that comes first in the alphabet."""
    return (1,) if written == present else (0, *(-ord(character) for character in written))


def effective(files: Iterable[tuple[str, str]], known: Catalog, *, limited: bool = True) -> Values:
    """A later file wins. Within a file the last line does, of those with the same `precedence`."""
    values: Values = {}
    size = _Size(limited)
    for number, (file, text) in enumerate(files):
        found = _Parser(file, known, size).read(text)
        for value in sorted(found, key=lambda value: precedence(value.written_as[1], value.name[1])):
            value.file_number = number
            # A plugin's option may be multi-valued, so all of its lines stay.
            if (earlier := values.get(value.name)) and (value.option is None or value.option.multi):
                earlier.written += value.written
                value.written = earlier.written
            values[value.name] = value
    for value in values.values():
        # Switch drivers parse their `driver:device` sections themselves, and expand nothing.
        lines = value.written if ":" in value.name[0] else _Expansion(value, values, known, size).lines()
        value.lines = [_on_one_line(value.option, line) for line in lines]
        value.secret |= any(line and (catalog.is_secret(*value.name) or has_login(line)) for line in lines)
    return values


class _Expansion:
    """Fills in the `$name` references of one value, and marks it with what they brought along."""

    _MOST_REFERENCES = 100

    def __init__(self, value: Value, values: Values, known: Catalog, size: _Size) -> None:
        self.value, self.values, self.known, self.size, self.followed = value, values, known, size, 0

    def lines(self) -> list[str]:
        return [self._expanded(line, self.value.name) for line in self.value.written]

    def _expanded(self, text: str, within: Name) -> str:
        return REFERENCE.sub(lambda found: self._replacement(found, within), text.replace("\\$", "$$"))

    def _replacement(self, found: re.Match[str], within: Name) -> str:
        if found[0] == "$$":
            return "$"
        candidates = referred_to(within, found[1] or found[2])
        name = next((each for each in candidates if each in self.values or catalog.find(self.known, *each)), None)
        self.followed += 1
        if name is None or name == within or self.followed > self._MOST_REFERENCES:
            self.value.stray_dollar = True
            return found[0]
        option = catalog.find(self.known, *name)
        lines = self.values[name].written if name in self.values else option and option.default
        if not lines:
            self.value.open_reference |= bool(option and option.computed)
            return found[0] if option and option.computed else ""
        self.size.add(self.value.place, len(lines[-1]))
        self.value.secret |= catalog.is_secret(*name)
        return _as_converted(option, self._expanded(lines[-1], name))


def _as_converted(option: Option | None, text: str) -> str:
    """A reference gives the value as Python prints it, so `yes` becomes `True`."""
    try:
        value = converter(option.type)(text) if option else text
    except (ValueError, TypeError):
        return text
    return "" if value is None else str(value)


def same_value(option: Option | None, first: list[str], second: list[str]) -> bool:
    """Whether Neutron reads both as the same, as it does `True` and `true`."""
    convert = converter(option.type) if option and option.type["name"] not in ("String", "MultiString") else str
    try:
        return list(map(convert, first)) == list(map(convert, second))
    except (ValueError, TypeError):
        return first == second


def _on_one_line(option: Option | None, text: str) -> str:
    """A list that is wrapped at its commas means the same without the line breaks."""
    joined = text.replace("\n", "")
    return joined if joined == text or same_value(option, [joined], [text]) else text
