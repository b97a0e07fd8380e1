"""`neutronctl import`.

`layout` finds a cloud's files, and `config_files` reads what its processes see. `fields`, `logins`, `database` and
`mounted` move the options that the spec has fields for. `options` carries or lists the rest, against what the planner
renders for that spec.
"""

import contextlib
import os
from pathlib import Path

import click
import yaml

from crds import releases
from crds.blocks.workloads import Image
from crds.config import catalog
from crds.reading import scalars
from crds.values.release import parse
from kube.kinds import AGENT, NEUTRON, Json
from kube.objects import present
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.importing import fields, logins, mounted, options
from neutronctl.importing.config_files import effective
from neutronctl.importing.draft import Draft, Outcome
from neutronctl.importing.layout import Layout

_VERSIONS = ", ".join(f"{each} for Neutron {releases.facts(each).neutron_series}" for each in releases.known())


class _QuotingDumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """kubectl takes more unquoted words for booleans and numbers than PyYAML does."""
        style = '"' if not text.isprintable() or scalars.plain(text) != text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_QuotingDumper.add_representer(str, _QuotingDumper.represent_text)


@click.command("import")
@click.option(
    "--config",
    "paths",
    multiple=True,
    required=True,
    metavar="PATH",
    help="A config file, a folder of *.conf files, or -. Repeat it in the order in which Neutron reads them.",
)
@click.option("--agent", is_flag=True, help="The files are those of an OVN metadata agent.")
@click.option("--name", help="The resource's name.  [default: neutron, or agent]")
@click.option("-n", "--namespace", help="The namespace to write into each object.")
@click.option(
    "--release",
    type=click.Choice(list(map(str, catalog.releases()))),
    required=True,
    help=f"The release that the cloud runs: {_VERSIONS}.",
)
@click.option("--image", required=True, help="Your image of that release, such as registry.example/neutron:2026.1.")
def command(
    paths: tuple[str, ...], agent: bool, name: str | None, namespace: str | None, release: str, image: str
) -> None:
    """Turn a running cloud's config files into a manifest and its Secrets.

    The resource goes to standard output. Its Secrets go to NAME-secrets.yaml, a new file in the current folder that
    only you can read. Standard error lists each option that was dropped or changed, and what is left for you to supply.
    No cluster is needed.
    """
    with contextlib.suppress(ValueError):
        if (tagged := parse(Image.parse(image).tag or "")) != parse(release):
            raise UserError(f"--image is of {tagged}, and the cloud runs {release}; move in first, and then upgrade")
    known = catalog.load(parse(release)) or {}
    layout = Layout(paths, agent=agent)
    values = effective(layout.texts(), known)
    if not values:
        raise UserError(f"no options in {', '.join(paths)}")
    draft = Draft((AGENT if agent else NEUTRON).name, name or ("agent" if agent else "neutron"), namespace, values)
    parts = Image.parse(image).model_dump(include={"repository", "tag", "digest"})
    draft.spec |= {"openStackRelease": release, "image": present(**parts)}
    layout.report(draft)
    if agent:
        fields.agent(draft)
    else:
        logins.follow_auth_sections(draft, known)
        fields.server(draft)
        mounted.carry(draft, layout.folders)
    options.carry(draft, known)
    secrets_file = Path(f"{draft.name}-secrets.yaml")
    if draft.secrets:
        _write_private(secrets_file, _as_yaml(draft.secret_objects()))
    for note in sorted(dict.fromkeys(draft.notes), key=lambda note: list(Outcome).index(note.outcome)):
        click.echo(printable(str(note)), err=True)
    if draft.secrets:
        click.echo(f"The Secrets are in {secrets_file}. Apply that file too, and keep it out of Git.", err=True)
    click.echo(_as_yaml([draft.resource()]), nl=False)


def _as_yaml(objects: list[Json]) -> bytes:
    return yaml.dump_all(objects, Dumper=_QuotingDumper, sort_keys=False, allow_unicode=True, width=1000).encode()


def _write_private(path: Path, content: bytes) -> None:
    """An existing file may hold other passwords or be open to others, so it is never written to."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
        except OSError:
            path.unlink()
            raise
    except FileExistsError:
        raise UserError(f"{path} exists, and the Secrets go only into a new file; move it away") from None
    except OSError as error:
        raise UserError(f"cannot write the Secrets to {path} in the current folder: {error.strerror}") from None
