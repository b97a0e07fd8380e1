"""Checks of target clusters, with the credentials that the operator has for them."""

import asyncio

from kube import kinds, rbac
from kube.client import Client
from kube.errors import ApiError, KubeError
from kube.identity import identify
from kube.kinds import IDENTITY_ANNOTATION, Json
from kube.objects import annotation
from neutron_base.errors import UserError
from neutronctl.common.formatting import title
from neutronctl.doctor.findings import Diagnoses, Diagnosis
from reconcile_loop.runtime.registration import SELECTOR, parse

_WIDEN = "on the target, `helm upgrade` the access chart with it in {}; then `neutronctl cluster add` again"


async def registrations(client: Client, namespace: str, resources: list[Json]) -> Diagnoses:
    listed = await client.list(kinds.SECRET, namespace, labels=SELECTOR) if namespace else []
    secrets = {secret["metadata"]["name"]: secret for secret in listed}
    placed: dict[str, list[Json]] = {}
    for resource in resources:
        if reference := resource["spec"].get("targetClusterRef"):
            placed.setdefault(reference["name"], []).append(resource)

    for findings in await asyncio.gather(*(examine(secret, placed.get(name, [])) for name, secret in secrets.items())):
        for finding in findings:
            yield finding
    for name in sorted(placed.keys() - secrets.keys()):
        text = f"not registered, but named by {', '.join(map(title, placed[name]))}"
        fix = _add(name) if namespace else "target clusters are turned off: set controller.clustersNamespace"
        yield Diagnosis("fail", f"cluster {name}", text, fix)


async def examine(secret: Json, placed: list[Json]) -> list[Diagnosis]:
    """Whether a registration lets the operator work, in general and for the resources `placed` on its cluster."""
    name = secret["metadata"]["name"]
    subject = f"cluster {name}"
    try:
        registration = parse(secret)
    except UserError as error:
        return [Diagnosis("fail", subject, f"its registration is refused: {error}", _add(name))]
    server = registration.credentials.server
    try:
        async with Client(registration.credentials, agent="neutronctl", timeout=10) as target:
            faults = await _faults(target, sorted(registration.namespaces or ()), placed)
    except KubeError as error:
        if isinstance(error, ApiError) and error.status in (401, 403):
            return [Diagnosis("fail", subject, f"{server} refuses the registered credentials", _add(name))]
        fix = "check the URL, its certificate and the network; this was tried from here, not from the operator's pod"
        return [Diagnosis("fail", subject, str(error), fix)]
    findings = [Diagnosis("fail", subject, text, fix) for text, fix in faults]
    return findings or [Diagnosis("ok", subject, f"{server} answers, and grants every right that is needed")]


async def _faults(target: Client, namespaces: list[str], placed: list[Json]) -> list[tuple[str, str]]:
    faults = []
    for namespace, grants in (
        ("", rbac.TARGET_CLUSTER),
        *((each, rbac.TARGET_NAMESPACE) for each in namespaces or [""]),
    ):
        if refused := await rbac.denied(target, grants, namespace):
            where = f"in the namespace {namespace}" if namespace else "across the cluster"
            fix = "on the target, restore the access chart's roles with `helm upgrade`"
            faults.append((f"{where}, the operator may not {rbac.describe(refused)}", fix))
    for resource in placed:
        namespace = resource["metadata"]["namespace"]
        if namespaces and namespace not in namespaces:
            faults.append((f"{title(resource)} is in a namespace that is not registered", _WIDEN.format("namespaces")))
        elif resource["kind"] == kinds.AGENT.name and await rbac.denied(target, rbac.TARGET_PRIVILEGED, namespace):
            text = f"{title(resource)} is in a namespace where the operator may not manage DaemonSets"
            faults.append((text, _WIDEN.format("privilegedNamespaces")))
        elif annotation(resource, IDENTITY_ANNOTATION) and not faults:
            objection = (await identify(target, namespace)).objection(resource)
            faults += [(f"{title(resource)} is stopped", objection)] if objection else []
    return faults


def _add(name: str) -> str:
    return f"neutronctl cluster add {name} --context CONTEXT"
