"""`neutronctl rollout`."""

import time
from typing import TYPE_CHECKING

import click

from crds.annotations import ABORT, PROMOTE, RETRY
from kube.kinds import ROLLOUT_KINDS, Json, kind_of
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.options import cluster_options, connect, file_options, patience_option, target_options

if TYPE_CHECKING:
    from crds.reading.sources import Source
    from kube.blocking import BlockingClient


@click.group()
def command() -> None:
    """Plan, list, follow, promote or abort a change to many Neutrons and agents.

    NAME is a NeutronRollout of the namespace, or else a ClusterNeutronRollout. `cluster/NAME` is always the latter.
    """


@command.command()
@file_options(required=True)
@patience_option
@target_options
@cluster_options
def plan(
    paths: "tuple[Source, ...]",
    recursive: bool,
    patience: int,
    contexts: dict[str, str],
    clusters_namespace: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Print the waves of a rollout, with a preview of each target. Nothing is changed.

    Targets that fare alike are shown once. Exit 0 when nothing changes, 2 when something does, 1 on an obstacle.
    """
    from crds import documents
    from crds.reading.sources import named
    from neutronctl.common.clusters import RegisteredClusters
    from neutronctl.common.files import placed_in
    from neutronctl.rollout import planning

    found, warnings = documents.load(paths, recursive=recursive)
    rollouts = [document for document in found if kind_of(document.object) in ROLLOUT_KINDS]
    if len(rollouts) != 1:
        raise UserError(
            f"expected one NeutronRollout or ClusterNeutronRollout in {named(paths)}, and found {len(rollouts)}"
        )
    with (
        connect(kubeconfig, context) as client,
        RegisteredClusters(client, clusters_namespace, contexts, kubeconfig, patience) as view,
    ):
        ((_, rollout),) = placed_in(rollouts, namespace, view.namespace)
        planned = planning.plan(rollout, view, lambda line: click.echo(line, err=True))
    planned.warnings[:0] = map(str, warnings)
    click.echo(planning.draw(planned))
    raise click.exceptions.Exit(planned.exit_status)


@command.command("list")
@click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")
@cluster_options
def list_(all_namespaces: bool, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """List the NeutronRollouts of the namespace and every ClusterNeutronRollout, each with where it stands."""
    from rich.console import Console

    from neutronctl.rollout import following, progress

    with connect(kubeconfig, context) as client:
        scope = None if all_namespaces else namespace or client.credentials.namespace
        rollouts = following.every(client, scope)
    none = f"No rollout in {f'namespace {scope}' if scope else 'any namespace'}."
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    console.print(progress.listing(rollouts, time.time()) if rollouts else none)


@command.command()
@click.argument("name", required=False)
@click.option("-w", "--watch", is_flag=True, help="Follow it until it, or its round, ends.")
@cluster_options
def status(name: str | None, watch: bool, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Draw a rollout's progress by wave and cluster.

    NAME may be left out if the namespace has one rollout. Exits with 1 if it is Failed, RolledBack or Aborted.
    """
    from rich.console import Console

    from components.rollouts import rollout_status
    from neutronctl.rollout import following, progress

    console = Console(highlight=False, markup=False)
    console.soft_wrap = not console.is_terminal
    with connect(kubeconfig, context) as client:
        rollout = following.find(client, namespace, name)
        if watch:
            rollout = following.follow(client, rollout, console)
        else:
            console.print(progress.draw(rollout))
    if rollout_status.phase_of(rollout) in ("Failed", "RolledBack", "Aborted"):
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("name")
@cluster_options
def promote(name: str, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Approve the wave that the rollout NAME waits at.

    It sets an annotation for that one wave. Git can set the same annotation.
    """
    from components.rollouts import rollout_status
    from neutronctl.rollout.following import find

    with connect(kubeconfig, context) as client:
        rollout = find(client, namespace, name)
        title, stored = rollout_status.full_title(rollout), rollout.get("status") or {}
        if rollout_status.reason_of(rollout) != rollout_status.AWAITING_PROMOTION:
            detail = "".join(f"\n{printable(line)}" for line in stored.get("message", "").splitlines())
            raise UserError(f"no wave of {title} waits for approval: it is {rollout_status.phase_of(rollout)}{detail}")
        waves = dict.fromkeys([*rollout_status.promoted_waves(rollout), stored["currentWave"]])
        _annotate(
            client,
            rollout,
            PROMOTE,
            ",".join(rollout_status.for_this_round(rollout, wave) for wave in waves),
        )
    click.echo(f"Approved wave {printable(stored['currentWave'])} of {title}")


@command.command()
@click.argument("name")
@click.option("--rollback", is_flag=True, help="Also take back what it has changed. Works on a halted rollout too.")
@cluster_options
def abort(name: str, rollback: bool, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """End the rollout NAME, or its round. No further target starts, and those changed stay so without --rollback."""
    from components.rollouts import rollout_status
    from neutronctl.rollout.following import find

    with connect(kubeconfig, context) as client:
        rollout = find(client, namespace, name)
        title, phase = rollout_status.full_title(rollout), rollout_status.phase_of(rollout)
        if phase in rollout_status.FINISHED and not (rollback and rollout_status.can_roll_back(rollout)):
            advice = ""
            if rollback:
                how = "another rollout" if rollout_status.has_patches(rollout) else "a revert"
                advice = f"; undo it with {how}" if phase == "Succeeded" else ", and has nothing left to restore"
            raise UserError(f"{title} has already ended as {phase}{advice}")
        request = rollout_status.for_this_round(rollout, rollout_status.ROLLBACK if rollback else rollout_status.HALT)
        _annotate(client, rollout, ABORT, request)
    follow = f"neutronctl rollout status {rollout_status.arguments_of(rollout)} --watch"
    click.echo(f"Asked {title} to {'roll back' if rollback else 'stop'}; follow it with `{follow}`")


@command.command()
@click.argument("name")
@cluster_options
def retry(name: str, namespace: str | None, kubeconfig: str | None, context: str | None) -> None:
    """Start a new round of the rollout NAME with the same commit, from its first wave."""
    from components.rollouts import rollout_status
    from neutronctl.rollout.following import find

    with connect(kubeconfig, context) as client:
        rollout = find(client, namespace, name)
        if rollout_status.has_patches(rollout):
            raise UserError(
                f"{rollout_status.full_title(rollout)} has patches, and so no rounds; delete it and create it again"
            )
        _annotate(client, rollout, RETRY, rollout_status.for_this_round(rollout, "retry"))
    click.echo(f"Asked {rollout_status.full_title(rollout)} for round {rollout_status.round_of(rollout) + 1}")


def _annotate(client: "BlockingClient", rollout: Json, key: str, value: str) -> None:
    from components.rollouts import rollout_status

    metadata = rollout["metadata"]
    change = {"uid": metadata["uid"], "annotations": {key: rollout_status.with_plain_words(rollout, key, value)}}
    client.patch(kind_of(rollout), metadata.get("namespace"), metadata["name"], {"metadata": change})
