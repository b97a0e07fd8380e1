"""Throwaway certificate authorities."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

Period = tuple[datetime, datetime]


class Identity(NamedTuple):
    """A certificate, its key and its authority's certificate, in PEM."""

    certificate: str
    key: str
    authority: str

    @property
    def secret_data(self) -> dict[str, str]:
        return {"tls.crt": self.certificate, "tls.key": self.key, "ca.crt": self.authority}

    def write(self, folder: Path) -> Path:
        """Write `tls.crt`, `tls.key` and `ca.crt` into `folder`, and return it."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.secret_data.items():
            (folder / name).write_text(text)
        return folder


class Authority:
    def __init__(self, name: str, valid: Period | None = None) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _subject(name)
        signing_only = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self.certificate = self._sign(
            self._draft(name, self._key, valid)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(signing_only, critical=True)
        )

    def issue(self, name: str, *hosts: str, valid: Period | None = None) -> Identity:
        """An identity for a client, or for a server at `hosts` (names or addresses)."""
        key = ec.generate_private_key(ec.SECP256R1())
        uses = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
        draft = self._draft(name, key, valid).add_extension(uses, critical=False)
        if hosts:
            draft = draft.add_extension(x509.SubjectAlternativeName(map(_host, hosts)), critical=False)
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        return Identity(self._sign(draft), pem.decode(), self.certificate)

    def _draft(self, name: str, key: ec.EllipticCurvePrivateKey, valid: Period | None) -> x509.CertificateBuilder:
        now = datetime.now(UTC)
        start, end = valid or (now - timedelta(hours=1), now + timedelta(days=365))
        return (
            x509.CertificateBuilder()
            .subject_name(_subject(name))
            .issuer_name(self._name)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(start)
            .not_valid_after(end)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )

    def _sign(self, draft: x509.CertificateBuilder) -> str:
        return draft.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
