"""The defaulting and validating webhooks: `crds.admission` behind the AdmissionReview protocol."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

import orjson
from aiohttp import web

from crds import admission, limits
from crds.faults import Fault, Node, Review
from crds.rules.labels import subdomain_problem
from kube.client import Client
from kube.errors import KubeError
from kube.kinds import AGENT, GROUP, NEUTRON, PRIORITY_CLASS, ROLLOUT_KINDS, Json, Kind

KINDS = (NEUTRON, AGENT, *ROLLOUT_KINDS)
_PHASES = {"mutate": "Mutating", "validate": "Validating"}
# Half the time that the API server gives a webhook, so that the answer can still name the cause.
_LOOKUP_SECONDS = 5
_SMALL_REQUEST_BYTES = 32 * 1024
_CAUSES = {
    "Invalid value": "FieldValueInvalid",
    "Required value": "FieldValueRequired",
    "Forbidden": "FieldValueForbidden",
    "Unsupported value": "FieldValueNotSupported",
    "Not found": "FieldValueNotFound",
    "Duplicate value": "FieldValueDuplicate",
    "Internal error": "InternalError",
}

Judge = Callable[[Kind, Json], Awaitable[Json]]


def path(verb: str, kind: Kind) -> str:
    return f"/{verb}-{kind.api_version.replace('.', '-').replace('/', '-')}-{kind.name.lower()}"


def application(client: Client) -> web.Application:
    """The client reads PriorityClasses, and nothing else."""
    app = web.Application(client_max_size=limits.REQUEST_BYTES)
    for kind in KINDS:
        app.router.add_post(path("mutate", kind), partial(_answer, _mutate, kind))
        app.router.add_post(path("validate", kind), partial(_answer, partial(_validate, client), kind))
    return app


def configurations(url: str, ca_bundle: str, name: str = "neutron-operator") -> list[Json]:
    """The two registrations for a server at `https://host:port`, whose authority's PEM is `ca_bundle`."""

    def webhook(verb: str, kind: Kind) -> Json:
        rule = {"apiGroups": [GROUP], "apiVersions": ["v1alpha1"], "operations": ["CREATE", "UPDATE"]}
        return {
            "name": f"{verb[0]}{kind.name.lower()}.kb.io",
            "admissionReviewVersions": ["v1"],
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "clientConfig": {"url": url + path(verb, kind), "caBundle": base64.b64encode(ca_bundle.encode()).decode()},
            "rules": [{**rule, "resources": [kind.plural]}],
        }

    return [
        {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": f"{phase}WebhookConfiguration",
            "metadata": {"name": f"{name}-{phase.lower()}"},
            "webhooks": [webhook(verb, kind) for kind in KINDS],
        }
        for verb, phase in _PHASES.items()
    ]


async def _answer(judge: Judge, kind: Kind, call: web.Request) -> web.Response:
    try:
        request = Node(orjson.loads(await call.read()))["request"]
    except orjson.JSONDecodeError:
        raise web.HTTPBadRequest(text="the body is not JSON, or is nested too deeply") from None
    if not request["uid"].text or request["object"]["kind"].text != kind.name:
        raise web.HTTPBadRequest(text=f"the body must be an AdmissionReview with a request.uid and a {kind.name}")
    response = {"uid": request["uid"].text, **await judge(kind, request.mapping)}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
    return web.Response(body=orjson.dumps(review), content_type="application/json")


async def _mutate(kind: Kind, request: Json) -> Json:
    obj = request["object"]
    if limits.excess(obj.get("spec")):
        # Passed on without defaults, it would be refused by the schema for a field that it rightly leaves out.
        released = admission.is_being_released(obj, Node(request)["oldObject"].mapping)
        return {"allowed": True} if released else _verdict(kind, obj, admission.review(obj))
    metadata = {"namespace": Node(obj)["metadata"]["namespace"].text or request.get("namespace")}
    defaulted = admission.default({"kind": kind.name, "metadata": metadata, "spec": obj.get("spec")})
    patch = list(_additions("/spec", obj.get("spec"), defaulted.get("spec")))
    if not patch:
        return {"allowed": True}
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(orjson.dumps(patch)).decode()}


def _additions(pointer: str, before: Any, after: Any) -> Iterator[Json]:
    """A JSON patch. Defaulting only fills fields in, and `add` also overwrites."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in after.items():
            yield from _additions(f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}", before.get(key), value)
    elif isinstance(before, list) and isinstance(after, list):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from _additions(f"{pointer}/{index}", old, new)
    elif before != after:
        yield {"op": "add", "path": pointer, "value": after}


async def _validate(client: Client, kind: Kind, request: Json) -> Json:
    obj, old = request["object"], Node(request)["oldObject"].mapping or None
    if admission.is_being_released(obj, old):
        return _verdict(kind, obj, admission.review_metadata(obj))
    names = admission.priority_classes(obj)
    found = dict(zip(names, await asyncio.gather(*(_look_up(client, name) for name in names)), strict=True))

    def exists(name: str) -> bool:
        if isinstance(answer := found[name], LookupError):
            raise answer
        return answer

    # A large one is reviewed on a thread, since the loop also runs the watches and renews the Lease.
    review = partial(admission.review, obj, old, priority_class=exists)
    small = len(orjson.dumps(request)) < _SMALL_REQUEST_BYTES
    return _verdict(kind, obj, review() if small else await asyncio.to_thread(review))


def _verdict(kind: Kind, obj: Json, review: Review) -> Json:
    response: Json = {"allowed": not review.faults, "warnings": review.warnings}
    if review.faults:
        response["status"] = _invalid(kind, Node(obj)["metadata"]["name"].text, review.faults)
    return response


async def _look_up(client: Client, name: str) -> bool | LookupError:
    if subdomain_problem(name):
        return False
    try:
        async with asyncio.timeout(_LOOKUP_SECONDS):
            return await client.get(PRIORITY_CLASS, None, name) is not None
    except KubeError as error:
        return LookupError(str(error))
    except TimeoutError:
        return LookupError("the API server did not answer in time")


def _invalid(kind: Kind, name: str, faults: list[Fault]) -> Json:
    listed = str(faults[0]) if len(faults) == 1 else f"[{', '.join(map(str, faults))}]"
    causes = [{"reason": _CAUSES[type], "message": f"{type}: {detail}", "field": at} for at, type, detail in faults]
    return {
        "status": "Failure",
        "code": 422,
        "reason": "Invalid",
        "message": f'{kind.name}.{GROUP} "{name}" is invalid: {listed}',
        "details": {"name": name, "group": GROUP, "kind": kind.name, "causes": causes},
    }
