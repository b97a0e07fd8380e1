"""`neutronctl setup`: install the toolchain, or carry it to another machine."""

from pathlib import Path

import click


def report(line: str) -> None:
    """Progress goes to standard error, so that standard output can be evaluated or piped."""
    click.echo(line, err=True)


@click.command("setup")
@click.option(
    "--export",
    "export_to",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the toolchain to this file, for a machine with no network.",
)
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Install from a file that --export wrote, in place of what is installed.",
)
@click.option("--force", is_flag=True, help="Install again, even if the cache has it.")
def command(export_to: Path | None, source: Path | None, force: bool) -> None:
    """Install the pinned Pulumi toolchain into the user's cache.

    A fitting pulumi that you already have is copied. Else the official release is downloaded, and if that cannot be
    reached it is built from Go modules. Other commands do this by themselves when they need to.

    \b
    NEUTRONCTL_CACHE        the cache (default: ~/.cache/pulumi-neutron)
    NEUTRONCTL_RELEASES     a mirror of https://github.com for the downloads, or `off`
    NEUTRONCTL_CONDA_FORGE  a mirror of the conda-forge channel
    """
    from stacks.toolchain import bundle, ensure
    from stacks.toolchain.layout import PROVIDER_VERSION

    toolchain = bundle.restore(source, report, replace=True) if source else ensure(report, replace=force)
    click.echo(f"Pulumi {toolchain.version} and the Kubernetes provider {PROVIDER_VERSION} are in {toolchain.root}")
    if export_to:
        report(f"Writing {export_to}")
        bundle.export(toolchain, export_to)
        click.echo(f"On the other machine, run: neutronctl setup --from {export_to.name}")
