"""Telling one cluster from another by UIDs, with no more rights than a target's namespace gives.

A name, an address and a CA can all be shared or move. No single UID lasts either, as a namespace or an account may be
made anew, so a cluster is the same while it has any of those that were recorded.
"""

import contextlib
from typing import NamedTuple

from kube.client import Client
from kube.errors import ApiError
from kube.kinds import CONFIG_MAP, IDENTITY_ANNOTATION, SECRET, Json
from kube.objects import annotation, text_at


class ClusterIdentity(NamedTuple):
    record: str
    """The UIDs that are likely to last longest, as the annotation holds them."""
    uids: frozenset[str]

    def objection(self, resource: Json) -> str:
        """Why this is not the cluster that has the resource's children. Empty if it is, or if none is recorded."""
        recorded = annotation(resource, IDENTITY_ANNOTATION)
        if not recorded or self.uids.intersection(recorded.split(",")):
            return ""
        return (
            f"{text_at(resource, 'spec', 'targetClusterRef', 'name')} now leads to another cluster than the one with"
            " this resource's children, which may still be running there. Point it back; or, once they are gone, remove"
            f" the annotation {IDENTITY_ANNOTATION} to install here"
        )


async def identify(client: Client, namespace: str) -> ClusterIdentity:
    """By the ServiceAccount that we log in as, and by the namespace's ConfigMaps and Secrets."""
    lasting, uids = [await _account(client)], set()
    for kind in (CONFIG_MAP, SECRET):
        found = [obj["metadata"] for obj in await client.list(kind, namespace, metadata=True)]
        uids |= {each["uid"] for each in found}
        lasting += [min(found, key=lambda each: (each["creationTimestamp"], each["name"]))["uid"]] if found else []
    lasting = list(filter(None, lasting))
    return ClusterIdentity(",".join(lasting), frozenset((*lasting, *uids)))


async def _account(client: Client) -> str:
    """Other users' UIDs come from outside the cluster."""
    with contextlib.suppress(ApiError):
        review = await client.create(
            {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview", "metadata": {}}
        )
        if text_at(review, "status", "userInfo", "username").startswith("system:serviceaccount:"):
            return text_at(review, "status", "userInfo", "uid")
    return ""
