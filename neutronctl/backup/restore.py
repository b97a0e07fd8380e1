"""`neutronctl restore`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from crds.annotations import RESTORE
from crds.blocks.backup import Dump
from crds.blocks.workloads import Image
from crds.values.dump_request import DumpRequest
from kube.kinds import Json
from kube.objects import dig, merged
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.backup import timeout_option
from neutronctl.common.options import cluster_options, confirmed, connect, find_resource, target_options

if TYPE_CHECKING:
    from components.judge import Judgement
    from neutronctl.common.clusters import RegisteredClusters


@click.command()
@click.argument("name")
@click.option("--from", "dump", required=True, metavar="DUMP", help="A name that `backup list` shows.")
@click.option("--of-cloud", default="", metavar="CLOUD", help="Accept a dump of this other cloud.")
@click.option("--no-backup", is_flag=True, help="Do not dump what is there first, for a database that cannot be read.")
@click.option("--dry-run", is_flag=True, help="Check the dump, show what would happen, and stop.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@timeout_option
@target_options
@cluster_options
def command(
    name: str,
    dump: str,
    of_cloud: str,
    no_backup: bool,
    dry_run: bool,
    yes: bool,
    timeout: float,
    contexts: dict[str, str],
    clusters_namespace: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Replace the database of the Neutron NAME with a dump, and run the release that the dump was taken on.

    It sets an annotation, and with it the release and the image, as Git can. The API is down until it has ended.
    """
    from neutronctl.backup.asking import BackupClient, new_suffix
    from neutronctl.common.clusters import RegisteredClusters

    try:
        request = DumpRequest(dump.strip(), of_cloud.strip(), not no_backup).checked()
    except ValueError as error:
        raise UserError(printable(str(error))) from None
    with connect(kubeconfig, context) as client:
        backups = BackupClient(client, find_resource(client, name, "neutron", namespace), timeout)
        (found,) = backups.inspect(request).dumps
        with RegisteredClusters(client, clusters_namespace, contexts, kubeconfig) as view:
            change, judgement = _judged(backups.resource, view, found)
        before = backups.resource["spec"]
        for line in _preview(backups.title, backups.resource, found, change, judgement, request.backup):
            click.echo(printable(line))
        if dry_run:
            return
        if not (yes or confirmed("Restore?")):
            raise UserError("nothing was changed; answer yes, or pass --yes")
        backups.ask(RESTORE, value := request.value(new_suffix()), change)
        backups.follow(RESTORE, value, lambda: backups.restore_state(value))
        result = backups.restore
        if result.phase == "Refused":
            if change and not result.overwritten:
                image = dict.fromkeys(change["image"]) | before["image"]
                backups.ask(RESTORE, value, {"openStackRelease": before["openStackRelease"], "image": image})
            raise UserError(
                printable(f"the restore was refused, and it stopped and overwrote nothing: {result.refusal}")
            )
    click.echo(printable(f"{backups.title} runs {backups.status()['installedRelease']} with the data of {found.name}"))
    if result.undo:
        click.echo(printable(f"What was there before is in {result.undo}"))


def _judged(resource: Json, view: "RegisteredClusters", dump: Dump) -> tuple[Json, "Judgement"]:
    """The merge patch that the spec needs, and what the restore then means. Raises UserError if the way is closed."""
    from components.judge import judge
    from components.judge.dumps import image_for
    from crds.admission import neutron_spec

    status = resource.get("status") or {}
    in_force, accepted = (neutron_spec(_version(resource, view, each)) for each in ("inForce", "accepted"))
    change: Json = {}
    judgement = judge(in_force, accepted, status, dump=dump)
    if judgement.objection and dump.release and image_for(dump, status):
        change = _spec_change(dump)
        judgement = judge(in_force, neutron_spec(merged(resource, {"spec": change})), status, dump=dump)
    if judgement.objection:
        raise UserError(printable(f"to restore {dump.name}, {judgement.objection.message}, and run this again"))
    return change, judgement


def _version(resource: Json, view: "RegisteredClusters", pointer: str) -> Json:
    """The resource with the spec of that revision, which a held edit or an undo keeps apart from its own."""
    from neutronctl.revisions import stored

    pointers = dig(resource, "status", "revisions") or {}
    if pointers.get(pointer) in (None, "", pointers.get("requested")):
        return resource
    view.verify([resource])
    return stored.stored_version(resource, stored.records_of(resource, view), pointers[pointer]) or resource


def _spec_change(dump: Dump) -> Json:
    """The merge patch that gives the spec the dump's release and image."""
    image = Image.parse(dump.image)
    parts = {"repository": image.repository, "tag": None if image.digest else image.tag, "digest": image.digest}
    return {"openStackRelease": dump.release, "image": parts}


def _preview(
    title: str, resource: Json, dump: Dump, change: Json, judgement: "Judgement", backup: bool
) -> Iterator[str]:
    release = dump.release or "an unknown release, which is taken to be the spec's"
    yield f"{dump.name} is whole, and holds a schema of {release}. Restoring it to {title} will:"
    pointers = dig(resource, "status", "revisions") or {}
    if change and pointers.get("requested") != pointers.get("accepted"):
        yield f"  - need the whole spec as it stands, also the edit that is held or undone ({pointers['requested']})"
    if change:
        was = dig(resource, "status", "installedRelease") or dig(resource, "spec", "openStackRelease")
        yield f"  - set the release to {dump.release} (from {was}) and the image to {dump.image}"
    yield "  - dump what is in the database now" if backup else "  - NOT dump what is in the database now"
    yield "  - stop the API, the workers and the CronJobs"
    yield "  - empty the schema and load the dump"
    yield "  - make OVN match the dump: delete what the dump lacks, add what OVN lacks, and rewrite what has changed"
    yield f"  - start them again with {dump.image if change else 'the same image'}"
    yield from judgement.reasons
    yield "Instances lose the ports that are newer than the dump, and a port returns to the host that the dump names."
    if change:
        yield "If Git holds this resource, make the same change there, or its next sync takes that back."
