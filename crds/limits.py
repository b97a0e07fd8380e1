"""How large and how deep input may be. Past these it is refused before any rule looks at it."""

from typing import Any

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
                    characters += sum(map(len, map(str, value)))
                below += value.values() if isinstance(value, dict) else value
        if characters > SPEC_CHARACTERS:
            return f"is larger than {SPEC_CHARACTERS // MIB} MiB"
        if not below:
            return ""
        level = below
    return TOO_DEEP
