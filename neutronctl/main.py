"""The entry point. A command's module is imported only when it runs, so `--help` and `validate` start quickly."""

import importlib
import sys

import click

from neutron_base.errors import UserError
from neutron_base.redact import printable

# A command is `command` in the module of its name, or in the one listed here.
_MODULES = {"import": "importing", "restore": "backup.restore", "rehearse": "backup.rehearse"}
_MODULES |= {name: f"revisions.{name}" for name in ("accept", "history", "undo")}
COMMANDS = {
    "demo": "Run the operator on a throwaway control plane and watch it work.",
    "setup": "Install the pinned Pulumi toolchain into the user's cache.",
    "env": "Print the shell lines that put that pulumi on PATH.",
    "crds": "Print the CustomResourceDefinitions.",
    "operator": "Run the control loop and the webhooks.",
    "validate": "Check resources in files, without a cluster.",
    "import": "Turn a running cloud's config files into a manifest and its Secrets.",
    "render": "Print the children of resources in files.",
    "preview": "Show what applying resources would do.",
    "status": "Show resources, or what one of them waits for.",
    "check": "Try each part of a Neutron, and follow a new port into OVN.",
    "approve": "Release a Neutron's migration that waits for approval.",
    "accept": "Release the edit that a resource holds.",
    "history": "Show a resource's revisions: what changed, when, and the result.",
    "undo": "Put an earlier revision in force, and leave the spec alone.",
    "backup": "Dump a Neutron's database now, or list and copy its dumps.",
    "rehearse": "Try an upgrade, or a restore, on a copy of a Neutron's newest dump.",
    "restore": "Put a Neutron's database back to a dump.",
    "restart": "Restart the pods of a resource, with whatever a newer operator has for them.",
    "refresh": "Have Pulumi read a resource's children anew, to find drift.",
    "init": "Write a standalone Pulumi project.",
    "rollout": "Plan, follow, promote or abort a change to many resources.",
    "cluster": "Register target clusters.",
    "doctor": "Check an installation and say what to fix.",
    "completion": "Print the completion script for a shell.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"neutronctl.{_MODULES.get(cmd_name, cmd_name)}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pulumi-neutron", prog_name="neutronctl")
def cli() -> None:
    """Run OpenStack Neutron (ML2/OVN) on Kubernetes."""


def main() -> None:
    """Exit 1 on any refusal, a usage error included: 2 is how `preview` reports changes."""
    try:
        sys.exit(cli.main(prog_name="neutronctl", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(1)
    except UserError as error:
        click.echo("\n".join(map(printable, f"Error: {error}".split("\n"))), err=True)
        sys.exit(1)
    except click.Abort:
        sys.exit(130)
