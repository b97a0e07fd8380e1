"""The check's Job, and how it ended.

It is made from the API's Deployment and never from the spec. So it has the image, the config and the logins in force,
wherever the steps have stopped, and whoever can read that Deployment can make it.
"""

import re
from collections.abc import Sequence

from components.neutron.context import API_PORT
from components.neutron.pods import python_command
from components.plan.child import own_container, pod_spec, pod_template
from components.workloads.volumes import writable
from crds.annotations import PREFIX
from crds.values import quantity
from kube.kinds import JOB, Json
from kube.objects import condition, dig, entries, label, merged, present, text_at

COMPONENT = "check"
DEADLINE_SECONDS = 300

PORT_PARTS = ("northbound", "southbound", "northd", "port")
"""Without any of these, no new port works. They come first, since the exit code names only the first failure."""
SERVER_PARTS = (*PORT_PARTS, "keystone", "database", "api", "broker")
PARTS = (*SERVER_PARTS, "agents", "upgrade")

_FIRST_CODE = 10
_COMPONENT_LABEL = "app.kubernetes.io/component"
_LEAST_MEMORY_LIMIT = "512Mi"
_OF_THE_POD = (
    *("imagePullSecrets", "securityContext", "serviceAccountName", "priorityClassName", "nodeSelector", "tolerations"),
    *("dnsPolicy", "dnsConfig", "hostAliases"),
)


def is_api(deployment: Json) -> bool:
    return label(pod_template(deployment), "app.kubernetes.io/name") == "neutron" and bool(_server(deployment))


def _server(api: Json) -> Json:
    return own_container("", pod_spec(api)["containers"])


def admits_checks(policy: Json | None) -> bool:
    """Whether a check reaches the API under its NetworkPolicy. That of an earlier operator knows no checks."""
    peers = (peer for rule in entries(policy, "spec", "ingress") for peer in entries(rule, "from"))
    return not policy or any(dig(peer, "podSelector", "matchLabels", _COMPONENT_LABEL) == COMPONENT for peer in peers)


def job_template(api: Json, *, reaches_api: bool = True, parts: Sequence[str] = PARTS) -> Json:
    """`api` is the API's Deployment, live or declared. `parts` is `PARTS`, or the start of it."""
    name, namespace, pod = api["metadata"]["name"], api["metadata"]["namespace"], pod_spec(api)
    server = _server(api)
    mounts = server["volumeMounts"]
    volumes = [volume for volume in pod["volumes"] if any(mount["name"] == volume["name"] for mount in mounts)]
    if all(mount["mountPath"] != "/tmp" for mount in mounts):
        tmp = writable("tmp", "/tmp")
        volumes, mounts = [*volumes, tmp.volume], [*mounts, tmp.mount]
    url = f"http://{name}.{namespace}.svc:{API_PORT}" if reaches_api else ""
    main: Json = {
        **{key: server[key] for key in ("image", "imagePullPolicy", "securityContext", "envFrom") if key in server},
        "name": COMPONENT,
        "command": [*python_command("check"), url, *parts],
        "env": [_optional(variable) for variable in server["env"]],
        "volumeMounts": mounts,
        "resources": _resources(dig(server, "resources", "limits") or {}),
    }
    spec = {key: pod[key] for key in _OF_THE_POD if key in pod} | present(
        containers=[main],
        volumes=volumes,
        affinity=present(nodeAffinity=dig(pod, "affinity", "nodeAffinity")),
        restartPolicy="Never",
        terminationGracePeriodSeconds=1,
    )
    metadata = pod_template(api)["metadata"]
    labels = metadata["labels"] | {_COMPONENT_LABEL: COMPONENT}
    notes = {key: value for key, value in metadata.get("annotations", {}).items() if not key.startswith(PREFIX)}
    codes = {"containerName": COMPONENT, "operator": "In", "values": [_FIRST_CODE + at for at in range(len(parts))]}
    rules = [
        {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
        {"action": "FailJob", "onExitCodes": codes},
    ]
    limits = {"activeDeadlineSeconds": DEADLINE_SECONDS, "backoffLimit": 0, "podFailurePolicy": {"rules": rules}}
    template = {"metadata": present(labels=labels, annotations=notes), "spec": spec}
    return {"metadata": {"labels": labels}, "spec": limits | {"template": template}}


def single_run(template: Json, metadata: Json, kept_seconds: int) -> Json:
    run = {"apiVersion": JOB.api_version, "kind": JOB.name, "metadata": metadata}
    return merged(template, run | {"spec": {"ttlSecondsAfterFinished": kept_seconds}})


def _optional(variable: Json) -> Json:
    """So that a missing Secret fails the part that needs it, and not the pod's start."""
    from_secret = dig(variable, "valueFrom", "secretKeyRef")
    return merged(variable, {"valueFrom": {"secretKeyRef": {"optional": True}}}) if from_secret else variable


def _resources(api_limits: Json) -> Json:
    """`neutron-status` loads OVN's databases, as the API does."""
    limits = {name: api_limits[name] for name in ("cpu", "memory") if name in api_limits}
    if "memory" in limits:
        limits["memory"] = max(limits["memory"], _LEAST_MEMORY_LIMIT, key=quantity.parse)
    return present(requests={"cpu": "10m", "memory": "256Mi"}, limits=limits)


def failed_part(job: Json) -> str:
    """Kubernetes quotes the exit code in the Job's condition. Empty if the check did not get as far as a verdict."""
    quoted = re.search(r"exit code (\d+) ", text_at(condition(job, "Failed"), "message"))
    return dict(enumerate(PARTS, _FIRST_CODE)).get(int(quoted[1]), "") if quoted else ""


def report_in(pods: Sequence[Json]) -> list[str]:
    """What the Job's last pod found: a line for each part, and then the fixes."""
    last = max(pods, key=lambda pod: text_at(pod, "metadata", "creationTimestamp"), default=None)
    states = (each for each in entries(last, "status", "containerStatuses") if each.get("name") == COMPONENT)
    return text_at(next(states, None), "state", "terminated", "message").splitlines()


def faults_in(report: Sequence[str]) -> dict[str, str]:
    rows = (line.split(None, 2) for line in report)
    return {row[0]: row[2] for row in rows if len(row) == 3 and row[1] == "failed"}
