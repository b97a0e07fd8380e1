"""The node's images, built with buildah from this checkout and from package registries. No image is pulled.

Each is an archive in the user's cache, under a digest of its inputs.
"""

import hashlib
import os
import shutil
import ssl
import tarfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from sandbox.processes import ProcessGroup
from sandbox.real.cloud import REPOSITORY
from sandbox.real.requirements import SYSTEM_PATH
from sandbox.real.virtualenvs import LOCKS
from stacks.toolchain import ensure
from stacks.toolchain.cache import Progress, cache_root, fill_once

CHECKOUT = Path(__file__).parents[3]
OPERATOR_REPOSITORY = "registry.example.com/pulumi-neutron"

# These two stand for debian:bookworm-slim and python:3.11-slim-bookworm. Like those, they hold no manuals and no
# bytecode, and start no service. The builds trust what this machine trusts, since its registries may be mirrors.
_DEBIAN = r"""
FROM scratch AS whole
COPY . /
RUN printf 'path-exclude /usr/share/%s/*\n' doc info locale man >/etc/dpkg/dpkg.cfg.d/slim \
    && echo 'force-unsafe-io' >>/etc/dpkg/dpkg.cfg.d/slim \
    && printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d \
    && printf 'Dir::Cache::pkgcache "";\nDir::Cache::srcpkgcache "";\n' >/etc/apt/apt.conf.d/slim \
    && echo 'DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };' >>/etc/apt/apt.conf.d/slim \
    && rm -rf /usr/share/doc/* /usr/share/info/* /usr/share/locale/* /usr/share/man/*/* \
        /var/cache/apt/*.bin /var/cache/apt/archives/*.deb /var/lib/apt/lists/* /var/log/*.log
FROM scratch
COPY --from=whole / /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin SSL_CERT_FILE=/etc/builder.crt PIP_CERT=/etc/builder.crt
"""
_PYTHON = r"""
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python-is-python3 python3-pip \
    && cd /usr/lib && mkdir python3.11/site-packages && mv python3/dist-packages/* python3.11/site-packages \
    && echo /usr/lib/python3.11/site-packages >python3/dist-packages/site-packages.pth \
    && rm -rf /var/lib/apt/lists/* python3.11/EXTERNALLY-MANAGED \
    && find /usr -name __pycache__ -prune -exec rm -r {} +
"""
_CHANGED = r"""
FROM {base}
USER 0
RUN file=$(python3 -c 'import site; print(site.getsitepackages()[0])')/{path}.py && before=$(cksum $file) \
    && {command} && test "$before" != "$(cksum $file)" && python3 -m compileall -qf $file
"""
_PAUSE = 'FROM scratch\nCOPY catatonit /\nUSER 65535\nENTRYPOINT ["/catatonit", "-P"]\n'

# buildah keeps state in /run and /var/lib, and leaves mounts and, when it is killed, processes behind.
_PRIVATE = ["unshare", "--mount", "--pid", "--mount-proc", "--kill-child", "sh", "-ec"]
_PRIVATE += ['for place in /run/lock /var/lib; do mount -t tmpfs tmpfs "$place"; done; exec "$@"', "sh"]


class Image(NamedTuple):
    name: str
    archive: Path

    @property
    def size(self) -> int:
        """Bytes, of its uncompressed layers."""
        with tarfile.open(self.archive) as archive:
            return sum(member.size for member in archive if member.name.endswith(".tar"))


