"""One revision of a spec: its ID, and the form in which it is stored.

The numbers of pods are no part of a revision. Earlier operators counted them, and the IDs that those gave stay.
"""

import base64
import contextlib
import zlib
from typing import NamedTuple

import orjson

from components.plan.digests import digest
from components.revisions.counts import with_counts_of, without_counts
from components.revisions.record import Records
from crds import admission, limits
from crds.agent import AgentSpec
from crds.neutron import NeutronSpec
from kube.kinds import API_VERSION, NEUTRON, Json
from kube.objects import dig
from neutron_base.caching import cached_by_size

NEVER_HELD = ("suspend", "changePolicy")


class Revision(NamedTuple):
    id: str
    spec: NeutronSpec | AgentSpec
    packed: str
    """As the revisions' Secret holds it."""
    plain_id: str
    """Of the spec without its numbers of pods. It is the ID, unless an earlier operator gave another."""
    counted_id: str
    """Of the spec with them."""

    def named_by(self, pointers: Json) -> "Revision":
        """With the ID that `status.revisions` has for it."""
        if pointers.get("alias") == self.plain_id:
            return self._replace(id=pointers["requested"])
        known = self.counted_id in (pointers.get(each) for each in ("requested", "accepted", "inForce"))
        return self._replace(id=self.counted_id if known else self.plain_id)


def revision_of(resource: Json) -> Revision:
    """Raises `ValueError` for a spec that does not fit the model."""
    kind, metadata = resource["kind"], resource["metadata"]
    revision = _revision(kind, metadata.get("namespace", ""), orjson.dumps(resource.get("spec")))
    return revision.named_by(dig(resource, "status", "revisions") or {})


def requested_revision(resource: Json) -> str:
    """Empty for a spec that does not fit the model."""
    try:
        return revision_of(resource).id
    except ValueError:
        return ""


@cached_by_size(128, lambda kind, namespace, text: len(text))
def _revision(kind: str, namespace: str, text: bytes) -> Revision:
    written = {key: value for key, value in orjson.loads(text).items() if key not in NEVER_HELD}
    obj = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"namespace": namespace}, "spec": written}
    spec = admission.neutron_spec(obj) if kind == NEUTRON.name else admission.agent_spec(obj)
    # Without defaults, so that a field that a later operator adds makes no new revision.
    dumped = spec.model_dump(mode="json", exclude_defaults=True)
    plain, counted = (
        digest(orjson.dumps(each, option=orjson.OPT_SORT_KEYS))[:10] for each in (without_counts(dumped), dumped)
    )
    return Revision(plain, spec, base64.b64encode(zlib.compress(orjson.dumps(written))).decode(), plain, counted)


def unpacked(packed: str) -> Json | None:
    """The spec, without the fields that are never held. None if it is damaged."""
    with contextlib.suppress(ValueError, zlib.error):
        spec = orjson.loads(zlib.decompressobj().decompress(base64.b64decode(packed), limits.REQUEST_BYTES))
        return spec if isinstance(spec, dict) and not limits.excess(spec) else None
    return None


def stored_revision(resource: Json, records: Records, revision: str) -> Revision | None:
    """With the numbers of pods that the resource has now."""
    spec = unpacked(records.specs.get(revision, ""))
    found = _read(resource, spec and with_counts_of(resource, spec))
    return found._replace(id=revision) if found else None


def _read(resource: Json, spec: Json | None) -> Revision | None:
    with contextlib.suppress(ValueError):
        return revision_of(resource | {"spec": spec}) if isinstance(spec, dict) else None
    return None


def known_as(resource: Json, records: Records | None, named: str) -> str:
    """The ID of the requested or stored revision that another operator would have called so. Otherwise `named`."""
    stored = records.specs if records else {}
    if not named or named in stored:
        return named
    requested = _read(resource, resource.get("spec"))
    if requested and named in (requested.plain_id, requested.counted_id):
        return requested.id
    found = ((name, _read(resource, unpacked(packed))) for name, packed in stored.items())
    return next((name for name, each in found if each and named in (each.plain_id, each.counted_id)), named)
