"""What `accept`, `history` and `undo` share: a resource's stored revisions, the judge's word, and the request."""

from collections.abc import Iterator
from typing import Any

import click
import orjson

from components.judge import Judgement, judge
from components.masking import MASK, masked_config
from components.plan.ownership import Owner
from components.plan.view import Namespace, ReadError, View
from components.revisions.accept import YES
from components.revisions.counts import with_counts_of
from components.revisions.record import Records
from components.revisions.revision import requested_revision, revision_of, stored_revision, unpacked
from crds import admission
from crds.annotations import ACCEPT
from kube.blocking import BlockingClient
from kube.errors import ApiError
from kube.kinds import Json, kind_of
from kube.objects import differing, dig, text_at
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.formatting import title
from neutronctl.common.options import confirmed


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


def accepted_spec(resource: Json, view: View) -> Json:
    """The spec that the operator works with. It reads the stored revisions only while an edit is held."""
    accepted = text_at(resource, "status", "revisions", "accepted")
    if accepted in ("", text_at(resource, "status", "revisions", "requested")):
        return dict(resource["spec"])
    spec = unpacked(records_of(resource, view).specs.get(accepted, ""))
    return with_counts_of(resource, spec) if spec else dict(resource["spec"])


def judged(resource: Json, records: Records | None, revision: str) -> Judgement:
    """Raises UserError if the way to that revision, which is stored or the requested one, is closed.

    Without `records`, only the status says what runs.
    """
    named = (text_at(resource, "status", "revisions", pointer) for pointer in ("inForce", "accepted"))
    stored = (stored_revision(resource, records, each) if records else None for each in named)
    before, accepted = (each.spec if each else None for each in stored)
    after = revision_of(resource) if revision == requested_revision(resource) else None
    after = after or (stored_revision(resource, records, revision) if records else None)
    if after is None:
        raise UserError(f"revision {revision} of {title(resource)} no longer fits its kind")
    judgement = judge(before, after.spec, resource["status"], accepted=accepted)
    if judgement.objection:
        advice = ""
        if judgement.objection.reason == "DowngradeNotSupported":
            advice = "; `neutronctl restore` goes back to a backup and its release"
        raise UserError(f"{title(resource)} cannot go to revision {revision}: {judgement.objection}{advice}")
    return judgement


def confirm(judgement: Judgement, yes: bool) -> None:
    """Says what outlasts a restart. Raises UserError if the change needs a yes and gets none."""
    for reason in judgement.reasons:
        click.echo(printable(reason))
    if judgement.needs_yes and not (yes or confirmed("Go on?")):
        effect = "moves the database" if judgement.moves else "upgrades the schema"
        raise UserError(f"nothing was changed, since this {effect}; answer yes, or pass --yes")


def differences(before: Json, after: Json) -> Iterator[Json]:
    """Of two specs, field by field, with credentials masked."""
    for path in differing(before, after, split_added=True, split_removed=True):
        section = path[1] if path[0] == "extraConfig" and len(path) > 2 else ""
        old, new = (_masked(path[-1], dig(spec, *path), section) for spec in (before, after))
        yield {"path": ".".join(("spec", *path)), "before": old, "after": new}


def _masked(name: str, value: Any, section: str = "") -> Any:
    """The name says whether a value is a credential, as it does in a config file or an environment."""
    if isinstance(value, dict):
        return {key: _masked(str(value.get("name", key)) if key == "value" else key, v) for key, v in value.items()}
    if isinstance(value, list):
        return [_masked(name, item, section) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if masked_config(f"{name} = x", section) != f"{name} = x":
        return MASK
    return masked_config(value) if isinstance(value, str) else value


def spelled(difference: Json) -> str:
    before, after = (orjson.dumps(difference[side]).decode() for side in ("before", "after"))
    return f"{difference['path']}: {' → '.join('(none)' if each == 'null' else each for each in (before, after))}"


def request(client: BlockingClient, resource: Json, revision: str, *, agreed: bool = False) -> None:
    """Refused if the spec has been edited since `resource` was read. The mark makes it a new request each time."""
    kind, metadata = kind_of(resource), resource["metadata"]
    key, current = (metadata["namespace"], metadata["name"]), resource
    while True:
        version = current["metadata"]["resourceVersion"]
        value = f"{revision}#{YES}-{version}" if agreed else f"{revision}#{version}"
        change = {"resourceVersion": version, "annotations": {ACCEPT: value}}
        try:
            client.patch(kind, *key, {"metadata": change})
            return
        except ApiError as error:
            if error.status != 409:
                raise
        current = client.get(kind, *key) or {}
        if any(dig(current, "metadata", field) != metadata[field] for field in ("uid", "generation")):
            raise UserError(f"{title(resource)} was edited just now, so nothing was accepted; look at it again")
