"""Reading certificates and private keys from PEM, as leniently as OpenSSL does. Each content is parsed once."""

import base64
import contextlib
import hashlib
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.types import PublicKeyTypes
    from cryptography.x509 import Certificate

_START = rb"(?m)^(?:\xef\xbb\xbf)?-----BEGIN %b-----"
_CERTIFICATE = re.compile(_START % rb"((?:TRUSTED |X509 )?CERTIFICATE)" + rb"([^-]*)(-----END \1-----(?!-))?")
_KEY = re.compile(_START % rb"((?:RSA |EC |DSA |ENCRYPTED )?PRIVATE KEY)")
_LONGEST_CHAIN = 10
_MOST_KEPT = 8192


class Period(NamedTuple):
    """In seconds since the epoch."""

    start: float
    end: float


class Pem(NamedTuple):
    """What a file holds. It has no secret: keys are known by a digest of their public part."""

    periods: tuple[Period, ...] = ()
    """Of its certificates, in order. Empty if one does not parse."""
    issuers: tuple[Period, ...] = ()
    """Of those that can have issued the first."""
    certified_key: bytes = b""
    """That of the first."""
    key: bytes = b""
    has_certificate: bool = False
    has_key: bool = False
    encrypted: bool = False


_kept: dict[bytes, Pem] = {}


def read(content: bytes) -> Pem:
    if b"-----BEGIN " not in content:
        return Pem()
    name = hashlib.sha256(content).digest()
    if (found := _kept.get(name)) is None:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        with warnings.catch_warnings(action="ignore"):  # public bundles have roots that break a rule of RFC 5280
            found = _kept[name] = _with_key(_certificates(content), content)
    return found


def _certificates(content: bytes) -> Pem:
    if not (blocks := _CERTIFICATE.findall(content)):
        return Pem()
    # Only a process that meets a certificate pays for this library's memory.
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm

    try:
        chain = [x509.load_der_x509_certificate(_der(body if ended else b"")) for _, body, ended in blocks]
        found = Pem(tuple(map(_period, chain)), _issuers(chain), has_certificate=True)
    except (ValueError, x509.InvalidVersion):
        return Pem(has_certificate=True)
    with contextlib.suppress(ValueError, UnsupportedAlgorithm):
        found = found._replace(certified_key=_name_of(chain[0].public_key()))
    return found


def _der(body: bytes) -> bytes:
    """Without the settings that follow the certificate in a TRUSTED CERTIFICATE."""
    data = base64.b64decode(b"".join(body.split()), validate=True)
    return data[: 4 + int.from_bytes(data[2:4])] if data.startswith(b"\x30\x82") else data


def _period(certificate: "Certificate") -> Period:
    return Period(certificate.not_valid_before_utc.timestamp(), certificate.not_valid_after_utc.timestamp())


def _issuers(chain: Sequence["Certificate"]) -> tuple[Period, ...]:
    with contextlib.suppress(ValueError, TypeError, KeyError):  # a name that only OpenSSL reads
        return tuple(_period(each) for each in chain[1:_LONGEST_CHAIN] if each.subject == chain[0].issuer)
    return ()


def _with_key(found: Pem, content: bytes) -> Pem:
    if not (start := _KEY.search(content)):
        return found
    from cryptography.exceptions import InternalError, UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    found = found._replace(has_key=True)
    try:
        # Nothing is signed with it, and testing its primes would hold up every plan for up to seconds.
        block = content[start.start(1) - len("-----BEGIN ") :]
        key = load_pem_private_key(block, None, unsafe_skip_rsa_key_validation=True)
    except TypeError:
        return found._replace(encrypted=True)
    except (ValueError, UnsupportedAlgorithm, InternalError):
        return found
    return found._replace(key=_name_of(key.public_key()))


def _name_of(key: "PublicKeyTypes") -> bytes:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    return hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
