"""What happens to a resource from outside: lost status, a restore from a backup, an approval."""

import copy

from components.plan.ownership import Owner, related_to
from crds.annotations import RECORD_LABEL
from kube.kinds import JOB
from kube.objects import is_true, label
from tests.support.examples import patched


def ours(bench):
    return {key: obj for key, obj in bench.view.objects.items() if related_to(obj)}


def lose_status(bench):
    bench.resource["status"] = {}
    return bench


def lose_records(bench):
    for key, obj in ours(bench).items():
        if label(obj, RECORD_LABEL):
            del bench.view.objects[key]
    return bench


def _made_anew(bench):
    uid = f"{int(bench.resource['metadata']['uid'][:8]) + 1}{bench.resource['metadata']['uid'][8:]}"
    bench.resource = patched(bench.resource, {"metadata": {"uid": uid, "generation": 1}})
    return lose_status(bench)


def restore(bench):
    """As Velero does: new UIDs, and no owner reference, status or finished Job."""
    for key, obj in ours(bench).items():
        bench.view.objects[key] = copy.deepcopy(obj)
        bench.view.objects[key]["metadata"].pop("ownerReferences", None)
        if key[1] == JOB and (is_true(obj, "Complete") or is_true(obj, "Failed")):
            del bench.view.objects[key]
    return _made_anew(bench)


def orphan_and_recreate(bench):
    owner = Owner.of(bench.resource)
    for key, obj in ours(bench).items():
        if owner.owns(obj):
            bench.view.objects[key] = patched(
                obj, owner.release(obj | {"metadata": {"uid": "", **obj["metadata"]}}, bench.status)
            )
    return _made_anew(bench)


def approve(bench):
    awaited = bench.status["awaitedApproval"]
    return bench.annotate({awaited["annotation"]: awaited["value"]})
