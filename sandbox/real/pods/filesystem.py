"""What a container sees: the machine's /usr, a virtualenv as its image, and its pod's volumes."""

from dataclasses import dataclass
from pathlib import Path

from kube.kinds import Json
from sandbox.errors import SandboxError
from sandbox.real.pods.host_paths import RestrictedFolder
from sandbox.real.pods.inputs import IMAGE_USER, Sources, write_files

IMAGE_PREFIX = "/var/lib/openstack"
HOME = "/var/lib/neutron"

_FROM_MACHINE = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
RESOLVERS = ("127.0.0.10", "::1")
"""They stand for the cluster's DNS. Nothing listens there, and names come from /etc/hosts."""
_ETC = {
    "resolv.conf": "".join(f"nameserver {address}\n" for address in RESOLVERS),
    "passwd": f"root:x:0:0::/root:/bin/sh\nopenstack:x:{IMAGE_USER}:{IMAGE_USER}::{HOME}:/bin/sh\n",
    "group": f"root:x:0:\nopenstack:x:{IMAGE_USER}:\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}


@dataclass(frozen=True)
class Image:
    virtualenv: Path
    interpreter: Path


@dataclass(frozen=True)
class Storage:
    """Where files are kept: those of one run of a container, the pod's emptyDirs, the node's root, and claims."""

    container: Path
    pod: Path
    node: Path
    claims: Path | None = None

    @property
    def termination_log(self) -> Path:
        return self.container / "termination-log"


def claims_folder(sandbox: Path, namespace: str) -> Path:
    """It has a folder for each PersistentVolumeClaim that a pod has named, whether or not the claim exists."""
    return sandbox / "claims" / namespace


def restricted_folders(pod: Json, security: Json, storage: Storage) -> dict[str, RestrictedFolder]:
    """The pod's hostPath volumes by name, if the container is not root."""
    return {
        volume["name"]: RestrictedFolder(_on_node(volume, storage), storage.container / f"host-{number}", security)
        for number, volume in enumerate(pod["spec"].get("volumes", []))
        if "hostPath" in volume and security["runAsUser"] != 0
    }


def _on_node(volume: Json, storage: Storage) -> Path:
    return storage.node / str(volume["hostPath"]["path"]).lstrip("/")


def mounts(
    pod: Json, container: Json, security: Json, image: Image, sources: Sources, hosts: dict[str, str], storage: Storage
) -> list[str | Path]:
    """Write the container's files, and return the bubblewrap options that put them in place."""
    options: list[str | Path] = ["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", HOME]
    options += ["--dir", "/run", "--symlink", "../run", "/var/run", "--ro-bind", image.virtualenv, IMAGE_PREFIX]
    for path in _FROM_MACHINE:
        options += ["--ro-bind-try", path, path]
    names = "".join(f"{address} {name}\n" for name, address in {"localhost": "127.0.0.1", **hosts}.items())
    for name, text in {**_ETC, "hosts": names}.items():
        (storage.container / name).write_text(text)
        options += ["--ro-bind", storage.container / name, f"/etc/{name}"]
    storage.termination_log.touch()
    options += ["--bind", storage.termination_log, container["terminationMessagePath"]]
    restricted = restricted_folders(pod, security, storage)
    volumes = {volume["name"]: volume for volume in pod["spec"].get("volumes", [])}
    for number, mount in enumerate(sorted(container.get("volumeMounts", []), key=lambda mount: mount["mountPath"])):
        volume, writable = volumes[mount["name"]], not mount.get("readOnly")
        if "emptyDir" in volume:
            folder = storage.pod / volume["name"]
        elif "persistentVolumeClaim" in volume and storage.claims:
            claim = volume["persistentVolumeClaim"]
            folder, writable = storage.claims / claim["claimName"], writable and not claim.get("readOnly")
        elif volume["name"] in restricted:
            restricted[volume["name"]].refresh()
            folder, writable = restricted[volume["name"]].view, False
        elif "hostPath" in volume:
            folder = _on_node(volume, storage)
        elif volume.keys() & {"secret", "configMap", "projected"}:
            folder, writable = storage.container / f"volume-{number}", False
            write_files(folder, volume, sources, security)
        else:
            raise SandboxError(f"the sandbox cannot mount the volume {volume['name']}: its type is not supported")
        folder.mkdir(parents=True, exist_ok=True)
        options += ["--bind" if writable else "--ro-bind", folder / mount.get("subPath", ""), mount["mountPath"]]
    # Last, so that no volume hides it when the user's cache is under /tmp.
    options += ["--ro-bind", image.interpreter, image.interpreter]
    if security.get("readOnlyRootFilesystem"):
        options += ["--remount-ro", "/"]
    return options
