"""Which of our ConfigMaps and Secrets a pod may still need. A container that restarts reads them again."""

from collections.abc import Iterator

from components.plan.child import mounted, pod_spec
from components.plan.children import Children
from components.workloads.status import rolled_out
from crds.annotations import PREVIOUS_CONFIG
from kube.kinds import CONFIG_MAP, CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, SECRET, Json
from kube.objects import annotation, dig, is_true


def _pod_owners(children: Children) -> Iterator[Json]:
    """Also the CronJob's runs, which belong to it and not to us."""
    for kind in (DEPLOYMENT, DAEMON_SET, CRON_JOB):
        if kind in children.kinds:
            yield from children.owned(kind)
    if JOB in children.kinds:
        yield from (job for job in children.related(JOB) if not (is_true(job, "Complete") or is_true(job, "Failed")))


def _rolling(live: Json) -> bool:
    return live["kind"] in (DEPLOYMENT.name, DAEMON_SET.name) and not rolled_out(live)


def is_rolling(children: Children) -> bool:
    """Whether pods of any earlier template may still be there."""
    return any(map(_rolling, _pod_owners(children)))


def config_maps_in_use(children: Children) -> set[str]:
    """Those that a live template names, and those of a workload's last complete rollout until the next completes."""
    names = set()
    for live in _pod_owners(children):
        names |= {child.name for child in mounted(live) if child.kind == CONFIG_MAP}
        if _rolling(live):
            names.add(annotation(live, PREVIOUS_CONFIG))
    return names


def secret_in_use(children: Children, name: str, key: str = "") -> bool:
    """Whether a live template names it, or that key of it, or pods of an earlier template are still there."""
    return any(_names(live, name, key) or _rolling(live) for live in _pod_owners(children))


def _names(live: Json, name: str, key: str) -> bool:
    if not key:
        return (SECRET, name) in mounted(live)
    variables = (entry for container in pod_spec(live)["containers"] for entry in container.get("env") or ())
    volumes = (each for each in pod_spec(live).get("volumes") or () if dig(each, "secret", "secretName") == name)
    return any(dig(entry, "valueFrom", "secretKeyRef") == {"name": name, "key": key} for entry in variables) or any(
        item["key"] == key for volume in volumes for item in dig(volume, "secret", "items") or ()
    )
