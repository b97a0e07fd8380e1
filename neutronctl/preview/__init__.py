"""`neutronctl preview`."""

import json
import signal
import sys
from typing import TYPE_CHECKING

import click

from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.options import cluster_options, connect, file_options, patience_option, target_options

if TYPE_CHECKING:
    from components.judge import Risk
    from crds.reading.sources import Source


@click.command("preview")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@file_options(required=False)
@click.option("-A", "--all-namespaces", is_flag=True, help="Without -f or -k: look for drift in every namespace.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in a format that is stable.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--assume-approved", is_flag=True, help="Take each migration as approved, and check its writes too.")
@click.option("--field-manager", default="", metavar="NAME", help="Who applies the files, if that is not evident.")
@click.option("--inputs-on", metavar="CLUSTER", help="The target cluster that the files' Secrets are applied to.")
@click.option(
    "--fail-on",
    type=click.Choice(["none", "restart", "schema", "irreversible", "data-loss"]),
    help="Exit 3 if the risk is at or above this level, and 0 below it.",
)
@click.option("--prune", is_flag=True, help="Also delete the live resources, within -n or -l, that the files lack.")
@click.option("-l", "--selector", default="", metavar="LABELS", help="The live resources that --prune may delete.")
@patience_option
@target_options
@cluster_options
def command(
    names: tuple[str, ...],
    paths: "tuple[Source, ...]",
    recursive: bool,
    all_namespaces: bool,
    as_json: bool,
    markdown: bool,
    assume_approved: bool,
    field_manager: str,
    inputs_on: str | None,
    contexts: dict[str, str],
    clusters_namespace: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
    fail_on: "Risk | None" = None,
    prune: bool = False,
    selector: str = "",
    patience: int | None = None,
) -> None:
    """Show what the operator would do if the files were applied. Nothing is changed.

    For each resource: the stages, the fields and config lines that change, the pods that restart and why, the
    migrations, and where it would stop. A Secret in the files shows its rotation. Without -f or -k, it shows what
    the operator has yet to do or to repair, for the named resources or for all.

    Exit 0 when nothing changes, 2 when something does, 1 on an error or a refusal; see also --fail-on.
    """
    if as_json and markdown:
        raise click.UsageError("choose one of --json and --markdown")
    if paths and (names or all_namespaces):
        raise click.UsageError("the files say which resources to preview; give neither a name nor -A with -f or -k")
    if prune and not (paths and (namespace or selector)):
        raise click.UsageError("--prune needs -f or -k, and -n or -l to say which live resources the files stand for")
    if selector and not prune:
        raise click.UsageError("-l only limits --prune")

    from neutronctl.common.clusters import RegisteredClusters
    from neutronctl.preview import markdown as markdown_form
    from neutronctl.preview import selection, text
    from stacks.preview import report
    from stacks.preview.deletion import preview_deletion
    from stacks.preview.previewer import preview

    # A CI job that is cancelled must not leave the scratch stack behind.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        documents = selection.read(paths, recursive, may_be_empty=prune) if paths else []
        with (
            connect(kubeconfig, context) as client,
            RegisteredClusters(client, clusters_namespace, contexts, kubeconfig, patience) as view,
        ):
            in_scope = selection.in_scope(view, namespace, selector) if prune else []
            view.ask_ahead(in_scope)
            if paths:
                chosen = selection.from_files(documents, view, namespace, field_manager, inputs_on)
            else:
                chosen = selection.from_cluster(view, None if all_namespaces else namespace or view.namespace, names)
            pruned = selection.pruned(chosen, in_scope)
            view.ask_ahead(chosen.resources)
            view.verify([*chosen.resources, *pruned])
            results = preview(chosen.resources, view, chosen.inputs, approved=assume_approved, progress=_progress)
            results = [*chosen.narrow(results), *(preview_deletion(each, view) for each in pruned)]
    except UserError as error:
        if as_json:
            click.echo(json.dumps(report.as_json([], [], str(error)), indent=2))
        raise
    if as_json:
        click.echo(json.dumps(report.as_json(results, chosen.warnings), indent=2))
    else:
        click.echo((markdown_form if markdown else text).of_all(results, chosen.warnings))
    raise SystemExit(report.exit_status(results, fail_on))


def _progress(line: str) -> None:
    click.echo(printable(line), err=True)
