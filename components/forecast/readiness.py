"""What a child looks like once it has been written, and once its controller has done its work."""

from components.neutron.api.route import is_accepted
from components.neutron.database.jobs import ending
from components.plan.child import Child, Verdict
from components.workloads.status import at_rest, available, count, on_delete, rolled_out, seconds_until_drained
from components.workloads.template_diff import unchanged_template
from kube.kinds import DAEMON_SET, DEPLOYMENT, HTTP_ROUTE, JOB, SQL_KINDS, Json, kind_of
from kube.managed_fields import FIELD_MANAGER
from kube.objects import dig, is_true, merged, timestamp


def written(child: Child, serial: int, now: float) -> Json:
    """The object after an apply that leaves every declared field with us. `serial` tells new objects apart."""
    assert child.manifest is not None
    kept = child.live if child.verdict is Verdict.DECLARE else None
    before = dig(kept, "metadata") or {}
    fields: Json = {f"f:{key}": {} for key in child.manifest if key not in ("apiVersion", "kind")}
    fields["f:metadata"] = {f"f:{key}": {} for key in child.manifest["metadata"] if key not in ("name", "namespace")}
    metadata = {
        "uid": before.get("uid", f"00000000-0000-0000-0000-{serial:012d}"),
        "resourceVersion": f"forecast-{serial}",
        "generation": before.get("generation", 0) + 1,
        "creationTimestamp": before.get("creationTimestamp", timestamp(now + serial)),
        "managedFields": [{"manager": FIELD_MANAGER, "operation": "Apply", "fieldsV1": fields}],
    }
    status = {"status": kept["status"]} if kept and "status" in kept else {}
    if status and kept and on_delete(child.manifest) and not unchanged_template(child.manifest, kept):
        status = merged(status, {"status": {"updatedNumberScheduled": 0}})
    return child.manifest | {"metadata": child.manifest["metadata"] | metadata} | status


def under_way(live: Json, now: float) -> bool:
    """Whether waiting could change what the planner makes of it. A failed Job stays failed."""
    kind = kind_of(live)
    if kind == JOB:
        return not ending(live)
    if kind == DEPLOYMENT:
        return not (available(live) and rolled_out(live)) or seconds_until_drained(live, now) > 0
    if kind == DAEMON_SET:
        return not at_rest(live)
    if kind == HTTP_ROUTE:
        return not is_accepted(live)
    return kind in SQL_KINDS and not is_true(live)


def turned_ready(live: Json, now: float) -> Json:
    if not under_way(live, now):
        return live

    def holds(type_: str, **more: int) -> Json:
        return {"conditions": [{"type": type_, "status": "True", "lastTransitionTime": timestamp(now), **more}]}

    kind, observed = kind_of(live), {"observedGeneration": live["metadata"].get("generation", 1)}
    if kind == DEPLOYMENT:
        pods = dict.fromkeys(
            ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), live["spec"]["replicas"]
        )
        status = holds("Available") | observed | pods | {"terminatingReplicas": 0}
    elif kind == DAEMON_SET:
        names = ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
        status = observed | dict.fromkeys(names, count(live, "desiredNumberScheduled"))
        if on_delete(live):
            status["updatedNumberScheduled"] = count(live, "updatedNumberScheduled")
    elif kind == HTTP_ROUTE:
        status = {"parents": [holds("Accepted", **observed) | {"parentRef": ref} for ref in live["spec"]["parentRefs"]]}
    else:
        status = holds("Complete" if kind == JOB else "Ready")
    return live | {"status": status}
