"""Takes credentials and control characters out of a pod's messages and logs."""

from collections.abc import Iterable

from neutron_base.redact import redact


def masked(text: str, values: Iterable[str] = ()) -> str:
    return "".join(char if char.isprintable() or char in "\n\t" else "?" for char in redact(text, values))
