"""The resource and the Secrets that an import builds, and what it has to tell."""

import enum
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crds import limits
from crds.config.settings import Name
from kube.kinds import AGENT, API_VERSION, SECRET, Json
from kube.objects import present
from neutronctl.importing.config_files import Values

UNKNOWN_HOST = "replace-me.invalid"
"""Reserved never to resolve, so a manifest that still has it reaches nothing."""
OPEN_REFERENCE = "it refers to an option that the files do not set, and whose default depends on the machine"

_LOOPBACK = re.compile(
    r"(?<![\w.-])((ip6-)?localhost[46]?(\.localdomain[46]?)?\.?|127(\.\d+){3}|(?<=[/@])0\.0\.0\.0|(?<!:)::1(?!:))(?![\w.@-])",
    re.IGNORECASE,
)


class Outcome(enum.Enum):
    SUPPLY = "supply"
    """The manifest cannot run until this is given."""
    DROPPED = "dropped"
    CHANGED = "changed"
    CHECK = "check"


class Note(NamedTuple):
    outcome: Outcome
    subject: str
    reason: str

    def __str__(self) -> str:
        return f"{self.outcome.value}: {self.subject}: {self.reason}"


@dataclass(repr=False)
class Draft:
    kind: str
    name: str
    namespace: str | None
    values: Values
    spec: Json = field(default_factory=dict)
    secrets: dict[str, dict[str, str]] = field(default_factory=dict)
    awaited: dict[str, list[str]] = field(default_factory=dict)
    """The keys of each Secret that the spec names and the output lacks."""
    taken: set[Name] = field(default_factory=set)
    """The options that fields of the spec stand for."""
    lent: dict[Name, str] = field(default_factory=dict)
    """The options that `auth_section` lends to another section, each with that section."""
    notes: list[Note] = field(default_factory=list)

    def note(self, outcome: Outcome, subject: Name | str, reason: str) -> None:
        if not isinstance(subject, str):
            subject = self.values[subject].title if subject in self.values else f"[{subject[0]}] {subject[1]}"
        self.notes.append(Note(outcome, subject, reason))

    def peek(self, name: Name) -> str:
        return self.values[name].last if name in self.values else ""

    def is_open(self, name: Name) -> bool:
        return name in self.values and self.values[name].open_reference

    def write(self, name: Name, lines: list[str]) -> None:
        section = self.spec.setdefault("extraConfig", {}).setdefault(name[0], {})
        section[name[1]] = lines[0] if len(lines) == 1 else lines
        self.taken.add(name)

    def take(self, name: Name) -> str:
        """The value for a plain field of the spec. Empty if the option is unset, or no such field may hold it."""
        value = self.values.get(name)
        if not value or value.secret or value.open_reference or not value.last or "\n" in value.last:
            return ""
        return self.take_address(name)

    def take_address(self, name: Name) -> str:
        self.check_address(name)
        return self.take_secret(name)

    def check_address(self, name: Name) -> None:
        """Of a secret value, only a URL is judged: a line about a password would tell something of it."""
        value = self.values.get(name)
        if value and any(_LOOPBACK.search(line) and ("://" in line or not value.secret) for line in value.lines):
            on_nodes = "it names this machine; an agent reaches its own node by that address"
            in_pods = "it names this machine, which a pod cannot reach by that address"
            self.note(Outcome.CHECK, name, on_nodes if self.kind == AGENT.name else in_pods)

    def take_secret(self, name: Name) -> str:
        self.taken.add(name)
        return self.peek(name)

    def secret(self, suffix: str, **content: str) -> Json:
        """Adds a Secret, and gives the reference to it."""
        self.secrets.setdefault(f"{self.name}-{suffix}", {}).update(content)
        return {"name": f"{self.name}-{suffix}"}

    def await_secret(self, suffix: str, keys: list[str], subject: Name, cause: str) -> Json:
        name = f"{self.name}-{suffix}"
        self.awaited[name] = keys
        self.note(Outcome.SUPPLY, subject, f"{cause}; create the Secret {name} with {', '.join(keys)}")
        return {"name": name}

    def secret_from(self, suffix: str, options: dict[str, Name], *, may_be_empty: bool = True) -> Json:
        """A Secret with the value of each option under its key."""
        self.taken.update(options.values())
        for name in options.values():
            if self.is_open(name):
                return self.await_secret(suffix, list(options), name, OPEN_REFERENCE)
            if name not in self.values or not (may_be_empty or self.peek(name)):
                return self.await_secret(suffix, list(options), name, "the files do not set it")
        return self.secret(suffix, **{key: self.peek(name) for key, name in options.items()})

    def secret_of_files(self, suffix: str, subject: Name, paths: dict[str, str]) -> Json:
        """The files that an option names are read where this runs, which may be another machine."""
        content = {key: text_of(Path(path)) or "" for key, path in paths.items()}
        if all(content.values()):
            reference = self.secret(suffix, **content)
            self.note(Outcome.CHANGED, subject, f"{', '.join(paths.values())} went into the Secret {reference['name']}")
            return reference
        return self.await_secret(suffix, list(paths), subject, "its TLS files cannot be read on this machine")

    def resource(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": self.kind, "metadata": self._metadata(self.name), "spec": self.spec}

    def secret_objects(self) -> list[Json]:
        head = {"apiVersion": SECRET.api_version, "kind": SECRET.name}
        return [{**head, "metadata": self._metadata(name), "stringData": data} for name, data in self.secrets.items()]

    def _metadata(self, name: str) -> Json:
        return present(name=name, namespace=self.namespace)


def text_of(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8") if path.is_file() and path.stat().st_size < limits.MIB else None
    except (OSError, ValueError):
        return None
