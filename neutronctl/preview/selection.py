"""Which resources a preview is about, and what they and their inputs would be once the files are applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from components.plan.view import MANAGEMENT, ObjectRef, OwnerKey, ReadError, cluster_of
from crds import documents
from crds.documents import Document
from crds.reading.sources import Source, named
from kube.errors import ApiError, TransportError
from kube.kinds import CHILD_KINDS, MANAGEMENT_INPUT_KINDS, NEUTRON, ROLLOUT_KINDS, Json, kind_of
from kube.objects import dig, is_terminating
from neutron_base.errors import UserError
from neutronctl.common.clusters import RegisteredClusters
from neutronctl.common.files import inputs_among, placed_in, resources_among
from stacks.preview.applying import applied
from stacks.preview.report import Preview


@dataclass
class Selection:
    resources: list[Json] = field(default_factory=list)
    inputs: dict[ObjectRef, Json] = field(default_factory=dict)
    """Only those that differ from the cluster's."""
    warnings: list[str] = field(default_factory=list)
    sources: dict[OwnerKey, Document] = field(default_factory=dict)

    def narrow(self, results: list[Preview]) -> list[Preview]:
        """Without the possible readers that turn out to read no changed input, and with a line for each fault."""
        if not (self.sources or self.inputs):
            return results
        kept = []
        for result in results:
            source = self.sources.get(OwnerKey(result.kind, result.namespace, result.name))
            if source and result.stop and result.stop.type == "admission":
                result.stop = replace(result.stop, messages=[_located(source, text) for text in result.stop.messages])
            if source or result.edits or (result.stop and result.stop.type == "error"):
                kept.append(result)
            elif result.stop and result.stop.reason == "TargetClusterUnavailable":
                unseen = f"{result.kind} {result.namespace}/{result.name} may read the files' inputs"
                self.warnings.append(f"{unseen}, and was left out: {result.stop.messages[0]}")
        read = {edit for result in kept for edit in result.edits}
        unread = dict.fromkeys(name for name in map(str, self.inputs) if name not in read)
        self.warnings += [f"{name} changes, and no resource gets as far as reading it" for name in unread]
        return kept


def _located(source: Document, fault: str) -> str:
    """The reader's own words where it found the same fault, since they say how to write the value."""
    known = (finding for finding in documents.admit([source]).faults if fault.startswith(f"{finding.path}: "))
    better = next((finding.message for finding in known if finding.message.startswith(fault[:40])), fault)
    return f"{source.file}:{source.line_of(fault.partition(': ')[0])}: {better}"


def read(paths: Sequence[Source], recursive: bool, *, may_be_empty: bool = False) -> list[Document]:
    """A spec is judged later, once it is merged with the live one and under the rules of an update."""
    found = documents.read(paths, recursive=recursive)
    faults = documents.admit(found, inputs=True).faults
    outside_spec = any(not (fault.document.ours and fault.path.startswith("spec")) for fault in faults)
    if outside_spec or any(any(document.tree.repeats()) for document in found):
        raise UserError("\n  ".join(["the files were refused:", *map(str, faults)]))
    if not (may_be_empty or resources_among(found) or inputs_among(found)):
        has_rollout = any(kind_of(document.object) in ROLLOUT_KINDS for document in found)
        advice = "; `neutronctl rollout plan` previews a rollout" if has_rollout else ""
        raise UserError(f"no Neutron, NeutronMetadataAgent or input of one in {named(paths)}{advice}")
    return found


def from_cluster(view: RegisteredClusters, namespace: str | None, names: Sequence[str]) -> Selection:
    found = _live(view, namespace)
    where = f"the namespace {namespace}" if namespace else "any namespace"
    if missing := sorted(set(names) - {obj["metadata"]["name"] for obj in found}):
        raise UserError(f"no Neutron or NeutronMetadataAgent is called {', '.join(missing)} in {where}")
    if not found:
        raise UserError(f"no Neutron or NeutronMetadataAgent in {where}; pass -n, -A, -f or -k")
    return Selection([obj for obj in found if not names or obj["metadata"]["name"] in names])