class Builder:
    def __init__(self, group: ProcessGroup, progress: Progress) -> None:
        self._group, self._progress = group, progress
        self._folder = cache_root() / "images"

    def pause(self) -> Image:
        """Process 1 of each pod, which reaps orphans."""
        program = Path(shutil.which("catatonit", path=SYSTEM_PATH) or "catatonit")

        def build(name: str, scratch: Path) -> None:
            shutil.copy(program, scratch)
            self._build_text(name, _PAUSE, scratch)

        return self._image("localhost/pause:1", [_PAUSE, program], build)

    def neutron(self, release: str) -> Image:
        base, recipe = self._debian(), CHECKOUT / "deploy/neutron-image/Dockerfile"

        def build(name: str, scratch: Path) -> None:
            arguments = [f"--build-arg=BASE_IMAGE={self._load(base)}", f"--build-arg=RELEASE={release}"]
            self._build(name, recipe, CHECKOUT, *arguments)

        inputs: list[str | Path] = [str(base.archive), recipe, LOCKS / f"neutron-{release}.txt"]
        return self._image(f"{REPOSITORY}:{release}", inputs, build)

    def operator(self, tag: str) -> Image:
        """Its build finds this machine's toolchain where a user's own Pulumi would be, and so compiles none."""
        base, toolchain, recipe = self._python(), ensure(self._progress).root, CHECKOUT / "Dockerfile"

        def build(name: str, scratch: Path) -> None:
            arguments = [f"--build-arg=PYTHON_IMAGE={self._load(base)}", "--build-arg=NEUTRONCTL_RELEASES=off"]
            arguments += [f"--volume={toolchain}/bin:/usr/local/sbin:ro"]
            arguments += [f"--volume={toolchain}/plugins:/root/.pulumi/plugins:ro"]
            self._build(name, recipe, CHECKOUT, *arguments)

        inputs = [str(base.archive), toolchain / "toolchain.json", recipe, *build_context()]
        return self._image(f"{OPERATOR_REPOSITORY}:{tag}", inputs, build)

    def stock_neutron(self) -> Image:
        """29.0.0 without the recipe's change."""
        undo = """sed -i "s/MTU_EXT_ID_KEY) or '0')/MTU_EXT_ID_KEY, '0'))/" $file"""
        return self.changed(self.neutron("2026.2"), "2026.2-stock", "neutron.agent.ovn.metadata.agent", undo)

    def changed(self, base: Image, tag: str, module: str, command: str) -> Image:
        """With one more layer, in which a shell command has changed `$file`, the source of a Python module."""
        recipe = _CHANGED.format(base=base.name, path=module.replace(".", "/"), command=command)

        def build(name: str, scratch: Path) -> None:
            self._load(base)
            self._build_text(name, recipe, scratch)

        return self._image(f"{base.name.rpartition(':')[0]}:{tag}", [str(base.archive), recipe], build)

    def _debian(self) -> Image:
        trusted = Path(ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt")

        def build(name: str, scratch: Path) -> None:
            self._run("debootstrap", "--variant=minbase", "bookworm", scratch, "http://deb.debian.org/debian")
            shutil.copy(trusted, scratch / "etc/builder.crt")
            self._build_text(name, _DEBIAN, scratch)

        return self._image("localhost/debian:bookworm", [_DEBIAN, trusted], build)

    def _python(self) -> Image:
        base = self._debian()

        def build(name: str, scratch: Path) -> None:
            self._build_text(name, _PYTHON, scratch, f"--build-arg=BASE_IMAGE={self._load(base)}")

        return self._image("localhost/python:3.11", [_PYTHON, str(base.archive)], build)

    def _image(self, name: str, inputs: Iterable[str | Path], build: Callable[[str, Path], None]) -> Image:
        """A path among the `inputs` counts by its content. Archives of the same name from other inputs are removed."""
        digest = hashlib.sha256()
        for entry in inputs:
            digest.update(hashlib.sha256(entry.encode() if isinstance(entry, str) else entry.read_bytes()).digest())
        stem = name.rpartition("/")[2].replace(":", "-")

        def fill(staging: Path) -> None:
            self._progress(f"Building the image {name}")
            (scratch := staging / "scratch").mkdir()
            build(name, scratch)
            shutil.rmtree(scratch)
            self._buildah("push", "--quiet", name, f"docker-archive:{staging / 'image.tar'}:{name}")
            self._buildah("rmi", name)
            for older in self._folder.glob(f"{stem}-{'?' * 12}"):
                shutil.rmtree(older)

        folder = fill_once(self._folder / f"{stem}-{digest.hexdigest()[:12]}", fill, self._progress)
        return Image(name, folder / "image.tar")

    def _load(self, image: Image) -> str:
        self._buildah("pull", "--quiet", f"docker-archive:{image.archive}")
        return image.name

    def _build_text(self, name: str, text: str, context: Path, *options: str) -> None:
        (recipe := self._group.folder / "Dockerfile").write_text(text)
        self._build(name, recipe, context, *options)

    def _build(self, name: str, recipe: Path, context: Path, *options: str) -> None:
        fixed = ["--pull-never", "--layers", "--isolation=chroot", "--network=host"]
        self._buildah("build", *fixed, f"--tag={name}", f"--file={recipe}", *options, context)

    def _buildah(self, *arguments: str | Path) -> None:
        """The layers of build stages stay in the cache, so a change to the code repeats only the last steps."""
        storage = [f"--root={self._folder / 'layers'}", "--runroot=/run/lock/buildah", "--storage-driver=overlay"]
        self._run("buildah", *storage, *arguments)

    def _run(self, *command: str | Path) -> None:
        variables = os.environ | {"PATH": SYSTEM_PATH, "TMPDIR": str(self._group.folder)}
        server = self._group.spawn("build", [*_PRIVATE, *command], env=variables)
        if server.process.wait():
            server.check()


def build_context() -> list[str | Path]:
    """The name and the path of each file that .dockerignore lets through."""
    lines = (CHECKOUT / ".dockerignore").read_text().splitlines()
    roots = [CHECKOUT / line.removeprefix("!") for line in lines if line.startswith("!")]
    files = sorted(path for root in roots for path in (root, *root.rglob("*")) if path.is_file())
    kept = (path for path in files if "__pycache__" not in path.parts)
    return [entry for path in kept for entry in (str(path.relative_to(CHECKOUT)), path)]
