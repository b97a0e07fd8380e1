"""Why a resource's pods are unhealthy: their own reasons, and the end of a failed Job's log."""

import contextlib
from collections.abc import Iterator

from components.neutron.database.migrations import MIGRATIONS
from components.workloads.pod_states import JOB_NAME, failure
from kube.blocking import BlockingClient
from kube.client import path_of
from kube.errors import ApiError
from kube.kinds import JOB, NEUTRON, POD, SECRET, Json
from kube.objects import dig, entries, is_terminating, is_true, label, present, secret_data
from neutron_base.redact import redact

_LOG_LINES = 20
_SHOWN_PODS = 12


def describe(client: BlockingClient, resource: Json) -> list[str]:
    namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
    ours = f"app.kubernetes.io/name={resource['kind'].lower()},app.kubernetes.io/instance={name}"
    pods = client.list(POD, namespace, labels=ours)
    if resource["kind"] == NEUTRON.name:
        jobs = ",".join(f"{name}-{migration.suffix}" for migration in MIGRATIONS)
        pods += client.list(POD, namespace, labels=f"{JOB_NAME} in ({jobs})")
    pods.sort(key=lambda pod: (pod["metadata"]["creationTimestamp"], pod["metadata"]["name"]))

    newest = {
        label(pod, "app.kubernetes.io/component") or label(pod, JOB_NAME): pod for pod in pods if label(pod, JOB_NAME)
    }
    failed = [pod for pod in newest.values() if _of_failing_job(client, pod)]
    unhealthy = [
        (pod, why)
        for pod in pods
        if (why := _reason(pod)) and (pod in failed or dig(pod, "status", "phase") != "Failed")
    ]
    lines = [f"  {pod['metadata']['name']}: {redact(why)}" for pod, why in unhealthy[:_SHOWN_PODS]]
    lines += [f"  and {len(unhealthy) - _SHOWN_PODS} more"] if len(unhealthy) > _SHOWN_PODS else []
    return [
        *(["Pods that are not well:", *lines] if lines else []),
        *(line for pod in failed for line in _log(client, pod, resource)),
    ]


def _of_failing_job(client: BlockingClient, pod: Json) -> bool:
    if dig(pod, "status", "phase") != "Failed":
        return False
    job = client.get(JOB, pod["metadata"]["namespace"], label(pod, JOB_NAME))
    return job is not None and not is_true(job, "Complete")


def _reason(pod: Json) -> str:
    status = pod.get("status") or {}
    if status.get("phase") == "Succeeded" or (is_true(pod) and not is_terminating(pod)):
        return ""
    if is_terminating(pod):
        return "Terminating"
    if cause := failure(pod):
        return cause
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting, ended = (dig(container, "state", state) or {} for state in ("waiting", "terminated"))
        if ended.get("exitCode"):
            return f"{ended.get('reason', 'Error')}: {container['name']} exited with {ended['exitCode']}"
        if not ended and not waiting and not container.get("ready"):
            return "" if label(pod, JOB_NAME) else f"{container['name']} runs and is not ready"
    return str(status.get("message") or status.get("phase") or "Pending")


def _log(client: BlockingClient, pod: Json, resource: Json) -> list[str]:
    path = path_of(POD, pod["metadata"]["namespace"], pod["metadata"]["name"], "log")
    first = entries(pod, "status", "initContainerStatuses")
    failed = next((each["name"] for each in first if dig(each, "state", "terminated", "exitCode")), "")
    params = present(tailLines=str(_LOG_LINES), container=failed)
    answer = client.send("GET", path, params=params, headers={"Accept": "*/*"})
    title = f"the log of Job {label(pod, JOB_NAME)}"
    if answer.status != 200:
        return ["", f"Could not read {title}: HTTP {answer.status}"]
    text = redact(answer.body.decode(errors="replace"), _credentials(client, pod, resource))
    return ["", f"The end of {title}:", *(f"  {line.expandtabs()}" for line in text.splitlines())]


def _credentials(client: BlockingClient, pod: Json, resource: Json) -> Iterator[str]:
    """The values in the pod's environment and of `extraConfigFrom`, as far as the caller may read them."""
    sources = [variable.get("valueFrom") for variable in pod["spec"]["containers"][0].get("env", ())]
    for source in (*sources, *(dig(resource, "spec", "extraConfigFrom") or ())):
        if ref := dig(source, "secretKeyRef"):
            with contextlib.suppress(ApiError):
                secret = client.get(SECRET, pod["metadata"]["namespace"], ref["name"])
                yield secret_data(secret).get(ref["key"], b"").decode(errors="replace").strip()
