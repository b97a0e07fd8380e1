"""What `accept`, `history` and `undo` share: a resource's stored revisions, and the request to accept one."""

from collections.abc import Iterator
from typing import Any

import orjson

from components.plan.annotations import ACCEPT
from components.plan.ownership import Owner
from components.plan.records import Records
from components.plan.revisions import unpacked
from components.plan.view import Namespace, ReadError, View
from crds import admission
from kube.blocking import BlockingClient
from kube.errors import ApiError
from kube.kinds import Json, kind_of
from kube.objects import dig
from neutron_base.errors import UserError
from neutronctl.formatting import title
from stacks.preview.masking import MASK, masked_config


def pointers(resource: Json) -> Json:
    if found := dig(resource, "status", "revisions"):
        return dict(found)
    raise UserError(f"{title(resource)} has no revisions yet; see `neutronctl status`")


def records_of(resource: Json, view: View) -> Records:
    owner = Owner.of(resource)
    if why := view.unavailable(owner.cluster):
        raise UserError(f"the history of {title(resource)} is on {owner.cluster}: {why}")
    try:
        return Records(owner, Namespace(view, owner.cluster, owner.key.namespace))
    except ReadError as error:
        raise UserError(f"cannot read the history of {title(resource)}: {error}") from None


def stored_version(resource: Json, records: Records, revision: str) -> Json | None:
    """The resource with that revision's spec, and its defaults."""
    spec = unpacked(records.specs.get(revision, ""))
    return admission.default(resource | {"spec": spec}) if spec else None


def differences(before: Any, after: Any, path: str = "spec") -> Iterator[Json]:
    """Field by field, with credentials masked."""
    if isinstance(before or {}, dict) and isinstance(after or {}, dict) and (before or after):
        for key in sorted((before or {}).keys() | (after or {}).keys()):
            yield from differences(dig(before, key), dig(after, key), f"{path}.{key}")
    elif before != after:
        name = path.rpartition(".")[2]
        yield {"path": path, "before": _masked(name, before), "after": _masked(name, after)}


def _masked(name: str, value: Any) -> Any:
    """The name says whether a value is a credential, as it does in a config file or an environment."""
    if isinstance(value, dict):
        return {key: _masked(str(value.get("name", key)) if key == "value" else key, v) for key, v in value.items()}
    if isinstance(value, list):
        return [_masked(name, item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if masked_config(f"{name} = x") != f"{name} = x":
        return MASK
    return masked_config(value) if isinstance(value, str) else value


def spelled(difference: Json) -> str:
    before, after = (orjson.dumps(difference[side]).decode() for side in ("before", "after"))
    return f"{difference['path']}: {' → '.join('(none)' if each == 'null' else each for each in (before, after))}"


def request(client: BlockingClient, resource: Json, revision: str) -> None:
    """Refused if the spec has been edited since `resource` was read. The mark makes it a new request each time."""
    kind, metadata = kind_of(resource), resource["metadata"]
    key, current = (metadata["namespace"], metadata["name"]), resource
    while True:
        version = current["metadata"]["resourceVersion"]
        change = {"resourceVersion": version, "annotations": {ACCEPT: f"{revision}#{version}"}}
        try:
            client.patch(kind, *key, {"metadata": change})
            return
        except ApiError as error:
            if error.status != 409:
                raise
        current = client.get(kind, *key) or {}
        if any(dig(current, "metadata", field) != metadata[field] for field in ("uid", "generation")):
            raise UserError(f"{title(resource)} was edited just now, so nothing was accepted; look at it again")
