"""`neutronctl backup`."""

import click

from neutron_base.redact import printable
from neutronctl.common.formatting import column_widths
from neutronctl.common.options import cluster_options, connect, find_resource


class _WithDefault(click.Group):
    """`backup NAME` is `backup create NAME`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            values = {at + 1 for at, word in enumerate(args) if word in _TAKE_A_VALUE}
            words = [at for at, word in enumerate(args) if at not in values and not word.startswith("-")]
            named = len(words) > 1 and args[words[0]] in self.commands
            args = [args.pop(words[0]) if named else "create", *args]
        return super().parse_args(ctx, args)


_TAKE_A_VALUE = ("-n", "--namespace", "--kubeconfig", "--context", "--timeout")

timeout_option = click.option(
    "--timeout", type=click.FloatRange(0), default=3600, show_default=True, help="Seconds to wait. The work goes on."
)


@click.group(cls=_WithDefault, subcommand_metavar="NAME | list NAME")
def command() -> None:
    """Dump the database of the Neutron NAME to the claim of spec.backup, or list the dumps there."""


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
