"""`neutronctl backup`."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kube.kinds import NEUTRON, Json
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.formatting import column_widths
from neutronctl.common.options import cluster_options, connect, file_options, find_resource, target_options

if TYPE_CHECKING:
    from crds.reading.sources import Source
    from neutronctl.backup.claim import Claim


class _WithDefault(click.Group):
    """`backup NAME` is `backup create NAME`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            values = {at + 1 for at, word in enumerate(args) if word in _TAKE_A_VALUE}
            words = [at for at, word in enumerate(args) if at not in values and not word.startswith("-")]
            named = len(words) > 1 and args[words[0]] in self.commands
            args = [args.pop(words[0]) if named else "create", *args]
        return super().parse_args(ctx, args)


_TAKE_A_VALUE = (
    "-n",
    "--namespace",
    "--kubeconfig",
    "--context",
    "--timeout",
    "--cluster-context",
    "--clusters-namespace",
)

timeout_option = click.option(
    "--timeout", type=click.FloatRange(0), default=3600, show_default=True, help="Seconds to wait. The work goes on."
)


@click.group(cls=_WithDefault, subcommand_metavar="NAME | list NAME | get NAME [DUMP] | put NAME FILE")
def command() -> None:
    """Dump the database of the Neutron NAME to the claim of spec.backup, or list or copy the dumps there."""


@command.command()
@click.argument("name")
@timeout_option
@cluster_options
def create(name: str, timeout: float, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Take a backup and wait for it. `backup NAME` is short for this.

    It sets an annotation, as Git can.
    """
    from neutronctl.backup.asking import BackupClient

    with connect(kubeconfig, context) as client:
        dump = BackupClient(client, find_resource(client, name, "neutron", namespace), timeout).back_up()
    click.echo(f"Wrote {dump.name}" if dump.name else "The backup succeeded, and its Job names no dump; see its log")


@command.command("list")
@click.argument("name")
@timeout_option
@cluster_options
def list_(name: str, timeout: float, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """List the dumps on the claim, newest first. A Job reads them."""
    from neutronctl.backup.asking import BackupClient

    with connect(kubeconfig, context) as client:
        backups = BackupClient(client, find_resource(client, name, "neutron", namespace), timeout)
        answer = backups.inspect(None)
    if not answer.dumps:
        click.echo(f"{backups.title} has no dump yet")
        return
    rows = [("DUMP", "RELEASE", "SIZE", "CLOUD")]
    for dump in answer.dumps:
        release = (dump.release or "unknown") + (f" (expanded to {dump.expanded_to})" if dump.expanded_to else "")
        rows.append((dump.name, release, f"{dump.size / 1024:,.0f} KiB", dump.cloud or "this one"))
    widths = column_widths(rows)
    for row in rows:
        click.echo(printable("  ".join(map(str.ljust, row, widths)).rstrip()))
    if more := answer.omitted:
        click.echo(f"... and {more} more: see `kubectl logs -n {backups.namespace} job/{name}-db-dumps`")


def neutron_in(paths: Sequence["Source"], recursive: bool, name: str, namespace: str | None, default: str) -> Json:
    """The Neutron of that name among the files, which may hold it for several namespaces."""
    from crds import documents
    from crds.reading.sources import named
    from neutronctl.common.files import placed_in

    found = [
        each for each in documents.load(paths, recursive=recursive)[0] if (each.kind, each.name) == (NEUTRON.name, name)
    ]
    there = [each for each in found if each.object["metadata"].get("namespace") in (None, namespace or default)]
    if len(chosen := found if len(found) == 1 else there) != 1:
        advice = "; choose one with -n" if found else ""
        raise UserError(f"{named(paths)} has {len(found) or 'no'} Neutrons called {name}{advice}")
    return next(placed_in(chosen, namespace, default))[1]


def _with_claim(copy: Callable[..., None]) -> Callable[..., None]:
    """In place of NAME and the options that say where it is, the command gets its `claim`."""

    @file_options(required=False)
    @click.option("--timeout", type=click.FloatRange(1), default=3600, show_default=True, help="Seconds for it all.")
    @target_options
    @cluster_options
    @functools.wraps(copy)
    def with_claim(*, name: str, namespace: str | None, kubeconfig: str | None, **given: Any) -> None:
        from neutronctl.backup.claim import Claim
        from neutronctl.common.clusters import RegisteredClusters

        paths, recursive = given.pop("paths"), given.pop("recursive")
        with (
            connect(kubeconfig, given.pop("context")) as client,
            RegisteredClusters(client, given.pop("clusters_namespace"), given.pop("contexts"), kubeconfig) as view,
        ):
            in_file = neutron_in(paths, recursive, name, namespace, view.namespace) if paths else None
            copy(claim=Claim(in_file or find_resource(client, name, "neutron", namespace), view), **given)

    return with_claim


@command.command()
@click.argument("name")
@click.argument("dump", default="")
@click.option("-o", "--output", type=click.Path(), default=".", help="A folder, or a new file.")
@_with_claim
def get(claim: "Claim", dump: str, output: str, timeout: float) -> None:
    """Copy DUMP, or the newest dump, to this machine, and check it.

    With -f or -k the Neutron is read from files, so it need not be in the cluster.
    """
    from neutronctl.backup import copying

    if output.endswith("/") and not Path(output).is_dir():
        raise UserError(f"there is no folder {output}")
    path, checksum = copying.get(claim, dump, Path(output), timeout)
    click.echo(printable(f"Wrote {path}, which is whole and has the SHA-256 {checksum}"))


@command.command()
@click.argument("name")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--of-cloud", default="", metavar="CLOUD", help="Accept a dump of this other cloud.")
@_with_claim
def put(claim: "Claim", file: Path, of_cloud: str, timeout: float) -> None:
    """Check the dump in FILE and copy it to the claim, where `restore` finds it. No backup prunes it for a week.

    With -f or -k the Neutron is read from files, so it need not be in the cluster.
    """
    from neutronctl.backup import copying

    stored = copying.put(claim, file, of_cloud.strip(), timeout)
    click.echo(printable(f"Claim {claim.name} {'now has' if stored else 'already has'} {file.name}"))
