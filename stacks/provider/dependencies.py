"""In a preview, the Secrets and ConfigMaps that the same program would write first."""

import base64
from collections.abc import Iterable, Iterator

import pulumi

from components import urns
from components.forecast import Overlay
from components.inputs.references import IDENTITY
from components.neutron.api.paste import SMALLEST_PASTE_FILE
from components.plan.ownership import Owner
from components.plan.view import View
from crds import admission
from kube.kinds import CONFIG_MAP, SECRET, Json
from kube.objects import dig, text_at
from stacks.internals.plugin import state_of

_KINDS = {urns.token_of(kind): kind for kind in (SECRET, CONFIG_MAP)}
# Stands for a value that is not known yet. It passes for a password and for a transport URL.
_PLACEHOLDER = "rabbit://unknown:unknown@unknown.invalid:5672/"
_FIXED_KEYS = ("username", "password", "id", "secret", *IDENTITY)


async def laid_over(view: View, resource: Json, sources: Iterable[pulumi.Resource]) -> View:
    """One unknown value makes all of a Secret's data unknown. It is then taken to have new values under every key."""
    overlay, owner = Overlay(view), Owner.of(resource)
    paste_key = text_at(resource, "spec", "apiServer", "pasteFile").rpartition("/")[2]
    for urn in sorted({str(await source.urn.future()) for source in sources}):
        if not (kind := _KINDS.get(urn.split("::")[2].rpartition("$")[2])):
            continue
        state = await state_of(urn)
        name, namespace = (text_at(state.values, "metadata", field) for field in ("name", "namespace"))
        if not name or namespace != owner.key.namespace:
            continue
        data, texts = dict(state.values.get("data") or {}), dict(state.values.get("stringData") or {})
        if {"data", "stringData"} & {*state.unknown}:
            present = dig(view.get(owner.cluster, kind, namespace, name), "data") or ()
            keys = {*present, *_FIXED_KEYS, *_named_keys(admission.default(resource)["spec"]), paste_key} - {
                "",
                *data,
                *texts,
            }
            data |= dict.fromkeys(sorted(keys))
        data |= {key: text and _encoded(text) for key, text in texts.items()}
        if None in data.values():
            pulumi.log.warn(f"not known before the update: {kind.name} {namespace}/{name}; its values are taken as new")
        for key in [key for key, value in data.items() if value is None]:
            text = SMALLEST_PASTE_FILE if key == paste_key else _PLACEHOLDER
            data[key] = _encoded(text) if kind == SECRET else text
        metadata = {"name": name, "namespace": namespace}
        obj = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "data": data}
        overlay.put(owner.cluster, obj)
    return overlay


def _named_keys(node: object) -> Iterator[str]:
    """The keys that a spec's references name. A toleration or a selector has a `key` too, but no `name`."""
    if isinstance(node, dict):
        if text_at(node, "name"):
            yield from (text_at(node, field) for field in ("key", "idKey", "secretKey"))
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _named_keys(child)


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
