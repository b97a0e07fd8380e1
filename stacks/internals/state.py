"""A stack's state, made from the children that exist. Importing it writes nothing to the cluster."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
import yaml

from components import urns
from components.plan.child import Child, ChildId
from components.plan.view import OwnerKey
from crds.annotations import SEEDED
from kube.kinds import DATABASE, SECRET, Json
from kube.managed_fields import FIELD_MANAGER
from kube.objects import merged
from neutron_base.versions import PROVIDER_VERSION

FORMAT = 3

_SECRET_SIGNATURE = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}


def _secret(value: object) -> Json:
    """Pulumi's envelope. The import encrypts what is in it."""
    return {**_SECRET_SIGNATURE, "plaintext": orjson.dumps(value).decode()}


class Seed:
    def __init__(self, project: str, stack: str) -> None:
        self._project, self._stack = project, stack
        self._top = urns.Address(("pulumi:pulumi:Stack",), f"{project}-{stack}")
        self._resources: dict[urns.Address, Json] = {}
        self._add(self._top, None)

    def add_tree(
        self,
        owner: OwnerKey,
        connection: Mapping[str, str],
        children: Iterable[tuple[ChildId, Json]],
        provider_of: OwnerKey | None = None,
    ) -> None:
        """Each child comes with the inputs that the state is to take for its last write.

        `provider_of` names a tree that was added before, whose provider this one uses.
        """
        root, provider = urns.root_address(owner), urns.provider_address(provider_of or owner)
        self._add(root, self._top)
        settings = {key: _secret(value) if key == "kubeconfig" else value for key, value in connection.items()}
        settings["version"] = PROVIDER_VERSION
        self._add(provider, root, custom=True, id=str(uuid.uuid4()), inputs=settings, outputs=settings)
        provider_id = self._resources[provider]["id"]
        for child, inputs in children:
            component = urns.component_address(owner, child)
            self._add(component, root)
            if child.kind == SECRET and "data" in inputs:
                inputs = inputs | {"data": _secret(inputs["data"])}
            bookkeeping = {"__fieldManager": FIELD_MANAGER, "__initialApiVersion": child.kind.api_version}
            self._add(
                urns.child_address(owner, child),
                component,
                custom=True,
                id=f"{owner.namespace}/{child.name}",
                provider=f"{self._urn(provider)}::{provider_id}",
                inputs=inputs,
                outputs={**inputs, "__inputs": inputs, **bookkeeping},
                retainOnDelete=child.kind == DATABASE,
            )

    def deployment(self, secrets_provider: Json) -> Json:
        manifest = {"time": datetime.now(UTC).isoformat(), "magic": "", "version": ""}
        return {
            "manifest": manifest,
            "secrets_providers": secrets_provider,
            "resources": list(self._resources.values()),
        }

    def _urn(self, address: urns.Address) -> str:
        return address.urn(self._project, self._stack)

    def _add(self, address: urns.Address, parent: urns.Address | None, **fields: object) -> None:
        entry = {"urn": self._urn(address), "type": address.token, "custom": False, **fields}
        self._resources.setdefault(address, entry | ({"parent": self._urn(parent)} if parent else {}))


def secrets_provider(workspace: Path, stack: str, wanted: str = "passphrase") -> Json:
    """The stack's own, as its settings file names it. Empty if that is lost, or names another than `wanted`."""
    try:
        settings = yaml.safe_load((workspace / f"Pulumi.{stack}.yaml").read_bytes())
        if wanted == "passphrase":
            return {"type": "passphrase", "state": {"salt": settings["encryptionsalt"]}}
        state = {"url": settings["secretsprovider"], "encryptedkey": settings["encryptedkey"]}
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return {}
    return {"type": "cloud", "state": state} if state["url"] == wanted else {}


def outputs_by_urn(deployment: Mapping[str, Any]) -> dict[str, Json]:
    return {entry["urn"]: entry.get("outputs") or {} for entry in deployment.get("resources") or ()}


def as_written(child: Child) -> Json:
    """The inputs to seed for a run. A pending child differs from its manifest in one annotation alone.

    So the provider applies the whole manifest, and never finds a difference that it would replace the object for.
    """
    inputs = urns.inputs_of(child)
    return merged(inputs, {"metadata": {"annotations": {SEEDED: "true"}}}) if child.pending else inputs
