"""Removes from the operator's image what no command loads. The Dockerfile runs it with the Python to be trimmed.

Usage: trim_image.py standard-library | packages
"""

import compileall
import importlib.util
import py_compile
import shutil
import sys
import sysconfig
from pathlib import Path

UNUSED_STANDARD_LIBRARY = (
    "config-*",
    "ensurepip",
    "idlelib",
    "lib2to3",
    "pydoc_data",
    "site-packages/*",
    "test",
    "tkinter",
    "turtledemo",
)
# Pulumi's debugger, the provider's typed SDK, and the asynchronous copy of the Kubernetes client.
UNUSED_PACKAGES = ("debugpy", "debugpy-*", "pulumi_kubernetes", "pulumi_kubernetes-*", "kubernetes/aio")
# What oslo.config's value types bring along: tools to build packages, and the register of hardware vendors.
UNUSED_WITH_OSLO = (
    "pbr",
    "pbr-*",
    "setuptools",
    "setuptools-*",
    "_distutils_hack",
    "distutils-precedence.pth",
    "netaddr/eui/*.idx",
    "netaddr/eui/*.txt",
)
# Lexers for hundreds of languages. One that is ever wanted is compiled then.
UNUSED_BYTECODE = ("pygments/lexers/__pycache__/[!_]*", "pygments/lexers/__pycache__/_*_builtins.*")


def remove(folder: Path, patterns: tuple[str, ...]) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def standard_library() -> None:
    """Python's images ship it without bytecode, and on a read-only root every process would compile it again."""
    folder = Path(sysconfig.get_path("stdlib"))
    remove(folder, UNUSED_STANDARD_LIBRARY)
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(folder, quiet=1, force=True, invalidation_mode=unchecked):
        sys.exit(f"cannot compile {folder}")


def packages() -> None:
    """Of the Kubernetes client, only the kubeconfig loader is used. Its generated modules load on demand."""
    folder = Path(sysconfig.get_path("purelib"))
    remove(folder, UNUSED_PACKAGES + UNUSED_WITH_OSLO + UNUSED_BYTECODE)
    importlib.import_module("kubernetes.config")
    for part in ("api", "models"):
        generated = folder / "kubernetes/client" / part
        for file in list(generated.glob("[!_]*.py")):
            if f"kubernetes.client.{part}.{file.stem}" not in sys.modules:
                file.unlink()
                Path(importlib.util.cache_from_source(str(file))).unlink(missing_ok=True)


if __name__ == "__main__":
    {"standard-library": standard_library, "packages": packages}[sys.argv[1]]()
