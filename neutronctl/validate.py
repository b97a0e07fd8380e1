"""`neutronctl validate`."""

import click

from crds import documents
from crds.reading.sources import Source, named, texts
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.formatting import counted
from neutronctl.common.options import file_options


@click.command("validate")
@file_options(required=True)
@click.option("--warnings-as-errors", is_flag=True, help="Exit 1 on a warning too.")
def command(paths: tuple[Source, ...], recursive: bool, warnings_as_errors: bool) -> None:
    """Check resources in files, without a cluster.

    It refuses what the API server and the webhooks would refuse to create, but cannot know whether a PriorityClass
    exists. Other kinds are passed over. Exit 0 when there is a resource and all are valid, else 1.
    """
    found: list[documents.Document] = []
    unreadable = 0
    for name, text in texts(paths, recursive):
        try:
            found += documents.parse(text, name)
        except UserError as error:
            unreadable += 1
            _say("error", "red", printable(str(error)))
    ours = [document for document in found if document.ours]
    if not (ours or unreadable):
        what = f"no Neutron, NeutronMetadataAgent or rollout among the {counted(len(found), 'object')}"
        raise UserError(f"{what if found else 'no objects'} in {named(paths)}")
    faults, warnings = documents.admit(found)
    for fault in faults:
        _say("error", "red", str(fault))
    for warning in warnings:
        _say("warning", "yellow", str(warning))
    refused = {id(fault.document) for fault in faults}
    for document in ours:
        if id(document) not in refused:
            _say("valid", "green", printable(f"{document.file}: {document.kind}/{document.name}"))
    counts = (
        f"{len(ours) - len(refused)} valid, {len(refused)} refused",
        _count(len(warnings), "warning"),
        _count(unreadable, "unreadable file"),
        _count(len(found) - len(ours), "other object", " passed over"),
    )
    click.echo(", ".join(filter(None, counts)))
    if faults or unreadable or (warnings and warnings_as_errors):
        raise SystemExit(1)


def _say(label: str, colour: str, text: str) -> None:
    click.echo(f"{click.style(label + ':', fg=colour, bold=True)} {text}")


def _count(number: int, noun: str, after: str = "") -> str:
    return counted(number, noun) + after if number else ""
