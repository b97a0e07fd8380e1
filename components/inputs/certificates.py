"""Which of a mount's files are certificates and keys, and what is wrong with them at a given time."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from components.inputs import pem
from components.inputs.pem import Period
from kube.objects import timestamp

Files = Mapping[str, bytes]

CLOCK_SKEW_SECONDS = 60
"""An issuer dates a certificate by its own clock."""


class Roles(NamedTuple):
    certificates: frozenset[str]
    keys: frozenset[str] = frozenset()

    @property
    def names(self) -> list[str]:
        return sorted(self.certificates | self.keys)

    def key_of(self, certificate: str) -> str | None:
        """A certificate without one is a bundle of authorities."""
        return min((key for key in self.keys if _stem(key) == _stem(certificate)), default=None)


class Fault(NamedTuple):
    files: tuple[str, ...]
    text: str
    dated: bool = False
    """Nothing but the time is wrong."""
    passes_at: float = 0.0


def _stem(name: str) -> str:
    """The same for `tls.crt` and `tls.key`, `cert.pem` and `key.pem`, or `client.pem` and `client-key.pem`."""
    return re.sub(r"(^|[-_.])(key|privkey|crt|cer|cert|certificate|fullchain|pem)(?=$|[-_.])", "", name.lower())


def of_keys(names: Collection[str]) -> Roles:
    """For a field of the spec, which mounts these keys of a Secret."""
    keys = frozenset({"tls.key"} if {"tls.crt", "tls.key"} <= set(names) else ())
    return Roles(frozenset(names) - keys, keys)


def of_folder(files: Files, earlier: Files, named: Roles) -> Roles:
    """For an extra mount: what holds PEM or did `earlier`, what is called so, and what options have `named`."""
    certificates, keys = set[str](), set[str]()
    for name in {*files, *(each for each in earlier if each in named.names)}:
        content = files.get(name, b"")
        # The earlier content decides, or a key that has got into the certificate's file would pass.
        found = next(filter(_has_pem, map(pem.read, (earlier.get(name, b""), content))), pem.Pem())
        is_text = bool(content) and not content.startswith(b"\x30\x82")  # some programs want DER
        if found.has_certificate or name in named.certificates or (is_text and name.endswith(".crt")):
            certificates.add(name)
        if (found.has_key and not found.encrypted) or name in named.keys or (is_text and name == "tls.key"):
            keys.add(name)
    return Roles(frozenset(certificates), frozenset(keys))


def _has_pem(found: pem.Pem) -> bool:
    return found.has_certificate or found.has_key


def has_pem(files: Files, roles: Roles) -> bool:
    return any(_has_pem(pem.read(files.get(name, b""))) for name in roles.names)


def validity(files: Files, roles: Roles, name: str, now: float) -> Period | None:
    """Of a bundle, that of the authority that lasts longest. Of a chain, that of the leaf within its issuer's."""
    found = pem.read(files.get(name, b""))
    if not found.periods:
        return None
    if not roles.key_of(name):
        return _best(found.periods, now)
    leaf, issuer = found.periods[0], _best(found.issuers or found.periods[:1], now)
    return Period(max(leaf.start, issuer.start), min(leaf.end, issuer.end))


def _best(periods: Collection[Period], now: float) -> Period:
    begun = [each for each in periods if each.start <= now + CLOCK_SKEW_SECONDS and now < each.end]
    coming = [each for each in periods if now < each.end]
    return min(coming) if coming and not begun else max(begun or periods, key=lambda each: each.end)


def faults(files: Files, roles: Roles, now: float) -> Iterator[Fault]:
    """No text quotes a file."""
    for name in sorted(roles.keys):
        found = pem.read(files.get(name, b""))
        if not found.key:
            cause = "is encrypted" if found.encrypted else _unreadable(files, name, "private key", found.has_key)
            yield Fault((name,), f"{name} {cause}")
    for name in sorted(roles.certificates):
        found, key = pem.read(files.get(name, b"")), roles.key_of(name)
        if not (period := validity(files, roles, name, now)):
            yield Fault((name,), f"{name} {_unreadable(files, name, 'certificate', found.has_certificate)}")
        elif key and pem.read(files.get(key, b"")).key not in (b"", found.certified_key):
            yield Fault((name, key), f"the first certificate in {name} does not fit {key}")
        elif period.end <= now:
            yield Fault((name,), f"{name} expired at {timestamp(period.end)}", dated=True)
        elif (due := period.start - CLOCK_SKEW_SECONDS) > now:
            yield Fault((name,), f"{name} is not valid before {timestamp(period.start)}", dated=True, passes_at=due)


def _unreadable(files: Files, name: str, noun: str, begins: bool) -> str:
    if not files.get(name):
        return "is missing or empty"
    return f"has a {noun} that does not parse" if begins else f"holds no {noun} in PEM"
