"""The resources of a stack: read from its files, admitted, and given the approvals of its config."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from components.neutron.database.migrations import MIGRATIONS
from components.plan.ownership import Owner
from components.plan.view import OwnerKey
from crds import admission, documents
from crds.reading.sources import KUSTOMIZATIONS, Built, NotBuiltError, Source
from kube.blocking import BlockingClient
from kube.errors import ApiError
from kube.kinds import NEUTRON, PRIORITY_CLASS, ROLLOUT_KINDS, Json
from kube.objects import merged, present
from neutron_base.errors import UserError
from stacks.standalone.config import RunOptions, StackConfig, address
from stacks.toolchain import kustomize


class Manifests(NamedTuple):
    resources: list[Json]
    """In the order in which they are run: an agent is never upgraded ahead of its server."""
    warnings: list[str]


def load(config: StackConfig, default_namespace: Callable[[], str]) -> Manifests:
    try:
        found, cautions = documents.load(list(map(_source, config.manifests)))
    except NotBuiltError as error:
        fix = "to have Kustomize build it, name that file in `manifests`; else name the folder's other files one by one"
        raise UserError(f"{error.kustomization} is in a folder of the manifests; {fix}") from None
    resources: dict[OwnerKey, Json] = {}
    for document in (document for document in found if document.ours):
        place = f"{document.file}:{document.line}"
        if document.kind in (kind.name for kind in ROLLOUT_KINDS):
            raise UserError(f"{place}: a {document.kind} needs the operator; in a stack, edit the resources themselves")
        written = document.object["metadata"]
        key = OwnerKey(document.kind, written.get("namespace") or default_namespace(), document.name)
        if key in resources:
            raise UserError(f"{place}: {key} appears twice in the manifests")
        # A file from `kubectl get` also has a UID and a status. Neither means anything here.
        metadata = {"namespace": key.namespace, "name": key.name, **present(annotations=written.get("annotations"))}
        resource = {"apiVersion": document.object["apiVersion"], "kind": key.kind, "metadata": metadata}
        resources[key] = approved(resource | {"spec": document.object["spec"]}, config)
    if not resources:
        where = ", ".join(config.manifests)
        raise UserError(f"no Neutron or NeutronMetadataAgent in {where}; to remove everything, run `pulumi destroy`")

    warnings = list(map(str, cautions))
    if others := [f"{document.kind} {document.name}" for document in found if not document.ours]:
        warnings.append(f"inputs are read from the cluster, and the stack does not apply these: {', '.join(others)}")
    for key in resources:
        bare = approved({"kind": key.kind, "metadata": {"namespace": key.namespace, "name": key.name}}, config)
        warnings += [f"the config key approvals: {text}" for text in admission.review_metadata(bare).warnings]
    for name, listed in (("approvals", config.approvals), ("handOver", config.hand_over)):
        unknown = sorted(set(listed) - set(map(address, resources)))
        warnings += [
            f"the config key {name} names {each}, which is no NAMESPACE/NAME in the manifests" for each in unknown
        ]
    return Manifests(sorted(resources.values(), key=lambda resource: resource["kind"] != NEUTRON.name), warnings)


def _source(given: str) -> Source:
    path = Path(given)
    build = partial(kustomize.build, progress=lambda line: print(line, file=sys.stderr))
    return Built(str(path.parent), build) if path.name in KUSTOMIZATIONS else given


def approved(resource: Json, config: RunOptions) -> Json:
    """With its approvals as the annotations that the planner reads."""
    given = {str(phase): image for phase, image in config.approvals.get(address(Owner.of(resource).key), {}).items()}
    notes = {each.approval: given[each.title.lower()] for each in MIGRATIONS if each.title.lower() in given}
    return merged(resource, {"metadata": {"annotations": notes}})


def admit(resource: Json, last_spec: Json | None, client: BlockingClient) -> None:
    """The rules that the files alone cannot settle: those of an update, and those that ask the cluster."""

    def exists(priority_class: str) -> bool:
        try:
            return client.get(PRIORITY_CLASS, None, priority_class) is not None
        except ApiError as error:
            if error.status != 403:  # access to one namespace is enough to run a stack
                raise
            return True

    old = resource | {"spec": last_spec} if last_spec else None
    if faults := admission.review(resource, old, priority_class=exists).faults:
        raise UserError("; ".join(map(str, faults)))
