"""Whether a resource serves, and with how many pods."""

from typing import NamedTuple

from components.serving.verdict import NO_OUTAGE, SERVING
from components.workloads import refusals
from components.workloads.status import count
from kube.kinds import DAEMON_SET, NEUTRON
from kube.objects import condition, current_condition, text_at
from neutron_base.redact import redact
from neutronctl.status.reading import Reading


class Answer(NamedTuple):
    status: str
    reason: str
    message: str
    since: str

    @property
    def is_outage(self) -> bool:
        return self.status == "False" and self.reason not in NO_OUTAGE

    @property
    def style(self) -> str:
        return "green" if self.status == "True" else "red" if self.is_outage else "yellow"


def pods(reading: Reading) -> tuple[int, int] | None:
    """The ready and the wanted, from the live workload. An agent's are counted by their nodes."""
    if (live := reading.workload) is None:
        return None
    if live["kind"] == DAEMON_SET.name:
        return count(live, "numberReady"), count(live, "desiredNumberScheduled")
    return count(live, "readyReplicas"), live["spec"]["replicas"]


def pod_trouble(reading: Reading) -> str:
    """Why the pods that should serve do not run. A condition has that after its first clause."""
    is_neutron = reading.resource["kind"] == NEUTRON.name
    step = current_condition(reading.resource, "DeploymentReady" if is_neutron else "DaemonSetReady")
    refusal = refusals.of_deployment(reading.workload) if reading.workload else ""
    return redact(refusal or (step["message"].partition("; ")[2] if step.get("status") == "False" else ""))


def answer(reading: Reading) -> Answer:
    """The operator's. A workload with no ready pod overrules it, since the operator may be down too."""
    said, counted = condition(reading.resource, SERVING) or {}, pods(reading)
    is_neutron = reading.resource["kind"] == NEUTRON.name
    if counted and not counted[0] and (is_neutron or counted[1]) and said.get("status") != "False":
        available = condition(reading.workload, "Available") or {}
        since = text_at(available, "lastTransitionTime") if available.get("status") == "False" else ""
        reason, noun = ("NoAPIPod", "API pod") if is_neutron else ("NodesNotServed", "node's pod")
        return Answer("False", reason, f"No {noun} is ready. The operator has not reported that", since)
    if not said:
        return Answer("Unknown", "NotReported", "The operator has not said; one before 0.2.0 never does", "")
    return Answer(said["status"], said["reason"], redact(text_at(said, "message")), text_at(said, "lastTransitionTime"))
