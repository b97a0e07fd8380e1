"""Keeping secret values out of what is shown: a Secret's data, digests of it, and credentials in config files."""

import re
from typing import Any

from crds import annotations
from crds.config.catalog import is_secret
from kube.kinds import SECRET, Json
from neutron_base.redact import redact

MASK = "[secret]"

# Unsalted, so a weak password could be guessed from one. The manifest's hash covers the others.
_DIGEST = re.compile(r"neutron\.c5c3\.io/(.+)-hash")
# It is made under the resource's key, which a preview can only make up while there is none.
_OPTIONS_KEY = re.compile(r"\boptions-[0-9a-f]{16}\.conf\b")
_BOOKKEEPING = (
    annotations.ACCEPTS,
    annotations.MANIFEST_HASH,
    annotations.REPAIR_NONCE,
    annotations.PREVIOUS_CONFIG,
    annotations.PREVIOUS_GRACE,
    annotations.CREDENTIALS_HASH,
    annotations.RENDERING,
    annotations.POD_SPEC_HASH,
    "pulumi.com/",
)


def digest_of(key: str) -> str | None:
    """What a pod template's annotation is the digest of, if it is one."""
    return found[1] if (found := _DIGEST.fullmatch(key)) else None


def is_bookkeeping(annotation: str) -> bool:
    return annotation.startswith(_BOOKKEEPING)


def masked_config(text: str, section: str = "") -> str:
    """Below a section's heading, or in `section`, that includes each option that Neutron marks as secret."""
    lines = []
    for line in text.split("\n"):
        name, _, value = (part.strip() for part in line.partition("="))
        section = name[1:-1] if name.startswith("[") and name.endswith("]") else section
        lines.append(f"{name} = {MASK}" if section and value and is_secret(section, name) else line)
    return redact("\n".join(lines), mask=MASK)


def masked_name(text: str) -> str:
    return _OPTIONS_KEY.sub(f"options-{MASK}.conf", text)


def masked_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: MASK if digest_of(key) else masked_value(below) for key, below in value.items()}
    if isinstance(value, list):
        return [masked_value(item) for item in value]
    return masked_name(masked_config(value)) if isinstance(value, str) else value


def masked_manifest(manifest: Json) -> Json:
    """Without the operator's notes to itself."""
    metadata = dict(manifest["metadata"])
    notes = {key: value for key, value in metadata.pop("annotations", {}).items() if not is_bookkeeping(key)}
    shown: Json = masked_value(manifest | {"metadata": metadata | ({"annotations": notes} if notes else {})})
    if manifest["kind"] == SECRET.name:
        shown["data"] = dict.fromkeys(map(masked_name, manifest["data"]), MASK)
    return shown
