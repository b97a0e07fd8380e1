"""`neutronctl init --language`: a Pulumi project whose program uses the component."""

import json
import shlex
import shutil
import sysconfig
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import yaml

from kube.kinds import Json
from neutron_base.errors import UserError
from neutron_base.versions import PROVIDER_VERSION
from neutronctl.setup import report
from stacks.provider import sdks
from stacks.provider.schema import PACKAGE, SDK_NAME

PROGRAMS = Path(__file__).with_name("programs")
_PLUGIN = f"pulumi-resource-{PACKAGE}"
_PLUGINS, _SDK = ".plugins", f"sdks/{PACKAGE}"
_NO_NODE_HOST = (
    "\n\nTo run TypeScript, Pulumi needs pulumi-language-nodejs, which is not on PATH. "
    "It comes with Pulumi's own installation: https://www.pulumi.com/docs/install/"
)


class _Language(NamedTuple):
    runtime: Json
    program: str
    files: dict[str, str]
    ignored: list[str]
    install: str


def _python() -> _Language:
    requirements = f"pulumi>={version('pulumi')},<4\npulumi-kubernetes=={PROVIDER_VERSION}\n./{_SDK}\n"
    runtime = {"name": "python", "options": {"toolchain": "pip", "virtualenv": "venv"}}
    return _Language(
        runtime,
        "__main__.py",
        {"requirements.txt": requirements},
        ["/venv", "__pycache__/"],
        "pulumi install --no-plugins",
    )


def _typescript() -> _Language:
    package = {
        "private": True,
        "main": "index.ts",
        "dependencies": {
            "@pulumi/kubernetes": PROVIDER_VERSION,
            "@pulumi/pulumi": f"^{version('pulumi')}",
            SDK_NAME: f"file:{_SDK}",
        },
        "devDependencies": {"@types/node": "^20", "ts-node": "^10", "typescript": "^5"},
    }
    compiler = {"strict": True, "target": "es2022", "module": "commonjs", "skipLibCheck": True, "noEmit": True}
    files = {"package.json": package, "tsconfig.json": {"compilerOptions": compiler, "files": ["index.ts"]}}
    texts = {name: json.dumps(content, indent=2) + "\n" for name, content in files.items()}
    return _Language({"name": "nodejs"}, "index.ts", texts, ["node_modules/"], "npm install")


def write(folder: Path, name: str, language: str) -> str:
    """Keeps every file that exists, but renews the SDK and the link to the plugin. Returns what to do next."""
    chosen = _python() if language == "python" else _typescript()
    _check(folder / "Pulumi.yaml", chosen)
    sdks.generate(language, folder / _SDK, report)
    project = {
        "name": name,
        "description": "OpenStack Neutron (ML2/OVN) on Kubernetes",
        "runtime": chosen.runtime,
        "plugins": {"providers": [{"name": PACKAGE, "path": _PLUGINS}]},
    }
    files = chosen.files | {
        "Pulumi.yaml": yaml.safe_dump(project, sort_keys=False),
        chosen.program: (PROGRAMS / f"{language}.txt").read_text(),
    }
    for file, text in files.items():
        if not (folder / file).exists():
            (folder / file).write_text(text)
    _ignore(folder / ".gitignore", [f"/{_PLUGINS}", f"/{_SDK}", *chosen.ignored])
    link = folder / _PLUGINS / _PLUGIN
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(Path(sysconfig.get_path("scripts"), _PLUGIN))

    steps = [f"cd {shlex.quote(str(folder))}", 'eval "$(neutronctl env)"', chosen.install, "pulumi stack init prod"]
    opening = f"The Pulumi project is in {folder}. Describe your cloud in {chosen.program}, then:\n"
    lacks_host = language == "typescript" and not shutil.which("pulumi-language-nodejs")
    return "\n  ".join([opening, *steps, "pulumi up"]) + (_NO_NODE_HOST if lacks_host else "")


def _check(project: Path, chosen: _Language) -> None:
    marks = (_PLUGINS, chosen.runtime["name"])
    if project.exists() and not all(mark.encode() in project.read_bytes() for mark in marks):
        raise UserError(f"{project.parent} holds another Pulumi project; choose a new folder")


def _ignore(file: Path, patterns: list[str]) -> None:
    present = file.read_bytes() if file.exists() else b""
    if lacking := [pattern.encode() for pattern in patterns if pattern.encode() not in present.splitlines()]:
        file.write_bytes(b"\n".join([*present.splitlines(), *lacking, b""]))
