"""How large and how deep input may be. Past these it is refused before any rule looks at it."""

from collections.abc import Iterator
from typing import Any

from crds.faults import Node

MIB = 1024 * 1024

FILE_BYTES = 16 * MIB
FILE_VALUES = 200_000
DEPTH = 100
# What the aliases of one file may add to it.
ALIAS_VALUES = 100_000
ALIAS_CHARACTERS = 16 * MIB
# The API server takes no larger request, and etcd stores half of it.
SPEC_CHARACTERS = 3 * MIB
SPEC_VALUES = 20_000
# A key is repeated in the path of everything below it, and an option's name on each of its lines.
KEY_CHARACTERS = 1024
# What a ConfigMap or a Secret holds.
OPTIONS_BYTES = MIB
IMPORTED_OPTIONS = 10_000
# An AdmissionReview holds the object twice.
REQUEST_BYTES = 8 * MIB

TOO_DEEP = f"is nested more than {DEPTH} levels deep"


def excess(spec: Any) -> str:
    """Which limit a resource's spec passes, or an empty string. It stops counting there."""
    values, characters = 1, 0
    level = [spec]
    for _ in range(DEPTH + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                characters += len(value)
            elif isinstance(value, (dict, list)):
                values += len(value)
                if values > SPEC_VALUES:
                    return f"has more than {SPEC_VALUES} values"
                if isinstance(value, dict):
                    lengths = [len(str(key)) for key in value]
                    if max(lengths, default=0) > KEY_CHARACTERS:
                        return f"has a key of more than {KEY_CHARACTERS} characters"
                    characters += sum(lengths)
                below += value.values() if isinstance(value, dict) else value
        if characters > SPEC_CHARACTERS:
            return f"is larger than {SPEC_CHARACTERS // MIB} MiB"
        if not below:
            too_long = sum(_line_sizes(spec)) > OPTIONS_BYTES
            return f"has more than {OPTIONS_BYTES // MIB} MiB of options in extraConfig" if too_long else ""
        level = below
    return TOO_DEEP


def _line_sizes(spec: Any) -> Iterator[int]:
    """The bytes of each line that `extraConfig` puts into a config file."""
    for section, keys in Node(spec)["extraConfig"].mapping.items():
        yield len(f"[{section}]\n".encode(errors="replace"))
        for key, value in Node(keys).mapping.items():
            for line in value if isinstance(value, list) else [value]:
                yield len(f"{key} = {line}\n".encode(errors="replace"))
