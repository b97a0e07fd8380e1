"""`status --json`. Within one version, keys are only ever added."""

from collections.abc import Sequence

from components.plan.view import cluster_of
from components.rollouts import rollout_status
from kube.kinds import Json
from kube.objects import current_condition, dig
from neutronctl.status import revisions, serving, waits
from neutronctl.status.reading import Reading, Region

FORMAT_VERSION = 1
_COPIED = ("installedRelease", "installedImage", "targetRelease", "upgradePhase", "endpoint", "revisions")


def of_all(regions: Sequence[Region]) -> Json:
    return {
        "version": FORMAT_VERSION,
        "resources": [_of_one(reading) for region in regions for reading in region.readings],
        "unreachable": [{"context": each.context or None, "error": each.error} for each in regions if each.error],
    }


def _of_one(reading: Reading) -> Json:
    resource, counted = reading.resource, serving.pods(reading)
    status, obstacle = resource.get("status") or {}, waits.obstacle(resource)
    answer, change = serving.answer(reading), revisions.change_of(resource, reading.turns)
    rollout = change.rollout
    return {
        "context": reading.context or None,
        "kind": resource["kind"],
        "namespace": resource["metadata"]["namespace"],
        "name": resource["metadata"]["name"],
        "cluster": cluster_of(resource) or None,
        "serving": {"True": True, "False": False}.get(answer.status),
        "servingReason": answer.reason,
        "servingSince": answer.since or None,
        "pods": {"ready": counted[0], "wanted": counted[1]} if counted else None,
        "podsError": reading.unread or None,
        "ready": current_condition(resource, "Ready").get("status") == "True",
        "rolledOut": current_condition(resource, "RolledOut").get("status") == "True",
        "held": bool(dig(status, "revisions", "heldSince")),
        "waitingFor": {"cause": obstacle.cause, "message": obstacle.message} if obstacle.cause else None,
        "failure": change.failure or None,
        "takenBack": change.taken_back,
        "rollout": rollout and {"name": rollout_status.name_of(rollout), "phase": rollout_status.phase_of(rollout)},
        "commit": change.commit or None,
        **{name: status.get(name) for name in _COPIED},
        **{name: status.get(name) or [] for name in ("pendingRestarts", "conditions")},
    }
