"""The DaemonSet and AgentVPA steps."""

from functools import cache
from importlib.resources import files

from components.agent import context
from components.agent.chassis import chassis
from components.agent.context import COMPONENT, AgentContext
from components.agent.program import program
from components.agent.release_order import report_release_order
from components.inputs.ini import templates
from components.inputs.messaging import TRANSPORT_URL, broker_ca
from components.plan.child import ChildId, pod_spec
from components.plan.children import Failure, manifest
from components.plan.outcome import WORKLOAD_WAIT, Done, Fail, Outcome, Wait
from components.plan.view import ReadError
from components.workloads import containers, volumes
from components.workloads.containers import RESTRICTED, SETTLE_SECONDS, container, labels, pod, resources
from components.workloads.declare import declare_workload
from components.workloads.node_pods import held_up
from components.workloads.pod_states import with_trouble
from components.workloads.rendering import rendered
from components.workloads.status import at_rest, count, nodes_behind, rolled_out
from components.workloads.volumes import CONFIG_FOLDER, OVN_TLS_FOLDER, STATE_FOLDER, Mount, secret_options_path
from components.workloads.vpa import vertical_autoscalers
from kube.kinds import DAEMON_SET, Json

_GATE = "wait-for-chassis"
_OVERLAP = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
_GRACE_SECONDS = 30
_DRAIN_SECONDS = 20
"""neutron-ovn-agent needs up to 8 s of the rest to end."""
# The agent makes network namespaces and moves interfaces into them, which no single capability allows.
_PRIVILEGED = {
    "privileged": True,
    "allowPrivilegeEscalation": True,
    "readOnlyRootFilesystem": True,
    "runAsNonRoot": False,
    "runAsUser": 0,
}
# Open vSwitch's socket belongs to root or to its own user, and others may not open it.
_OPENS_ANY_SOCKET = RESTRICTED | {
    "runAsNonRoot": False,
    "runAsUser": 0,
    "runAsGroup": 0,
    "capabilities": {"drop": ["ALL"], "add": ["DAC_OVERRIDE"]},
}


def daemon_sets(name: str) -> list[ChildId]:
    return [ChildId(DAEMON_SET, f"{name}-{COMPONENT}")]


def daemon_set(ctx: AgentContext) -> Outcome:
    report_release_order(ctx)
    try:
        child = declare_workload(ctx.children, rendered(ctx, _daemon_set(ctx)))
    except ReadError as error:
        return _failed(str(error))
    desired, ready = count(child.live, "desiredNumberScheduled"), count(child.live, "numberReady")
    ctx.status |= {"desiredNumberScheduled": desired, "numberReady": ready}
    if not at_rest(child.settled):
        message = f"Waiting for the {COMPONENT} DaemonSet: {ready} of {desired} nodes run a ready pod"
        if ready and child.settled and count(child.settled, "updatedNumberScheduled") < desired:
            message += f", and {nodes_behind(child.settled)}"
        message = with_trouble(ctx, message, child.settled) + held_up(ctx, child.settled)
        return Wait("DaemonSetProgressing", message, WORKLOAD_WAIT)
    if rolled_out(child.settled):
        ctx.status["installedImage"] = ctx.spec.image.reference
    return Done("DaemonSetReady", f"The {COMPONENT} DaemonSet runs a ready pod on {desired} nodes")


def daemon_set_refused(failure: Failure) -> Fail:
    return _failed(failure.message)


def _failed(cause: str) -> Fail:
    return Fail("DaemonSetError", f"ensuring {COMPONENT} DaemonSet: {cause}")


def agent_vpa(ctx: AgentContext) -> Outcome:
    return vertical_autoscalers(ctx, dict.fromkeys(daemon_sets(ctx.name), ctx.spec.vertical_autoscaling))


@cache
def gate_script(*, identity: bool = True) -> str:
    script = templates("components.agent").get_template("wait-for-chassis.sh.j2")
    tls = OVN_TLS_FOLDER if identity else ""
    return script.render(ovs_socket=context.OVS_SOCKET, tls=tls, timeout=5, period=2, patience=60)


