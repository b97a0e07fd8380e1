"""`neutronctl init`: a folder in which plain `pulumi up` runs our resources."""

import re
import shlex
import sys
from pathlib import Path

import click
import yaml

from neutron_base.errors import UserError

_PROGRAM = '''\
"""The resources in the files that the config key `manifests` names, as a Pulumi stack."""

import pulumi

from stacks.standalone import program

pulumi.run(program.main)
'''
_ENVIRONMENT = ".venv"


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", help="The name of the Pulumi project.  [default: that of DIR]")
@click.option(
    "--language",
    type=click.Choice(["python", "typescript"]),
    help="Write a program that uses the Neutron component, with its SDK, in place of one that reads manifests.",
)
def command(folder: Path, name: str | None, language: str | None = None) -> None:
    """Write a standalone Pulumi project into DIR.

    Commit what it writes, but for .venv: that is a link to the Python environment of this neutronctl. Run the command
    again in a fresh clone, or after moving the environment. It then renews the link and keeps every file.

    With --language, the link is in .plugins. That folder and sdks are not committed, and are renewed in the same way.
    """
    name = name or re.sub(r"[^A-Za-z0-9_.-]+", "-", folder.resolve().name)
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", name) or name in ("pulumi", "kubernetes"):
        rule = "up to 100 letters, digits, hyphens, underscores and periods, other than pulumi and kubernetes"
        raise UserError(f'"{name}" cannot name a Pulumi project; pass --name with {rule}')
    try:
        if language:
            from neutronctl.init import component_project

            click.echo(component_project.write(folder, name, language))
            return
        _write(folder, name)
    except OSError as error:
        raise UserError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    steps = [
        f"cd {shlex.quote(str(folder))}",
        'eval "$(neutronctl env)"',
        "pulumi stack init prod",
        "pulumi config set manifests ./cloud.yaml",
        "pulumi up",
    ]
    click.echo("\n  ".join([f"The Pulumi project is in {folder}. Put your resources into cloud.yaml, then:\n", *steps]))


def _write(folder: Path, name: str) -> None:
    program, project, link = folder / "__main__.py", folder / "Pulumi.yaml", folder / _ENVIRONMENT
    if (program.exists() or project.exists()) and not (
        program.exists() and b"stacks.standalone" in program.read_bytes()
    ):
        raise UserError(f"{folder} holds another program or Pulumi project; choose a new folder")
    isolated = sys.prefix != sys.base_prefix
    # Left to choose, Pulumi runs uv or Poetry if it finds their files in or above the project.
    runtime = {"name": "python", "options": {"toolchain": "pip", **({"virtualenv": _ENVIRONMENT} if isolated else {})}}
    description = "OpenStack Neutron (ML2/OVN) on Kubernetes, with no operator"
    files = {
        program: _PROGRAM,
        project: yaml.safe_dump({"name": name, "description": description, "runtime": runtime}, sort_keys=False),
        folder / ".gitignore": f"/{_ENVIRONMENT}\n__pycache__/\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        if not path.exists():
            path.write_text(text)
    environment = Path(sys.prefix).resolve()
    if isolated and (link.is_symlink() or not link.exists()):
        link.unlink(missing_ok=True)
        link.symlink_to(environment, target_is_directory=True)
