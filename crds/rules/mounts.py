"""`spec.extraMounts`: where a user's folder may go."""

from pathlib import PurePosixPath

from crds.faults import Findings, Node
from crds.rules.both_kinds import exactly_one
from kube.kinds import AGENT, NEUTRON

# Each is reserved even while nothing is mounted there, so that turning a feature on never collides later.
_BOTH = ("/etc/neutron", "/etc/ovn/tls", "/etc/rabbitmq-ca", "/var/lib/neutron", "/tmp")
OURS = {
    NEUTRON.name: (*_BOTH, "/etc/neutron-db-tls"),
    AGENT.name: (*_BOTH, "/etc/nova-metadata-ca", "/run/openvswitch", "/run/netns"),
}
# Reserved only beside extraConfigFrom, since earlier releases admitted a mount here.
SECRET_OPTIONS = "/etc/neutron-secret-options"
RUNTIME = ("/dev", "/proc", "/sys", "/run/secrets/kubernetes.io", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf")
PROGRAMS = ("/var/lib/openstack/bin", "/var/lib/openstack/lib", "/var/lib/openstack/etc/neutron", "/usr/bin", "/bin")
_MOST_COMPARED = 64


def findings(kind: str, mounts: Node, *, secret_options: bool = False) -> Findings:
    if not mounts.items():
        return
    ours = (*OURS[kind], SECRET_OPTIONS) if secret_options else OURS[kind]
    taken = {PurePosixPath(path): f"{path}, which the operator mounts" for path in ours}
    taken |= {PurePosixPath(path): f"{path}, which the container runtime provides" for path in RUNTIME}
    taken |= {PurePosixPath(path): f"{path}, which the image needs" for path in PROGRAMS}
    for mount in compared(mounts):
        yield from exactly_one(mount, "secretRef", "configMapRef")
        field = mount["mountPath"]
        if not field.text:
            continue
        steps = field.text.removesuffix("/").split("/")
        if steps[0] or {"", ".", ".."} & set(steps[1:]) or ":" in field.text or not field.text.isprintable():
            yield field.invalid("must be an absolute path with no `.` or `..` step, `//`, `:` or control character")
            continue
        path = _resolved(PurePosixPath(field.text))
        other = next((other for other in taken if path.is_relative_to(other) or other.is_relative_to(path)), None)
        if other:
            yield field.invalid(f"collides with {taken[other]}; choose a folder of its own, such as /etc/neutron-extra")
        else:
            taken[path] = field.path


def compared(mounts: Node) -> list[Node]:
    """The schema refuses a longer list, so no rule needs to spend time on the rest."""
    return Node(mounts.value[:_MOST_COMPARED], mounts.path).items() if isinstance(mounts.value, list) else []


def _resolved(path: PurePosixPath) -> PurePosixPath:
    """Images link /var/run to /run."""
    return "/run" / path.relative_to("/var/run") if path.is_relative_to("/var/run") else path
