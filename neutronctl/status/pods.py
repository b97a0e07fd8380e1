"""Why a resource's pods are unhealthy: their own reasons, and the end of a failed Job's log."""

import contextlib

from components.neutron.database.migrations import MIGRATIONS
from components.plan.ownership import controller_of
from components.plan.view import cluster_of, selectors
from components.workloads import refusals
from components.workloads.pod_states import JOB_NAME, failure, killed_by
from kube.client import Client, path_of
from kube.errors import ApiError
from kube.kinds import EVENT, JOB, NEUTRON, POD, SECRET, Json
from kube.objects import current_condition, dig, entries, is_terminating, is_true, label, present, secret_data, text_at
from neutron_base.redact import redact

_LOG_LINES = 20
_SHOWN_PODS = 12


async def describe(client: Client, resource: Json, workload: Json | None) -> list[list[str]]:
    """Paragraphs."""
    if all(current_condition(resource, type_).get("status") == "True" for type_ in ("Ready", "RolledOut", "Serving")):
        return []
    try:
        return await _describe(client, resource, workload)
    except ApiError as error:
        return [[f"Pods could not be read: {error}"]]


async def _describe(client: Client, resource: Json, workload: Json | None) -> list[list[str]]:
    namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
    ours = f"app.kubernetes.io/name={resource['kind'].lower()},app.kubernetes.io/instance={name}"
    pods = await client.list(POD, namespace, labels=ours)
    if resource["kind"] == NEUTRON.name:
        jobs = ",".join(f"{name}-{migration.suffix}" for migration in MIGRATIONS)
        pods += await client.list(POD, namespace, labels=f"{JOB_NAME} in ({jobs})")
    pods.sort(key=lambda pod: (pod["metadata"]["creationTimestamp"], pod["metadata"]["name"]))

    newest = {
        label(pod, "app.kubernetes.io/component") or label(pod, JOB_NAME): pod for pod in pods if label(pod, JOB_NAME)
    }
    failed = [pod for pod in newest.values() if await _of_failing_job(client, pod)]
    unhealthy = [
        (pod, why)
        for pod in pods
        if (why := _reason(pod)) and (pod in failed or dig(pod, "status", "phase") != "Failed")
    ]
    lines = [f"  {pod['metadata']['name']}: {redact(why)}" for pod, why in unhealthy[:_SHOWN_PODS]]
    lines += [f"  and {len(unhealthy) - _SHOWN_PODS} more"] if len(unhealthy) > _SHOWN_PODS else []
    logs = [await _log(client, pod, resource) for pod in failed]
    refused = await _refusals(client, resource, workload, pods)
    return [refused, ["Pods that are not well:", *lines] if lines else [], *logs]


async def _refusals(client: Client, resource: Json, workload: Json | None, pods: list[Json]) -> list[str]:
    """Those that no condition has, as when the operator may not list events."""
    namespace, name = resource["metadata"]["namespace"], resource["metadata"]["name"]
    found, told = [], " ".join(text_at(each, "message") for each in entries(resource, "status", "conditions"))
    with contextlib.suppress(ApiError):
        makers = [workload]
        if resource["kind"] == NEUTRON.name:
            makers = [await client.get(JOB, namespace, f"{name}-{each.suffix}") for each in MIGRATIONS]
        for live in (each for each in makers if each and refusals.lacks_pods(each)):
            events = await client.list(EVENT, namespace, fields=selectors(EVENT, refusals.events_of(live))[1])
            own = (pod for pod in pods if dig(controller_of(pod), "uid") == live["metadata"]["uid"])
            found.append(redact(refusals.among(events, live, own)))
    return [each for each in found if each not in told]


async def _of_failing_job(client: Client, pod: Json) -> bool:
    if dig(pod, "status", "phase") != "Failed":
        return False
    job = await client.get(JOB, pod["metadata"]["namespace"], label(pod, JOB_NAME))
    return job is not None and not is_true(job, "Complete")


def _reason(pod: Json) -> str:
    status = pod.get("status") or {}
    if status.get("phase") == "Succeeded" or (is_true(pod) and not is_terminating(pod)):
        return ""
    if is_terminating(pod):
        return "Terminating"
    if cause := failure(pod) or killed_by(pod):
        return cause
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting, ended = (dig(container, "state", state) or {} for state in ("waiting", "terminated"))
        if ended.get("exitCode"):
            return f"{ended.get('reason', 'Error')}: {container['name']} exited with {ended['exitCode']}"
        if not ended and not waiting and not container.get("ready"):
            return "" if label(pod, JOB_NAME) else f"{container['name']} runs and is not ready"
    return str(status.get("message") or status.get("phase") or "Pending")


async def _log(client: Client, pod: Json, resource: Json) -> list[str]:
    path = path_of(POD, pod["metadata"]["namespace"], pod["metadata"]["name"], "log")
    first = entries(pod, "status", "initContainerStatuses")
    failed = next((each["name"] for each in first if dig(each, "state", "terminated", "exitCode")), "")
    params = present(tailLines=str(_LOG_LINES), container=failed)
    answer = await client.send("GET", path, params=params, headers={"Accept": "*/*"})
    title = f"the log of Job {label(pod, JOB_NAME)}"
    if answer.status != 200:
        metadata, cluster = pod["metadata"], cluster_of(resource)
        own = f"; name a context that may with --cluster-context {cluster}=CONTEXT" if cluster else ""
        refused = f"this login may not read logs{own}"
        cause = refused if answer.status == 403 else f"HTTP {answer.status}"
        return [f"Could not read {title}, in pod {metadata['name']}: {cause}"]
    text = redact(answer.body.decode(errors="replace"), await _credentials(client, pod, resource))
    return [f"The end of {title}:", *(f"  {line.expandtabs()}" for line in text.splitlines())]


async def _credentials(client: Client, pod: Json, resource: Json) -> list[str]:
    """The values in the pod's environment and of `extraConfigFrom`, as far as the caller may read them."""
    sources = [variable.get("valueFrom") for variable in pod["spec"]["containers"][0].get("env", ())]
    values = []
    for source in (*sources, *(dig(resource, "spec", "extraConfigFrom") or ())):
        if ref := dig(source, "secretKeyRef"):
            with contextlib.suppress(ApiError):
                secret = await client.get(SECRET, pod["metadata"]["namespace"], ref["name"])
                values.append(secret_data(secret).get(ref["key"], b"").decode(errors="replace").strip())
    return values
