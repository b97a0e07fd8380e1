"""The OVN maintenance worker's pass, which an upgrade waits for.

That worker migrates the data in OVN, by tasks that a later release may drop. It notes its first whole pass in OVN, and
a container ahead of expand reads the note.
"""

from components.neutron.context import MAINTENANCE_WORKER, NeutronContext
from components.neutron.ovn import ovn_endpoints
from components.neutron.pods import has_ovn_identity, python_command
from components.plan.child import pod_spec
from components.workloads.volumes import OVN_TLS_FOLDER
from crds import releases
from kube.kinds import DEPLOYMENT, Json
from kube.objects import entries

AWAIT_PASS = "await-maintenance"

_PATIENCE_SECONDS = 600
_RELEASE = "RELEASE"
_IDENTITY = {"private-key": "tls.key", "certificate": "tls.crt", "ca-cert": "ca.crt"}


def launcher(release: str) -> list[str]:
    """What comes before the worker's own command."""
    return [*python_command("maintenance_worker"), release]


def pass_to_await(ctx: NeutronContext) -> str:
    """The installed release, or nothing where no note of its pass can be expected or needed.

    A worker of an earlier rendering writes none, and that of a release without a file may be unable to.
    """
    installed = ctx.status.get("installedRelease", "")
    if ctx.schema.pass_waived or installed not in map(str, releases.known()):
        return ""
    containers = pod_spec(ctx.children.live(DEPLOYMENT, f"{ctx.name}-{MAINTENANCE_WORKER}")).get("containers", ())
    return installed if any(installed in each.get("command", ()) for each in containers) else ""


def awaited_by(job: Json) -> str:
    """What `pass_to_await` gave when this Job was made."""
    waiting = (each for each in pod_spec(job).get("initContainers", ()) if each["name"] == AWAIT_PASS)
    return next((entry["value"] for each in waiting for entry in entries(each, "env") if entry["name"] == _RELEASE), "")


def waiting_container(ctx: NeutronContext, main: Json, release: str) -> Json:
    identity = [f"--{flag}={OVN_TLS_FOLDER}/{name}" for flag, name in _IDENTITY.items() if has_ovn_identity(ctx.spec)]
    command = [*python_command("await_pass"), *identity, "query", ctx.result(ovn_endpoints).northbound]
    values = {_RELEASE: release, "PATIENCE_SECONDS": str(_PATIENCE_SECONDS)}
    return main | {"name": AWAIT_PASS, "command": command, "env": [{"name": k, "value": v} for k, v in values.items()]}