def running_script(ctx: AgentContext) -> str:
    """The gate's script in the DaemonSet that exists, or else today's."""
    gates = pod_spec(ctx.children.live(*daemon_sets(ctx.name)[0])).get("initContainers") or ()
    found = next((str(gate["command"][-1]) for gate in gates if gate["name"] == _GATE and gate.get("command")), "")
    return found or gate_script(identity=bool(ctx.result(chassis).client_secret))


def _from_host(name: str, path: str, **options: str) -> Mount:
    volume, mount = volumes.writable(name, path, hostPath={"path": path, "type": "DirectoryOrCreate"})
    return Mount(volume, mount | options)


def _daemon_set(ctx: AgentContext) -> Json:
    nova_ca = ctx.spec.nova_metadata.ca_bundle_secret_ref if ctx.spec.nova_metadata else None
    nodes, ovs = ctx.result(chassis), _from_host("run-ovs", context.OVS_FOLDER)
    secret = {"secretName": nodes.client_secret}
    identity = [volumes.read_only("ovn-tls", OVN_TLS_FOLDER, secret=secret)] if nodes.client_secret else []
    used = [
        ovs,
        _from_host("run-netns", "/run/netns", mountPropagation="Bidirectional"),
        volumes.config(),
        *identity,
        volumes.writable("state", STATE_FOLDER),
        volumes.writable("tmp", "/tmp"),
        *([volumes.ca_bundle("nova-metadata-ca", context.NOVA_CA_FOLDER, nova_ca)] if nova_ca else []),
        *broker_ca(ctx.spec.messaging),
        *volumes.extra_mounts(ctx),
    ]
    sized = resources(ctx.spec.resources, "230m", "2Gi")
    gate = container(
        ctx,
        _GATE,
        ["/bin/sh", "-c", gate_script(identity=bool(identity))],
        [ovs, *identity],
        env=[{"name": "OVN_SB_CONNECTION", "value": nodes.southbound}],
        resources=sized,
        securityContext=_OPENS_ANY_SOCKET,
        terminationMessagePolicy="FallbackToLogsOnError",
    )
    config_file = f"{CONFIG_FOLDER}/{context.CONFIG_FILE}"
    # The probe reads the agent's own config files, so it follows any path that they move.
    probe = _script("readiness.py", config_file, *([secret_options_path(ctx)] if ctx.options_key else []))
    main = container(
        ctx,
        COMPONENT,
        ["python3", "-c", _source("launch.py"), program(ctx.spec), "--config-file", config_file],
        used,
        env=ctx.env(TRANSPORT_URL, context.SHARED_SECRET),
        resources=sized,
        securityContext=_PRIVILEGED,
        readinessProbe=probe | {"initialDelaySeconds": 5, "periodSeconds": 5, "timeoutSeconds": 10},
        lifecycle={"preStop": _script("drain.py", str(_DRAIN_SECONDS))},
    )
    pod_spec = pod(
        ctx,
        main,
        used,
        initContainers=[gate],
        hostNetwork=True,
        shareProcessNamespace=True,  # as PID 1, the agent would get no signal that it has no handler for
        dnsPolicy="ClusterFirstWithHostNet",
        terminationGracePeriodSeconds=_GRACE_SECONDS,
        securityContext={"seccompProfile": {"type": "RuntimeDefault"}},
        priorityClassName=ctx.spec.priority_class_name,
        nodeSelector=nodes.selector,
        tolerations=nodes.tolerations,
    )
    spec = {
        "selector": {"matchLabels": containers.selector(ctx, COMPONENT)},
        "updateStrategy": ctx.spec.update_strategy or _OVERLAP,
        "minReadySeconds": SETTLE_SECONDS,
        "template": containers.template(ctx, pod_spec, COMPONENT, ctx.digests),
    }
    return manifest(DAEMON_SET, f"{ctx.name}-{COMPONENT}", labels(ctx, COMPONENT), spec=spec)


@cache
def _source(name: str) -> str:
    return (files("components.agent") / "templates" / name).read_text(encoding="utf-8")


def _script(name: str, *arguments: str) -> Json:
    return {"exec": {"command": ["python3", "-I", "-S", "-c", _source(name), *arguments]}}