def from_files(
    found: list[Document], view: RegisteredClusters, namespace: str | None, manager: str, inputs_on: str | None
) -> Selection:
    chosen = Selection()
    _require_crds(view)
    for document, written in placed_in(resources_among(found), namespace, view.namespace):
        key = _key(written)
        live = view.get(MANAGEMENT, kind_of(written), key.namespace, key.name)
        chosen.sources[key] = document
        chosen.resources.append(applied(written, live, manager))
    inputs = {
        address: written
        for _, written in placed_in(inputs_among(found), namespace, view.namespace)
        for address in _addresses(written, chosen.resources, inputs_on)
    }
    if any(address.cluster for address in inputs):  # reading those may have to wait
        view.ask_ahead([*chosen.resources, *_possible_readers(view, inputs)])
    for address, written in inputs.items():
        try:
            live = view.get(*address) if view.watches(*address[:3]) else None
        except (ReadError, TransportError) as error:
            # The resources on that cluster say it for themselves.
            if inputs_on or not (view.unavailable(address.cluster) or view.is_down(address.cluster)):
                raise UserError(str(error)) from None
            continue
        if _content(stored := applied(written, live, manager)) != _content(live or {}):
            chosen.inputs[address] = stored
    chosen.resources += [obj for obj in _possible_readers(view, chosen.inputs) if _key(obj) not in chosen.sources]
    return chosen


def in_scope(view: RegisteredClusters, namespace: str | None, labels: str) -> list[Json]:
    """The live resources that the files stand for."""
    _require_crds(view)
    return [obj for kind in CHILD_KINDS for obj in view.client(MANAGEMENT).list(kind, namespace, labels=labels)]


def pruned(chosen: Selection, live: list[Json]) -> list[Json]:
    """Those that the files do not name. They are no longer previewed as readers of an input."""
    gone = {_key(obj): obj for obj in live if _key(obj) not in chosen.sources and not is_terminating(obj)}
    chosen.resources = [obj for obj in chosen.resources if _key(obj) not in gone]
    return list(gone.values())


def _key(resource: Json) -> OwnerKey:
    return OwnerKey(resource["kind"], resource["metadata"]["namespace"], resource["metadata"]["name"])


def _content(obj: Json) -> Json:
    return {key: value for key, value in obj.items() if key != "metadata" and value}


def _addresses(written: Json, resources: list[Json], inputs_on: str | None) -> list[ObjectRef]:
    kind, metadata = kind_of(written), written["metadata"]
    place = (kind, metadata["namespace"] if kind.namespaced else "", metadata["name"])
    return [ObjectRef(cluster, *place) for cluster in _clusters_for(written, resources, inputs_on)]


def _clusters_for(written: Json, resources: list[Json], inputs_on: str | None) -> set[str]:
    """An input goes where the children of the files' resources in its namespace are."""
    kind = kind_of(written)
    if kind in MANAGEMENT_INPUT_KINDS or inputs_on is not None:
        return {MANAGEMENT if kind in MANAGEMENT_INPUT_KINDS else inputs_on or MANAGEMENT}
    beside = (
        obj for obj in resources if not kind.namespaced or _key(obj).namespace == written["metadata"]["namespace"]
    )
    return {cluster_of(obj) for obj in beside} or {MANAGEMENT}


def _possible_readers(view: RegisteredClusters, inputs: dict[ObjectRef, Json]) -> list[Json]:
    """The live resources that could read one of the inputs. An OVNCentral may be in another namespace or cluster."""
    if not inputs:
        return []
    places = {(cluster, namespace) for cluster, _, namespace, _ in inputs}
    namespaces = {namespace for _, namespace in places}
    try:
        resources = _live(view, None)
    except ApiError:
        resources = [obj for namespace in sorted(namespaces - {""}) for obj in _live(view, namespace)]

    def may_read(obj: Json) -> bool:
        namespace, central = _key(obj).namespace, dig(obj, "spec", "ovn", "centralRef")
        through_ovn = (central or dig(obj, "spec", "chassisRef")) and (
            dig(central, "namespace") or namespace
        ) in namespaces
        return bool(through_ovn or places & {(cluster_of(obj), namespace), (cluster_of(obj), "")})

    return list(filter(may_read, resources))


def _require_crds(view: RegisteredClusters) -> None:
    if not view.serves(MANAGEMENT, NEUTRON, ""):
        server = view.client(MANAGEMENT).credentials.server
        raise UserError(f"{server} has no Neutron CRD, so no operator; for a standalone stack, run `pulumi preview`")


def _live(view: RegisteredClusters, namespace: str | None) -> list[Json]:
    _require_crds(view)
    return [obj for kind in CHILD_KINDS for obj in view.all(MANAGEMENT, kind, namespace)]
