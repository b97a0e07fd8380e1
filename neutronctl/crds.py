"""`neutronctl crds`."""

from importlib.resources import files

import click


@click.command("crds")
def command() -> None:
    """Print the CustomResourceDefinitions.

    \b
    Install or update them with:
      neutronctl crds | kubectl apply --server-side -f -
    """
    for manifest in sorted(files("crds").joinpath("manifests").iterdir(), key=lambda entry: entry.name):
        click.echo("---\n" + manifest.read_text(encoding="utf-8"), nl=False)
