"""The answers that the proxy gives itself. They are the same for every cluster."""

from collections.abc import Iterable

import orjson

from kube.kinds import CHILD_KINDS, Kind
from kube.rbac import ALL

KINDS = tuple(dict.fromkeys(kind for kinds in CHILD_KINDS.values() for kind in kinds))

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


def _groups(kinds: Iterable[Kind]) -> bytes:
    resources: dict[str, dict[str, list[object]]] = {}
    for kind in kinds:
        version = kind.api_version.rpartition("/")[2]
        resources.setdefault(kind.group, {}).setdefault(version, []).append(
            {
                "resource": kind.plural,
                "singularResource": kind.name.lower(),
                "responseKind": {"group": kind.group, "version": version, "kind": kind.name},
                "scope": "Namespaced",
                "verbs": ALL,
            }
        )
    groups = [
        {"metadata": {"name": group}, "versions": [{"version": name, "resources": of} for name, of in versions.items()]}
        for group, versions in resources.items()
    ]
    return orjson.dumps({"apiVersion": "apidiscovery.k8s.io/v2", "kind": "APIGroupDiscoveryList", "items": groups})


# By path: the content type and the body. The planner declares no child of a kind that its cluster does not serve.
ANSWERS = {
    "/api": (_AGGREGATED, _groups(kind for kind in KINDS if not kind.group)),
    "/apis": (_AGGREGATED, _groups(kind for kind in KINDS if kind.group)),
    # An empty document. With server-side apply, it is the API server that validates and merges.
    "/openapi/v2": ("application/com.github.proto-openapi.spec.v2.v1.0+protobuf", b""),
}
