"""`neutronctl rehearse`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from crds.annotations import REHEARSE
from kube.kinds import Json
from kube.objects import condition, dig
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.backup import neutron_in, timeout_option
from neutronctl.common.options import cluster_options, connect, file_options, find_resource

if TYPE_CHECKING:
    from crds.reading.sources import Source


@click.command()
@click.argument("name")
@click.option("--release", help="Try this release. Without --image, it is also the image's tag.")
@click.option("--image", help="Try this image. Without --release, a tag such as 2026.2 names the release.")
@file_options(required=False)
@timeout_option
@cluster_options
def command(
    name: str,
    release: str | None,
    image: str | None,
    paths: Sequence["Source"],
    recursive: bool,
    timeout: float,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Try a change of the Neutron NAME on a copy of its newest dump: the migrations, the new API, and the old one.

    The change is the one that you give, or else the held edit. With neither, this is a restore drill. It sets an
    annotation, as Git can, and leaves the spec and the cloud alone. It exits 1 if the rehearsal fails.
    """
    from components.neutron.database.backup.state import REHEARSED
    from components.neutron.database.rehearsal import reports
    from components.neutron.database.rehearsal.serving import request_id
    from crds.values import rehearsal_request
    from neutronctl.backup.asking import BackupClient, new_suffix

    def state() -> str | None:
        if backups.backup.rehearsal.request != request_id(value):
            return backups.obstacle()
        running = backups.backup.rehearsal.result == "Running"
        return (dig(condition(backups.resource, REHEARSED), "message") or "Rehearsing") if running else None

    with connect(kubeconfig, context) as client:
        in_file = neutron_in(paths, recursive, name, namespace, client.credentials.namespace) if paths else None
        resource = find_resource(client, name, "neutron", dig(in_file, "metadata", "namespace") or namespace)
        given = _of_file(in_file) if in_file else {}
        given |= _of_flags(resource["spec"] | given, release, image)
        backups = BackupClient(client, resource, timeout)
        backups.ask(REHEARSE, value := rehearsal_request.value(given, new_suffix()))
        backups.follow(REHEARSE, value, state)
    result = backups.backup.rehearsal
    for line in reports.lines(result):
        click.echo(printable(line))
    if result.result != "Passed":
        raise UserError(printable(reports.summary(result)))
    click.echo(printable(f"{reports.title(result)} passed"))


def _of_file(resource: Json) -> Json:
    """Only the options that a rehearsal takes over, so that no password gets into the annotation."""
    from components.neutron.database.rehearsal.change import carried
    from crds.values.rehearsal_request import FIELDS

    spec = resource["spec"]
    return {field: spec.get(field) for field in FIELDS} | {"extraConfig": carried(spec.get("extraConfig") or {})}


def _of_flags(spec: Json, release: str | None, image: str | None) -> Json:
    from components.neutron.database.jobs import release_of
    from crds.blocks.workloads import Image

    if release is None and image is None:
        return {}
    if image is None:
        image = f"{spec['image']['repository']}:{release}"
    if not (parsed := Image.parse(image)).is_valid:
        raise UserError(f"{image!r} is no image with a tag or a digest, such as registry.example/neutron:2026.2")
    fields = parsed.model_dump(exclude_none=True) | {k: v for k, v in spec["image"].items() if k == "pullPolicy"}
    return {"openStackRelease": release or str(release_of(image) or spec["openStackRelease"]), "image": fields}
