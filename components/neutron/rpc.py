"""The RPC server, which DHCP, SR-IOV and bare-metal agents call. The Workers step declares it."""

from components.neutron.context import RPC_SERVER, NeutronContext
from components.plan.child import ChildId
from crds.neutron import NeutronSpec
from kube.kinds import DEPLOYMENT

RPC_OPTIONS = {"rpc_workers": "1", "rpc_state_report_workers": "1", "dhcp_agent_notification": "true"}

# SQLAlchemy keeps up to five connections in each process.
_POOL_SIZE = 5


def rpc_server(name: str) -> ChildId:
    return ChildId(DEPLOYMENT, f"{name}-{RPC_SERVER}")


def rpc_servers(ctx: NeutronContext) -> list[ChildId]:
    """The Deployment, if the spec asks for it."""
    return [rpc_server(ctx.name)] if ctx.spec.rpc else []


def _processes(spec: NeutronSpec) -> int:
    """The parent and its workers."""
    given = spec.extra_options.get("DEFAULT", {})
    counts = ("".join(given.get(key, ())[-1:]).strip() for key in ("rpc_workers", "rpc_state_report_workers"))
    return 1 + sum(int(count) if count.isdecimal() and len(count) < 5 else 1 for count in counts)


def rpc_connections(spec: NeutronSpec) -> int:
    """What its pods may hold open on the database, with one more pod during a rollout."""
    return (spec.rpc.deployment.replicas + 1) * _processes(spec) * _POOL_SIZE if spec.rpc else 0


def rpc_memory(spec: NeutronSpec) -> str:
    return f"{16 + 352 * _processes(spec)}Mi"
