"""What an unquoted YAML scalar means to kubectl. PyYAML differs on `y`, `1e3`, `0o17`, `1:30` and dates."""

import json
import math
import re

Scalar = str | int | float | bool | None

_MEANINGS: dict[str, Scalar] = {
    **dict.fromkeys(("y", "yes", "on", "true"), True),
    **dict.fromkeys(("n", "no", "off", "false"), False),
    **dict.fromkeys(("", "~", "null")),
}
_WORDS = {spelling: meaning for word, meaning in _MEANINGS.items() for spelling in (word, word.title(), word.upper())}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]*)")
_OCTAL = re.compile(r"[-+]?0[0-7]*")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 400


def plain(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # On its way to the API server, 3.0 is written as 3.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def as_key(value: Scalar) -> str:
    """JSON has only strings for keys."""
    return value if isinstance(value, str) else json.dumps(value)
