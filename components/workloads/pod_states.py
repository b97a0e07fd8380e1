"""What a child's pods say: whether a container has started, and why one fails."""

import contextlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from components.plan.child import own_container
from components.plan.context import AnyContext
from components.plan.outcome import WORKLOAD_WAIT
from components.plan.view import ReadError
from components.workloads import refusals
from components.workloads.volumes import unmountable
from kube.kinds import POD, Json
from kube.objects import condition, dig, is_terminating, is_true, label, seconds, text_at
from neutron_base.redact import redact

JOB_NAME = "batch.kubernetes.io/job-name"

_STARTING = ("", "ContainerCreating", "PodInitializing")
_LONGEST_QUOTE = 400
_EXCEPTION = re.compile(r"(?<![\w.])(?:\w++\.)*+[A-Z]\w*(?:Error|Exception|Exit|NotFound): .*")


def pods_with(ctx: AnyContext, labels: Mapping[str, Sequence[str]]) -> list[Json] | None:
    """None if pods cannot be read. No watch tells of them, so the pass is repeated while one is not ready."""
    pods = ctx.home.listed(POD, labels)
    for pod in pods or ():
        if is_terminating(pod) or not (is_true(pod) or has_ended(pod)):
            since = text_at(pod, "metadata", "deletionTimestamp") or text_at(pod, "metadata", "creationTimestamp")
            ctx.look_again(min(max((ctx.view.now - seconds(since)) / 2, 1.0), WORKLOAD_WAIT))
    return pods


def _containers(pod: Json) -> list[Json]:
    return [*(dig(pod, "status", "initContainerStatuses") or ()), *(dig(pod, "status", "containerStatuses") or ())]


def has_ended(pod: Json) -> bool:
    return dig(pod, "status", "phase") in ("Succeeded", "Failed")


def has_started(pod: Json) -> bool:
    """Whether the container of a Job's pod has. An injected sidecar can make the phase say either."""
    name = own_container(label(pod, JOB_NAME), dig(pod, "spec", "containers") or ()).get("name")
    states = [each for each in dig(pod, "status", "containerStatuses") or () if each.get("name") == name]
    if not states:
        return dig(pod, "status", "phase") not in (None, "Pending")
    return not dig(states[0], "state", "waiting") or bool(states[0].get("restartCount"))


def _last_words(message: str, secrets: Collection[str]) -> str:
    """The last Python exception, since uWSGI logs its own end after that. Else the last line."""
    text = redact(message, secrets).strip()
    return str([text.rpartition("\n")[2], *_EXCEPTION.findall(text)][-1][:_LONGEST_QUOTE])


def failure(pod: Json, secrets: Collection[str] = ()) -> str:
    """Why it does not run, or nothing if it is only on its way. The text outlasts a restart."""
    if is_true(pod) or has_ended(pod) or is_terminating(pod):
        return ""
    if (scheduling := condition(pod, "PodScheduled") or {}).get("status") == "False":
        return f"{scheduling.get('reason')}: {text_at(scheduling, 'message')[:_LONGEST_QUOTE]}"
    for container in (each for each in _containers(pod) if not each.get("ready")):
        reason = text_at(container, "state", "waiting", "reason")
        if reason not in (*_STARTING, "CrashLoopBackOff"):
            return f"{reason}: {text_at(container, 'state', 'waiting', 'message')[:_LONGEST_QUOTE]}"
        ended = dig(container, "state", "terminated") or dig(container, "lastState", "terminated")
        if ended and (ended.get("exitCode") or reason == "CrashLoopBackOff"):
            said = _last_words(text_at(ended, "message"), secrets)
            cause = f"CrashLoopBackOff: {container['name']} exited with {ended.get('exitCode')} ({ended.get('reason')})"
            return f"{cause}: {said}" if said else cause
        if reason == "CrashLoopBackOff":
            return f"{reason}: {container['name']} keeps exiting"
    return ""


def killed_by(pod: Json) -> str:
    """What ended it, unless its own program did: an eviction, a lost node, or its memory limit."""
    if reason := text_at(pod, "status", "reason"):
        return f"{reason}: {text_at(pod, 'status', 'message')[:_LONGEST_QUOTE]}".rstrip(": ")
    if (disruption := condition(pod, "DisruptionTarget") or {}).get("status") == "True":
        return f"{disruption.get('reason')}: {text_at(disruption, 'message')[:_LONGEST_QUOTE]}".rstrip(": ")
    killed = (each for each in _containers(pod) if text_at(each, "state", "terminated", "reason") == "OOMKilled")
    return next((f"OOMKilled: {each['name']} ran out of memory" for each in killed), "")


def explained(message: str, pods: Iterable[Json] | None, secrets: Collection[str] = ()) -> str:
    """The message, and after it the failure of the first pod that has one."""
    failing = sorted((pod["metadata"]["name"], cause) for pod in pods or () if (cause := failure(pod, secrets)))
    more = f" (and {len(failing) - 1} more)" if len(failing) > 1 else ""
    return f"{message}; pod {failing[0][0]}{more}: {failing[0][1]}" if failing else message


def hindrance(ctx: AnyContext, workload: Json, pods: list[Json]) -> str:
    """Why pods of a Deployment, DaemonSet or Job are not created, or wait for a volume. Empty if neither is so."""
    if refusal := refusals.of_pods(ctx, workload, pods):
        return refusal
    with contextlib.suppress(ReadError):
        pending = any(dig(pod, "status", "phase") == "Pending" for pod in pods)
        if pending and (lacking := " and ".join(dict.fromkeys(unmountable(ctx.home, workload)))):
            return f"the pods of {workload['kind']} {workload['metadata']['name']} wait for {lacking}"
    return ""


def with_trouble(ctx: AnyContext, message: str, *workloads: Json | None) -> str:
    """The message, and after it the first of what keeps pods of these from being created, and from running."""
    found = [(each, pods_of(ctx, each)) for each in workloads if each]
    first = next(filter(None, (hindrance(ctx, *each) for each in found)), "")
    every = (pod for _, pods in found for pod in pods)
    return explained(f"{message}; {first}" if first else message, every, ctx.readings.secrets)


def pods_of(ctx: AnyContext, *workloads: Json | None) -> list[Json]:
    selectors = (dig(each, "spec", "selector", "matchLabels") for each in workloads)
    return [pod for each in filter(None, selectors) for pod in pods_with(ctx, {k: [v] for k, v in each.items()}) or ()]
