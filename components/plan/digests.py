"""The two digests of the contract. ConfigMap names and pod templates hold them, so they can never change."""

import hashlib
from collections.abc import Mapping


def digest(value: bytes) -> str:
    return hashlib.sha256(value).hexdigest()


def framed_digest(entries: Mapping[str, bytes]) -> str:
    """Each key and value is preceded by its length, so that no two maps give the same bytes."""
    frames = ((key.encode(), value) for key, value in entries.items())
    return digest(b"".join(b"%d:%b=%d:%b\n" % (len(key), key, len(value), value) for key, value in sorted(frames)))
