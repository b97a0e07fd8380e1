"""The Deployment step: the API's Deployment, Service and PodDisruptionBudget."""

from components.neutron import pods
from components.neutron.api import uwsgi
from components.neutron.api.health import probe_key
from components.neutron.check.schedule import schedule_check
from components.neutron.context import API_PORT, NeutronContext
from components.neutron.database.upgrade import is_rolling
from components.neutron.logins import token_cache_key
from components.neutron.pods import python_command
from components.plan.children import manifest
from components.plan.outcome import WORKLOAD_WAIT, Done, Outcome, Wait
from components.workloads.containers import CONFIG_FILES, labels, resources, selector
from components.workloads.declare import declare_workload
from components.workloads.pod_states import JOB_NAME, with_trouble
from components.workloads.rendering import rendered
from components.workloads.status import available, rolled_out
from components.workloads.volumes import CONFIG_FOLDER
from crds.annotations import CLUSTER_DOMAIN
from crds.faults import Node
from crds.rules.labels import subdomain_problem
from crds.rules.scaling import count_of
from kube.kinds import HPA, PDB, SERVICE, Json
from kube.objects import dig, merged, present

_COMPONENT = "api"


def api(ctx: NeutronContext) -> Outcome:
    # An autoscaler that is on its way out still decides, or it and we would undo each other.
    scaled = ctx.spec.autoscaling is not None or bool(ctx.children.owned(HPA))
    child = declare_workload(ctx.children, rendered(ctx, _deployment(ctx, scaled)), scaled=scaled)
    live = child.settled
    _declare_service(ctx)
    ctx.children.declare(_budget(ctx))
    schedule_check(ctx, child)
    if not available(live):
        if live and ctx.spec.autoscaling is None:
            # It may have asked for more pods than can run, and its own step lies behind this wait.
            ctx.children.drop(HPA, ctx.name)
        message = with_trouble(ctx, "Neutron API deployment is not yet available", live)
        return Wait("WaitingForDeployment", message, WORKLOAD_WAIT)
    if is_rolling(ctx) and not rolled_out(live):
        message = "Waiting for the upgraded image to finish rolling out before contracting the database schema"
        return Wait("WaitingForDeployment", with_trouble(ctx, message, live), WORKLOAD_WAIT)
    ctx.status["endpoint"] = f"http://{ctx.name}.{ctx.namespace}.svc{_domain(ctx)}:{API_PORT}"
    return Done("DeploymentReady", "Neutron API deployment is available")


def _domain(ctx: NeutronContext) -> str:
    """Only the kubelets know the cluster's DNS domain. A name that ends in `.svc` resolves in any pod."""
    domain = dig(ctx.resource, "metadata", "annotations", CLUSTER_DOMAIN)
    if not isinstance(domain, str):
        return ".cluster.local"
    domain = domain.strip().strip(".").lower()
    return "" if subdomain_problem(domain) else f".{domain}"


def _deployment(ctx: NeutronContext, scaled: bool) -> Json:
    block, server = ctx.spec.deployment, pods.uwsgi_of(ctx.spec)
    used = pods.mounts(ctx)
    memory = 16 + server.processes * (352 + 32 * (server.threads - 1))
    root = {"httpGet": {"path": "/", "port": API_PORT}}
    # Only at the start: as a liveness or readiness probe, it would take the pods down with Keystone.
    with_token = {"exec": {"command": [*python_command("token_probe"), str(API_PORT)]}}
    main = pods.serving_container(
        ctx,
        "neutron-api",
        uwsgi.command(ctx.spec),
        used,
        block,
        ports=[{"name": "neutron-api", "containerPort": API_PORT}],
        env=[
            {"name": "OS_NEUTRON_CONFIG_DIR", "value": CONFIG_FOLDER},
            {"name": CONFIG_FILES, "value": "neutron.conf;ml2_conf.ini"},
            *ctx.env(*pods.WORKER_VARIABLES, *pods.SERVICE_LOGIN),
            *token_cache_key(ctx),
            *probe_key(ctx),
        ],
        resources=resources(block.resources, pods.CPU_REQUEST, f"{memory}Mi"),
        startupProbe={**with_token, "periodSeconds": 10, "timeoutSeconds": 8, "failureThreshold": 30},
        livenessProbe={**root, "initialDelaySeconds": 15, "periodSeconds": 20, "timeoutSeconds": 10},
        readinessProbe={
            **root,
            "initialDelaySeconds": 10,
            "periodSeconds": 15,
            "timeoutSeconds": 10,
            "failureThreshold": 3,
        },
    )
    return pods.deployment(ctx, ctx.name, _COMPONENT, block, main, used, scaled=scaled)


def _declare_service(ctx: NeutronContext) -> None:
    """A port whose number was edited is someone else's, and the server refuses ours beside it: both lack a name."""
    ports = [{"port": API_PORT, "targetPort": API_PORT, "protocol": "TCP"}]
    live = dig(ctx.children.live(SERVICE, ctx.name), "spec", "ports") or ports
    displaced = all((port["port"], port.get("protocol")) != (API_PORT, "TCP") for port in live)
    document = manifest(SERVICE, ctx.name, labels(ctx), spec={"selector": selector(ctx, _COMPONENT), "ports": ports})
    if block := ctx.spec.service:
        reach = present(type=block.type != "ClusterIP" and block.type, ipFamilyPolicy=block.ip_family_policy)
        document = merged(document, {"metadata": present(annotations=block.annotations), "spec": reach})
    ctx.children.declare(document, pre_patch={"spec": {"ports": ports}} if displaced else None)


def _budget(ctx: NeutronContext) -> Json:
    """A revision's own may have been made for more pods than there are now, and would then allow no eviction."""
    budget, fewest = ctx.spec.pod_disruption_budget, ctx.spec.fewest_replicas
    bound = budget.model_dump(by_alias=True, exclude_none=True) if budget else {"minAvailable": 1}
    if (count_of(Node(bound)["minAvailable"], fewest) or 0) >= fewest:
        bound = {"maxUnavailable": 1}
    not_of_a_job = {"key": JOB_NAME, "operator": "DoesNotExist"}
    matching = {"matchLabels": selector(ctx, _COMPONENT), "matchExpressions": [not_of_a_job]}
    return manifest(PDB, ctx.name, labels(ctx), spec={"selector": matching, **bound})
