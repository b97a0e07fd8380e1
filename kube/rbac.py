"""What the operator must be allowed to do, derived from the kind tables.

The charts grant these rules and `neutronctl doctor` asks a cluster about them.
"""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from kube import kinds
from kube.client import Client
from kube.kinds import Json, Kind

READ = ("get", "list", "watch")
ALL = (*READ, "create", "update", "patch", "delete")


class Grant(NamedTuple):
    group: str
    resource: str  # a plural, or `plural/subresource`
    verbs: tuple[str, ...]


def _on(some: Iterable[Kind], verbs: tuple[str, ...], subresource: str = "") -> list[Grant]:
    suffix = f"/{subresource}" if subresource else ""
    return [Grant(kind.group, kind.plural + suffix, verbs) for kind in dict.fromkeys(some)]


_OURS = (*kinds.CHILD_KINDS, *kinds.ROLLOUT_KINDS)
_CHILDREN = [kind for children in kinds.CHILD_KINDS.values() for kind in children]
_ROUTE_STATUS = _on([kinds.HTTP_ROUTE], ("get",), "status")

# On the management cluster, in every namespace.
OPERATOR = (
    *_on(_OURS, ALL),
    *_on(_OURS, ("get", "update", "patch"), "status"),
    *_on(_OURS, ("update",), "finalizers"),
    *_on(_CHILDREN, ALL),
    *_ROUTE_STATUS,
    *_on((*kinds.INPUT_KINDS, *kinds.MANAGEMENT_INPUT_KINDS, kinds.PRIORITY_CLASS, kinds.NAMESPACE), READ),
    *_on([kinds.EVENT], ("create", "patch")),
    *_on([kinds.LEASE], ALL),
)
# All that a process with `--enable-controllers=false` needs.
WEBHOOK = tuple(_on([kinds.PRIORITY_CLASS], ("get",)))

# On a target cluster: in each namespace, also in those that hold an agent, and outside any namespace.
TARGET_NAMESPACE = (
    *_on((kind for kind in _CHILDREN if kind != kinds.DAEMON_SET), ALL),
    *_ROUTE_STATUS,
    *_on([kinds.SERVICE], ("get",), "proxy"),
    *_on((kind for kind in kinds.INPUT_KINDS if kind.namespaced), READ),
)
TARGET_PRIVILEGED = tuple(_on([kinds.DAEMON_SET], ALL))
TARGET_CLUSTER = tuple(_on((kind for kind in kinds.INPUT_KINDS if not kind.namespaced), READ))

# The charts also grant this wherever children are, for a standalone stack with the same login. After each write its
# provider looks for warnings about the child. It does without, but each try is then a 403 in the audit log.
# Conditions quote from events why the pods of a Job or DaemonSet are refused.
PROVIDER = tuple(_on([kinds.EVENT], ("list", "watch")))
# And this. Without it, conditions do not quote pods, and a migration waits for other Jobs but not for their pods.
# Nor is a missing backup claim named before its Job waits for it.
PODS = tuple(_on([kinds.POD, kinds.CLAIM], ("list",)))


def rules(grants: Iterable[Grant]) -> list[Json]:
    """The `rules` of a Role or ClusterRole."""
    resources: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for grant in grants:
        resources.setdefault((grant.group, grant.verbs), []).append(grant.resource)
    return [
        {"apiGroups": [group], "resources": sorted(names), "verbs": list(verbs)}
        for (group, verbs), names in sorted(resources.items())
    ]


async def denied(
    client: Client, grants: Iterable[Grant], namespace: str = "", *, account: tuple[str, str] | None = None
) -> list[Grant]:
    """What the cluster refuses of `grants`, to the ServiceAccount `(namespace, name)` or else to the client itself."""
    review, subject = "SelfSubjectAccessReview", dict[str, object]()
    if account:
        groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{account[0]}"]
        review, subject = (
            "SubjectAccessReview",
            {"user": ":".join(("system:serviceaccount", *account)), "groups": groups},
        )

    async def allowed(grant: Grant, verb: str) -> bool:
        resource, _, subresource = grant.resource.partition("/")
        attributes = {"group": grant.group, "resource": resource, "subresource": subresource, "verb": verb}
        spec = {"resourceAttributes": {**attributes, "namespace": namespace}, **subject}
        answer = await client.create(
            {"apiVersion": "authorization.k8s.io/v1", "kind": review, "metadata": {}, "spec": spec}
        )
        return bool(answer["status"]["allowed"])

    refused = []
    for grant in grants:
        answers = await asyncio.gather(*(allowed(grant, verb) for verb in grant.verbs))
        if verbs := tuple(verb for verb, answer in zip(grant.verbs, answers, strict=True) if not answer):
            refused.append(grant._replace(verbs=verbs))
    return refused


def describe(grants: list[Grant], most: int = 4) -> str:
    """Such as `create, delete jobs.batch; get services/proxy`."""
    named = [f"{', '.join(grant.verbs)} {grant.resource}{'.' if grant.group else ''}{grant.group}" for grant in grants]
    return "; ".join(named[:most]) + (f"; and {len(named) - most} more" if len(named) > most else "")
