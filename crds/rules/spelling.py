"""Names that are one typo away from a known one."""

from collections.abc import Iterable


def near_miss(typed: str, known: Iterable[str]) -> str | None:
    """The first known name with one letter added, dropped or changed, or two swapped. Case and dashes do not count."""
    plain = _plain(typed)
    lengths = range(len(plain) - 1, len(plain) + 2)
    return min((name for name in known if len(name) in lengths and _one_edit_apart(plain, _plain(name))), default=None)


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _one_edit_apart(typed: str, name: str) -> bool:
    same = next((index for index, (a, b) in enumerate(zip(typed, name, strict=False)) if a != b), None)
    if same is None:
        return abs(len(typed) - len(name)) <= 1
    left, right = typed[same:], name[same:]
    return left[1:] in (right, right[1:]) or left == right[1:] or left == right[1::-1] + right[2:]
