"""Checks of what the operator's chart installs."""

from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files

import yaml

from kube import kinds, rbac
from kube.client import Client
from kube.errors import ApiError
from kube.kinds import Json, Kind
from neutronctl.doctor.findings import Diagnoses, Diagnosis

OPERATOR_LABEL = "neutron.c5c3.io/operator=true"
_APPLY_CRDS = "neutronctl crds | kubectl apply --server-side --force-conflicts -f -"
_FALSE = ("false", "f", "0", "no", "n", "off")  # as the operator reads a boolean flag
_WEBHOOK_CONFIGURATIONS = [
    Kind("admissionregistration.k8s.io/v1", name, f"{name.lower()}s", namespaced=False)
    for name in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
]


def flag(deployment: Json, name: str) -> str | None:
    """The value that an operator's Deployment gives a flag last."""
    words = deployment["spec"]["template"]["spec"]["containers"][0].get("args", [])
    value = None
    for word, following in zip(words, [*words[1:], ""], strict=False):
        given, joined, rest = word.partition("=")
        if given in (f"-{name}", f"--{name}"):
            value = rest if joined else following
    return value


def runs_controllers(deployment: Json) -> bool:
    return (flag(deployment, "enable-controllers") or "").lower() not in _FALSE


async def definitions(client: Client) -> Diagnoses:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    fitting = True
    for manifest in sorted(files("crds").joinpath("manifests").iterdir(), key=lambda entry: entry.name):
        ours = yaml.load(manifest.read_text(encoding="utf-8"), loader)
        name = ours["metadata"]["name"]
        live = await client.get(kinds.CRD, None, name)
        if not live:
            yield Diagnosis("fail", "CRDs", f"{name} is not installed", _APPLY_CRDS)
        elif lacking := sorted(_fields(ours) - _fields(live)):
            yield Diagnosis("fail", "CRDs", f"{name} is out of date: it lacks {_some(lacking)}", _APPLY_CRDS)
        elif further := sorted(_fields(live) - _fields(ours)):
            text = f"{name} has fields that this neutronctl does not know: {_some(further)}"
            yield Diagnosis("warn", "CRDs", text, "use the neutronctl of the operator's version")
        else:
            continue
        fitting = False
    if fitting:
        yield Diagnosis("ok", "CRDs", "installed, with every field")


def _fields(definition: Json) -> set[str]:
    def walk(schema: Json, path: str) -> Iterator[str]:
        for name, child in schema.get("items", schema).get("properties", {}).items():
            yield path + name
            yield from walk(child, f"{path}{name}.")

    return {
        field for served in definition["spec"]["versions"] for field in walk(served["schema"]["openAPIV3Schema"], "")
    }


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


async def operators(deployments: list[Json]) -> Diagnoses:
    if not any(map(runs_controllers, deployments)):
        text = "no Deployment of the chart runs the controllers"
        yield Diagnosis("warn", "operator", text, "install the neutron-operator chart, unless you run it another way")
    for deployment in deployments:
        metadata, wanted = deployment["metadata"], deployment["spec"]["replicas"]
        available = deployment.get("status", {}).get("availableReplicas", 0)
        text = f"{metadata['namespace']}/{metadata['name']} has {available} of {wanted} pods available"
        look = f"kubectl describe deployment,pod --namespace {metadata['namespace']}"
        if available and available >= wanted:
            yield Diagnosis("ok", "operator", text)
        else:
            yield Diagnosis("warn" if available else "fail", "operator", text, look if wanted else "scale it up")
        theirs, ours = metadata["labels"].get("app.kubernetes.io/version"), version("pulumi-neutron")
        if theirs != ours:
            text = f"{metadata['name']} is version {theirs} and this neutronctl {ours}, so a preview may be wrong"
            yield Diagnosis("warn", "operator", text, "use the neutronctl of the operator's version")


async def permissions(client: Client, deployments: list[Json]) -> Diagnoses:
    accounts: dict[tuple[str, str], bool] = {}
    for deployment in deployments:
        pod = deployment["spec"]["template"]["spec"]
        account = (deployment["metadata"]["namespace"], pod.get("serviceAccountName", "default"))
        accounts[account] = accounts.get(account, False) or runs_controllers(deployment)
    for account, controls in accounts.items():
        who = f"the ServiceAccount {'/'.join(account)}"
        if refused := await rbac.denied(client, rbac.OPERATOR if controls else rbac.WEBHOOK, account=account):
            fix = "restore the chart's ClusterRole and binding with `helm upgrade`"
            yield Diagnosis("fail", "RBAC", f"{who} may not {rbac.describe(refused)}", fix)
        else:
            yield Diagnosis("ok", "RBAC", f"{who} has every right that it needs")


async def webhooks(client: Client, namespace: str) -> Diagnoses:
    """Only the API server can tell whether it reaches them, so it is sent a dry run."""
    configurations = [
        configuration
        for kind in _WEBHOOK_CONFIGURATIONS
        for configuration in await client.list(kind)
        for hook in configuration.get("webhooks", [])[:1]
        if any(kinds.GROUP in rule.get("apiGroups", []) for rule in hook.get("rules", []))
    ]
    if not configurations:
        text = "none is registered, so a faulty resource is stored and only its conditions say so"
        yield Diagnosis("warn", "webhooks", text, "install the chart with webhook.enabled=true")
        return
    probe = {
        "apiVersion": kinds.API_VERSION,
        "kind": kinds.AGENT.name,
        "metadata": {"name": "neutronctl-doctor", "namespace": namespace},
        "spec": {
            "openStackRelease": "2026.1",
            "image": {"repository": "registry.example/neutron", "tag": "2026.1"},
            "chassisRef": {"name": "none"},
        },
    }
    try:
        await client.create(probe, dry_run=True)
    except ApiError as error:
        if "failed calling webhook" in str(error):
            fix = "check that an operator pod is ready, and that the API server may reach its port 9443"
            if not all(hook["clientConfig"].get("caBundle") for each in configurations for hook in each["webhooks"]):
                fix = "nothing has filled in their caBundle: install cert-manager, or set webhook.certManager=false"
            yield Diagnosis("fail", "webhooks", f"every edit of a resource is refused: {error}", fix)
            return
        if "admission webhook" not in str(error):  # a refusal is an answer too
            raise
    yield Diagnosis("ok", "webhooks", "the API server reaches them")
