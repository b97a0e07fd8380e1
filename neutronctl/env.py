"""`neutronctl env`: the shell lines for using the toolchain's `pulumi` by hand."""

import json
import os
import secrets
import shlex
from pathlib import Path

import click

from neutronctl.setup import report


@click.command("env")
@click.option(
    "--shell", type=click.Choice(["sh", "fish"]), default="sh", show_default=True, help="The syntax to print."
)
def command(shell: str) -> None:
    """Print the shell lines that put the pinned pulumi on PATH.

    \b
        eval "$(neutronctl env)"

    Your Pulumi login and home stay as they are; the home only gains a link to the Kubernetes provider. If you are
    logged in nowhere, state goes into that home, encrypted with a generated passphrase.
    """
    from stacks.toolchain import ensure
    from stacks.toolchain.layout import user_home

    toolchain = ensure(report)
    variables = toolchain.environment() | _account_defaults(user_home())
    del variables["PATH"]  # the shell's own is extended: this process may see a longer one, as under `uv run`
    programs = shlex.quote(str(toolchain.pulumi.parent))
    if shell == "fish":
        click.echo(f"set -gx PATH {programs} $PATH;")
    else:
        click.echo(f'export PATH={programs}:"$PATH"')
    for name, value in variables.items():
        quoted = shlex.quote(value)
        click.echo(f"set -gx {name} {quoted};" if shell == "fish" else f"export {name}={quoted}")


def _account_defaults(home: Path) -> dict[str, str]:
    """A backend and a passphrase, for someone who has chosen neither."""
    variables = {}
    local = f"file://{home}" if os.environ.get("PULUMI_HOME") else "file://~"  # the latter is `pulumi login --local`
    passphrase = home / "neutronctl-passphrase"
    has_passphrase = "PULUMI_CONFIG_PASSPHRASE" in os.environ or "PULUMI_CONFIG_PASSPHRASE_FILE" in os.environ
    backend = os.environ.get("PULUMI_BACKEND_URL") or _login(home)
    if not backend and not os.environ.get("PULUMI_ACCESS_TOKEN"):
        backend = variables["PULUMI_BACKEND_URL"] = local
        if not has_passphrase and not passphrase.exists():
            with os.fdopen(os.open(passphrase, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(32))
            report(f"No Pulumi login: state goes to {home}, encrypted with the passphrase in {passphrase}.")
    # Also after a later `pulumi login --local`, or the stacks made so far would no longer open.
    if backend == local and not has_passphrase and passphrase.exists():
        variables["PULUMI_CONFIG_PASSPHRASE_FILE"] = str(passphrase)
    return variables


def _login(home: Path) -> str | None:
    credentials = Path(os.environ.get("PULUMI_CREDENTIALS_PATH") or home) / "credentials.json"
    try:
        current: str | None = json.loads(credentials.read_bytes()).get("current")
    except FileNotFoundError:
        return None
    except (OSError, ValueError, AttributeError):
        return "unreadable"  # still the user's login, and pulumi will say what is wrong with it
    return current
