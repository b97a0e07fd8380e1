"""The checks, in the order in which an installation is built."""

from collections.abc import Callable

from kube import kinds
from kube.client import Client
from kube.kinds import Json
from neutron_base.errors import UserError
from neutronctl.common.options import CLUSTERS_NAMESPACE
from neutronctl.doctor import installation, resources, serving, targets
from neutronctl.doctor.findings import Diagnoses, Diagnosis, collect
from neutronctl.status.reading import Query
from stacks.toolchain import existing, installed


def toolchain() -> Diagnosis:
    try:
        found = installed()
    except UserError as error:
        return Diagnosis("fail", "toolchain", str(error))
    if not found:
        return Diagnosis(
            "warn", "toolchain", "not on this machine; previews need it, the pod does not", "neutronctl setup"
        )
    if not existing.version_of(found.pulumi):
        return Diagnosis("fail", "toolchain", f"{found.pulumi} does not run", "neutronctl setup --force")
    return Diagnosis("ok", "toolchain", f"Pulumi {found.version} on this machine")


async def cluster(
    client: Client,
    kubeconfig: str | None,
    namespace: str | None,
    clusters_namespace: str | None,
    show: Callable[[Diagnosis], None],
) -> None:
    """Raises only if the cluster does not answer at all."""
    server = await client.request("GET", "/version")
    show(Diagnosis("ok", "management", f"{client.credentials.server} runs Kubernetes {server['gitVersion']}"))
    deployments: list[Json] = []
    found: list[Json] = []

    async def check(subject: str, findings: Diagnoses) -> None:
        for finding in await collect(subject, findings):
            show(finding)

    async def operators() -> Diagnoses:
        deployments.extend(await client.list(kinds.DEPLOYMENT, labels=installation.OPERATOR_LABEL))
        async for finding in installation.operators(deployments):
            yield finding

    async def centrals() -> Diagnoses:
        found.extend(await resources.listed(client, namespace))
        async for finding in resources.centrals(client, found):
            yield finding

    await check("CRDs", installation.definitions(client))
    await check("operator", operators())
    await check("RBAC", installation.permissions(client, deployments))
    await check("webhooks", installation.webhooks(client, namespace or client.credentials.namespace))
    await check("resources", centrals())
    await check("Flux", resources.undone_by_flux(found))
    await check("Flux", resources.deleted_by_flux(client, found))
    await check("shards", resources.shards(client, namespace, deployments, found))
    if clusters_namespace is None:
        flags = (installation.flag(deployment, "clusters-namespace") for deployment in deployments)
        clusters_namespace = next((value for value in flags if value is not None), CLUSTERS_NAMESPACE)
    await check("clusters", targets.registrations(client, clusters_namespace, found))
    query = Query(kubeconfig, all_namespaces=not namespace, clusters_namespace=clusters_namespace)
    await check("serving", serving.clouds(client, query, found))
