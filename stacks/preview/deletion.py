"""What deleting a resource would do."""

from components.plan.ownership import Owner
from components.plan.view import ReadError, View
from components.workloads.status import count
from crds.annotations import ORPHAN, RECORD_LABEL
from kube.errors import KubeError
from kube.kinds import CHILD_KINDS, DAEMON_SET, DATABASE, DEPLOYMENT, Json, kind_of
from kube.objects import annotation, dig, label
from stacks.preview.report import ObjectChange, PodChange, Preview, StageReport, Stop


def preview_deletion(live: Json, view: View) -> Preview:
    owner = Owner.of(live)
    result = Preview(*owner.key, owner.cluster or None, exists=True, deleted=True)
    if annotation(live, ORPHAN) == "true":
        result.warnings.append(f"{ORPHAN} is set, so its children keep running, with nothing to repair them")
    elif why := view.unavailable(owner.cluster):
        result.stop = Stop("gate", "TargetClusterUnavailable", [why])
    else:
        try:
            _describe(result, _children(live, owner, view))
        except (KubeError, ReadError) as error:
            result.stop = Stop("error", "ReadFailed", [str(error)])
    result.conclude()
    return result


def _children(live: Json, owner: Owner, view: View) -> list[Json]:
    kinds = (kind for kind in CHILD_KINDS[kind_of(live)] if view.serves(owner.cluster, kind, owner.key.namespace))
    related = (obj for kind in kinds for obj in view.related(owner.cluster, kind, owner.key))
    return [obj for obj in related if owner.owns(obj) and not label(obj, RECORD_LABEL)]


def _describe(result: Preview, children: list[Json]) -> None:
    objects = [ObjectChange("delete", obj["kind"], obj["metadata"]["name"], [], drift=False) for obj in children]
    pods = [
        PodChange("stop", obj["kind"], obj["metadata"]["name"], _pods(obj), ["it is deleted"], all_at_once=True)
        for obj in children
        if kind_of(obj) in (DEPLOYMENT, DAEMON_SET)
    ]
    final = "its service ends, and its record and stored revisions go with it"
    for database in (obj for obj in children if kind_of(obj) == DATABASE):
        final += f"; the schema {dig(database, 'spec', 'name') or database['metadata']['name']} stays, with its data"
    result.stages.append(StageReport(None, objects, pods, [], [], final))
    result.risk = "irreversible"


def _pods(workload: Json) -> int:
    replicas: int | None = dig(workload, "spec", "replicas")
    return count(workload, "desiredNumberScheduled") if replicas is None else replicas
