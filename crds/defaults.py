"""What the defaulting webhook and the schema write into a stored object.

Anything of the wrong type is left as it is, for validation to name. An empty list or map is never taken for absent.
"""

from functools import cache
from typing import Any

from crds.agent import NovaMetadata
from crds.blocks.backends import Account
from crds.blocks.references import LocalRef, SecretStoreRef
from crds.blocks.workloads import Deployment, Logging, Uwsgi
from crds.model import Model
from crds.neutron import OvnDbSync
from crds.rollout import RolloutSpec, Wave
from kube.kinds import AGENT, NEUTRON, ROLLOUT_KINDS, Json

# Deeper than any schema goes. What lies below is shared with the original, and never written.
_COPY_DEPTH = 64


def default(obj: Json) -> Json:
    """A defaulted copy. Never raises."""
    result: Json = without_nulls(obj)
    spec = _block(result, "spec")
    kind = result.get("kind") if isinstance(result, dict) else None
    if kind == NEUTRON.name:
        _neutron(spec, _block(result, "metadata").get("namespace"))
    elif kind == AGENT.name:
        _agent(spec)
    elif any(kind == each.name for each in ROLLOUT_KINDS):
        _rollout(spec, _block(obj, "spec", "patches"))
    return result


def without_nulls(value: Any) -> Any:
    """A copy. The API server drops a null field, as if it had not been written."""
    return _copy(value, _COPY_DEPTH, keep_nulls=False)


def _copy(value: Any, depth: int, keep_nulls: bool) -> Any:
    if depth and isinstance(value, dict):
        return {
            key: item if isinstance(item, str) else _copy(item, depth - 1, keep_nulls)
            for key, item in value.items()
            if keep_nulls or item is not None
        }
    if depth and isinstance(value, list):
        return [_copy(item, depth - 1, keep_nulls) for item in value]
    return value


def _block(value: Any, *path: str) -> Json:
    """The map at the path, or a throwaway one when there is none."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _created(parent: Json, name: str) -> Json:
    return _block(parent.setdefault(name, {}))


def _fill(block: Json, name: str, value: Any) -> None:
    """The webhook's way: an empty string or a zero counts as unset."""
    if name not in block or (type(block[name]) in (str, int) and type(block[name]) is type(value) and not block[name]):
        block[name] = value


@cache
def _defaults(model: type[Model], fields: tuple[str, ...]) -> Json:
    """Those of the model's fields, by their JSON names."""
    return {str(field.alias): field.default for field in map(model.model_fields.__getitem__, fields)}


def _fill_from(block: Json, model: type[Model], *fields: str) -> None:
    for name, value in _defaults(model, fields).items():
        _fill(block, name, value)


def _schema_defaults(block: Json, model: type[Model], *fields: str) -> None:
    """The API server's way: only an absent field is filled."""
    for name, value in _defaults(model, fields).items():
        block.setdefault(name, value)


def _items(value: Any) -> list[Json]:
    return [_block(item) for item in value] if isinstance(value, list) else []


def _both(spec: Json) -> None:
    _fill_from(_created(spec, "logging"), Logging, "format", "level", "debug")
    references = [_block(spec, name, "clusterRef") for name in ("database", "cache", "messaging")]
    for reference in references + _items(spec.get("imagePullSecrets")):
        _schema_defaults(reference, LocalRef, "name")


def _neutron(spec: Json, namespace: Any) -> None:
    _both(spec)
    for parent in (spec, _created(spec, "workers"), _block(spec, "rpc")):
        _fill_from(_created(parent, "deployment"), Deployment, "replicas")
    _fill(_block(spec, "cache"), "backend", "dogpile.cache.pymemcache")
    _fill(_block(spec, "messaging", "secretRef"), "key", "transport_url")
    _fill(_block(spec, "messaging", "tls", "caBundleSecretRef"), "key", "ca.crt")
    if namespace and isinstance(namespace, str):
        _fill(_block(spec, "ovn", "centralRef"), "namespace", namespace)
    _fill(_block(spec, "nova", "serviceUser"), "username", "neutron-nova")
    for account in (_block(spec, "serviceUser"), _block(spec, "nova", "serviceUser")):
        _fill_from(account, Account, "username", "project_name", "user_domain_name", "project_domain_name")
        _fill(_block(account, "secretRef"), "key", "password")
    _fill_from(_block(spec, "apiServer", "uwsgi"), Uwsgi, "processes", "threads", "http_keep_alive")
    _schema_defaults(_block(spec, "ovnDBSync"), OvnDbSync, "sync_mode")
    _schema_defaults(_block(spec, "secretStoreRef"), SecretStoreRef, "kind")


def _agent(spec: Json) -> None:
    _both(spec)
    nova = _block(spec, "novaMetadata")
    _fill_from(nova, NovaMetadata, "port", "protocol")
    _fill(_block(nova, "sharedSecretRef"), "key", "shared_secret")
    _fill(_block(nova, "caBundleSecretRef"), "key", "ca.crt")


def _rollout(spec: Json, patches: Json) -> None:
    # In a merge patch a null removes a field, so it stays.
    for kind in _block(spec, "patches"):
        spec["patches"][kind] = _copy(patches[kind], _COPY_DEPTH, keep_nulls=True)
    _schema_defaults(spec, RolloutSpec, "timeout", "on_failure")
    for wave in _items(spec.get("waves")):
        _schema_defaults(wave, Wave, "max_parallel")
