"""The CRDs that a sandbox installs: the project's, and small ones for its neighbours' kinds."""

import yaml

from crds.definitions import MANIFESTS, crd
from kube import kinds
from kube.kinds import Json, Kind
from kube.objects import merged

NEIGHBOUR_KINDS = (*kinds.MANAGEMENT_INPUT_KINDS, *kinds.INPUT_KINDS, *kinds.SQL_KINDS, kinds.HTTP_ROUTE, kinds.VPA)


def _object(**properties: Json) -> Json:
    schema: Json = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return {**schema, "properties": properties} if properties else schema


def _list(**properties: Json) -> Json:
    return {"type": "array", "items": _object(**properties)}


def _default(value: str | int | bool) -> Json:
    return {"type": {str: "string", int: "integer", bool: "boolean"}[type(value)], "default": value}


def _sql_spec(immutable: Json, **mutable: Json) -> Json:
    """mariadb-operator's webhook refuses a change of the `immutable` fields, and of `mariaDbRef`, in these words."""
    immutable = {"mariaDbRef": _object(name=_TEXT, namespace=_TEXT, waitForIt=_default(True)), **immutable}
    rules = [
        {
            "rule": f"has(self.{name}) ? has(oldSelf.{name}) && self.{name} == oldSelf.{name} : !has(oldSelf.{name})",
            "message": f"'spec.{name}' field is inmutable",
        }
        for name in immutable
    ]
    policy = {"type": "string", "enum": ["Skip", "Delete"]}
    return _object(**immutable, **mutable, cleanupPolicy=policy) | {"x-kubernetes-validations": rules}


# Any field is accepted. The published CRDs' defaults are kept, since they make what is read differ from what was sent.
_TEXT = {"type": "string", "maxLength": 255}
_SPECS = {
    kinds.DATABASE: _sql_spec(
        {"name": _TEXT, "characterSet": _default("utf8"), "collate": _default("utf8_general_ci")}
    ),
    kinds.USER: _sql_spec({"name": _TEXT, "host": _TEXT}, maxUserConnections=_default(10)),
    kinds.GRANT: _sql_spec(
        {
            "database": _default("*"),
            "table": _default("*"),
            "username": _TEXT,
            "host": _TEXT,
            "privileges": {"type": "array", "items": _TEXT, "maxItems": 64},
            "grantOption": _default(False),
        }
    ),
    kinds.HTTP_ROUTE: _object(
        parentRefs=_list(group=_default(kinds.HTTP_ROUTE.group), kind=_default("Gateway")),
        rules=_list(backendRefs=_list(group=_default(""), kind=_default("Service"), weight=_default(1))),
    ),
}


def project_crds() -> list[Json]:
    files = sorted(MANIFESTS.glob("*.yaml"))
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    documents = (document for file in files for document in yaml.load_all(file.read_text(), loader))
    return [document for document in documents if document and document["kind"] == kinds.CRD.name]


def neighbour_crd(kind: Kind) -> Json:
    schema = {"type": "object", "properties": {"spec": _SPECS.get(kind, _object()), "status": _object()}}
    # The API server demands this of every group under k8s.io.
    approval = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    return merged(crd(kind, schema), {"metadata": {"annotations": approval}})
