"""A pod's status, in the shape in which a kubelet reports it."""

from dataclasses import dataclass
from datetime import timedelta

from kube.kinds import Json
from sandbox.stand_in import ago, now


@dataclass(frozen=True)
class State:
    """Of one container: waiting for a reason, else ended with an exit code, else running.

    `message` says why it waits, or is its termination message. `last_message` is that of the run before. `ready_for`
    backdates its readiness, so that nobody waits out a workload's `minReadySeconds`.
    """

    waiting: str = ""
    message: str = ""
    exit_code: int | None = None
    ready: bool = False
    restarts: int = 0
    last_exit_code: int | None = None
    last_message: str = ""
    ready_for: timedelta = timedelta()


COMPLETED = State(exit_code=0)
INITIALIZING = State(waiting="PodInitializing")

States = dict[str, State]
"""By container name, init containers included."""


def is_sidecar(container: Json) -> bool:
    return container.get("restartPolicy") == "Always"


def phase_of(pod: Json, states: States) -> str:
    """A pod ends only after its sidecars, whose exit codes do not count."""
    main = [states[container["name"]] for container in pod["spec"]["containers"]]
    sidecars = {container["name"] for container in pod["spec"].get("initContainers", []) if is_sidecar(container)}
    can_end = all(states[name].waiting or states[name].exit_code is not None for name in sidecars)
    failed = any(state.exit_code for name, state in states.items() if name not in sidecars)
    if can_end and pod["spec"]["restartPolicy"] == "Never" and failed:
        return "Failed"
    if can_end and pod["spec"]["restartPolicy"] != "Always" and all(state.exit_code == 0 for state in main):
        return "Succeeded"
    return "Pending" if any(state.waiting and not state.restarts for state in main) else "Running"


def pod_status(pod: Json, states: States, address: str) -> Json:
    first, main = pod["spec"].get("initContainers", []), pod["spec"]["containers"]
    ready = all(states[container["name"]].ready for container in main)
    initialized = all(states[container["name"]].exit_code == 0 for container in first if not is_sidecar(container))
    conditions = {"Initialized": initialized, "ContainersReady": ready, "Ready": ready}
    since = ago(min(states[container["name"]].ready_for for container in main))
    return {
        "phase": phase_of(pod, states),
        "podIP": address,
        "podIPs": [{"ip": address}],
        "startTime": pod["status"].get("startTime") or now(),
        "conditions": [
            {"type": name, "status": str(holds), "lastTransitionTime": since} for name, holds in conditions.items()
        ],
        "initContainerStatuses": [_container_status(container, states) for container in first],
        "containerStatuses": [_container_status(container, states) for container in main],
    }


def _container_status(container: Json, states: States) -> Json:
    state = states[container["name"]]
    if state.waiting:
        current: Json = {"waiting": {"reason": state.waiting, "message": state.message}}
    elif state.exit_code is not None:
        current = _terminated(state.exit_code, state.message)
    else:
        current = {"running": {"startedAt": now()}}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": state.ready,
        "started": "running" in current,
        "restartCount": state.restarts,
        "state": current,
        "lastState": {} if state.last_exit_code is None else _terminated(state.last_exit_code, state.last_message),
    }


def _terminated(exit_code: int, message: str) -> Json:
    reason = "Error" if exit_code else "Completed"
    ended = {"exitCode": exit_code, "reason": reason, "startedAt": now(), "finishedAt": now()}
    return {"terminated": ended | ({"message": message} if message else {})}
