"""Checks of the resources themselves, for risks that no condition shows."""

from collections import Counter

from components.neutron.ovn import allowing, refused_by
from kube import kinds
from kube.client import Client
from kube.kinds import Json
from kube.objects import dig
from neutronctl.common.formatting import title
from neutronctl.doctor import flux
from neutronctl.doctor.findings import Diagnoses, Diagnosis
from neutronctl.doctor.installation import flag, runs_controllers


async def listed(client: Client, namespace: str | None, labels: str = "") -> list[Json]:
    rollouts = [kind for kind in kinds.ROLLOUT_KINDS if kind.namespaced or not namespace]
    served = [kind for kind in (*kinds.CHILD_KINDS, *rollouts) if await client.serves(kind)]
    return [resource for kind in served for resource in await client.list(kind, namespace, labels=labels)]


async def centrals(client: Client, resources: list[Json]) -> Diagnoses:
    """Those that Neutrons of other namespaces use."""
    for resource in resources:
        namespace, ref = resource["metadata"].get("namespace"), dig(resource, "spec", "ovn", "centralRef") or {}
        if ref.get("namespace", "") in ("", namespace):
            continue
        central = await client.get(kinds.OVN_CENTRAL, ref["namespace"], ref["name"])
        if central and (refusal := refused_by(central, namespace)):
            text = f"{title(resource)} gets no new OVN certificate: {refusal}"
            yield Diagnosis("warn", "OVN", text, allowing(central, namespace))
        for finding in flux.reverted(central or {}):
            yield finding


async def undone_by_flux(resources: list[Json]) -> Diagnoses:
    for resource in resources:
        for finding in flux.reverted(resource):
            yield finding


async def deleted_by_flux(client: Client, resources: list[Json]) -> Diagnoses:
    """Rollouts are left out, since replacing one stops no pod."""
    applied = [(obj, flux.kustomization_of(obj)) for obj in resources if kinds.kind_of(obj) in kinds.CHILD_KINDS]
    read = {key: await client.get(flux.KUSTOMIZATION, *key) for key in {key for _, key in applied}}
    for resource, key in applied:
        for finding in flux.forced(resource, kustomization) if (kustomization := read[key]) else ():
            yield finding


async def shards(client: Client, namespace: str | None, deployments: list[Json], resources: list[Json]) -> Diagnoses:
    """Operators with one selector in one namespace share a Lease, and so count as one."""
    selectors = {
        (deployment["metadata"]["namespace"], flag(deployment, "shard-selector") or "", flag(deployment, "namespace"))
        for deployment in deployments
        if runs_controllers(deployment)
    }
    if len(selectors) < 2 and not any(selector for _, selector, _ in selectors):
        return
    served: Counter[str] = Counter()
    for _, selector, watched in selectors:
        served.update(map(title, await listed(client, watched or namespace, selector)))
    faulty = [name for name in map(title, resources) if served[name] != 1]
    for name in faulty:
        text = f"{name} is served by {served[name]} shards" if served[name] else f"no shard serves {name}"
        yield Diagnosis("fail", "shards", text, "label it so that exactly one selector matches")
    if not faulty:
        yield Diagnosis("ok", "shards", "each resource is served by exactly one")
