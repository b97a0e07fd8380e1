"""The programs that these tests run, installed on first use."""

import shutil
import subprocess
from pathlib import Path

from stacks.toolchain.cache import cache_root, fill_once
from stacks.toolchain.conda import environment

ROOT = Path(__file__).parents[2]
OPERATOR_CHART = ROOT / "deploy" / "neutron-operator"
ACCESS_CHART = ROOT / "deploy" / "target-cluster-access"

_PACKAGES = {
    "helm": ("helm", ["kubernetes-helm=4"]),
    "bwrap": ("bubblewrap", ["bubblewrap"]),
    "prometheus": ("prometheus", ["prometheus=2"]),
    **dict.fromkeys(("actionlint", "shellcheck"), ("actionlint", ["actionlint=1", "shellcheck"])),
}


def program(name):
    return environment(*_PACKAGES[name]) / "bin" / name


def promtool():
    """conda-forge's Prometheus comes without it, so it is the user's, or is unpacked from the system's package."""

    def unpack(staging):
        assert shutil.which("apt-get"), "install promtool, which comes with Prometheus"
        lists = staging / "lists"
        (lists / "partial").mkdir(parents=True)
        private = ["-o", f"Dir::State::Lists={lists}", "-o", f"Dir::Cache={lists}"]  # so that it needs no root
        run("apt-get", *private, "update")
        split_off = run("apt-cache", *private, "search", "--names-only", "^promtool$").stdout
        run("apt-get", *private, "download", "promtool" if split_off else "prometheus", cwd=lists)
        run("dpkg-deb", "--extract", *lists.glob("*.deb"), lists / "package")
        (lists / "package/usr/bin/promtool").rename(staging / "promtool")
        shutil.rmtree(lists)

    return shutil.which("promtool") or fill_once(cache_root() / "promtool", unpack) / "promtool"


def run(*command, status=0, **options):
    """The finished process, which must have exited with `status`."""
    __tracebackhide__ = True
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
