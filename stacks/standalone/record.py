"""The ConfigMap that stands in for the resource, with the status's release and phase.

The last spec may hold a password, so it is in a Secret of the same name.
"""

import base64
import json

import orjson

from components.plan.child import Child, ChildId, Verdict
from components.plan.children import manifest
from components.plan.ownership import Owner, commitments
from components.plan.view import OwnerKey
from crds.annotations import STACK_LABEL
from kube.blocking import BlockingClient
from kube.kinds import CONFIG_MAP, SECRET, Json
from kube.managed_fields import FIELD_MANAGER
from kube.objects import dig, label, merged, secret_data
from neutron_base.errors import UserError


def record_id(key: OwnerKey) -> ChildId:
    return ChildId(CONFIG_MAP, f"stack-record.{key.kind.lower()}.{key.name}")


class Record:
    """Pulumi creates and deletes the object. We write its data, which changes several times within one update."""

    def __init__(self, owner: Owner, client: BlockingClient) -> None:
        self._owner, self._client, self._id = owner, client, record_id(owner.key)
        self._live = client.get(CONFIG_MAP, owner.key.namespace, self._id.name)
        self._data: Json = dig(self._live, "data") or {}
        self._spec = (
            secret_data(client.get(SECRET, owner.key.namespace, self._id.name)).get("spec") if self._live else None
        )
        if self._live and (stack := label(self._live, STACK_LABEL)) != owner.stack:
            holder = f"it belongs to the Pulumi stack {stack}" if stack else "no stack created it"
            raise UserError(f"refusing to adopt pre-existing ConfigMap {owner.key.namespace}/{self._id.name}: {holder}")

    @property
    def status(self) -> Json:
        return commitments(self._data)

    @property
    def spec(self) -> Json | None:
        try:
            spec = orjson.loads(self._spec or self._data.get("spec", "null"))  # 0.1.0 kept it in the ConfigMap
        except ValueError:
            spec = ""
        if not isinstance(spec, dict | None):
            holder = f"{(SECRET if self._spec else CONFIG_MAP).name} {self._id.name}"
            raise UserError(f"the key spec of {holder} is damaged; remove that key, and the next update writes it")
        return spec

    @property
    def child(self) -> Child:
        document = manifest(CONFIG_MAP, self._id.name, {STACK_LABEL: self._owner.stack})
        document = merged(document, {"metadata": {"namespace": self._owner.key.namespace}})
        return Child(self._id, Verdict.DECLARE, self._live, document, in_sync=self._live is not None)

    def keep(self, records: list[Json]) -> None:
        """Writes the planner's records, which go when this object does."""
        live = self._client.get(CONFIG_MAP, self._owner.key.namespace, self._id.name) if records else None
        owner = {
            "apiVersion": "v1",
            "kind": CONFIG_MAP.name,
            "name": self._id.name,
            "uid": dig(live, "metadata", "uid"),
        }
        for record in records:
            self._client.apply(merged(record, {"metadata": {"ownerReferences": [owner]}}), FIELD_MANAGER)

    def store(self, resource: Json) -> bool:
        """Whether the release or the phase has changed."""
        data, spec = commitments(resource["status"]), json.dumps(resource["spec"], sort_keys=True).encode()
        if spec != self._spec:
            secret = manifest(SECRET, self._id.name, data={"spec": base64.b64encode(spec).decode()})
            self.keep([merged(secret, {"metadata": {"namespace": self._owner.key.namespace}})])
            self._spec = spec
        if data == self._data:
            return False
        patch = {"data": dict.fromkeys(self._data) | data}
        self._client.patch(CONFIG_MAP, self._owner.key.namespace, self._id.name, patch)
        self._data = data
        return True
