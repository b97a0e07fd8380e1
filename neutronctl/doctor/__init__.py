"""`neutronctl doctor`. It only reads, and sends dry runs and access reviews, which store nothing."""

from collections import Counter

import click

from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.options import cluster_options, connect

_MARKS = {"ok": ("ok", "green"), "warn": ("warn", "yellow"), "fail": ("FAIL", "red")}


@click.command("doctor")
@cluster_options
@click.option("--clusters-namespace", help="Where clusters are registered; by default where the operator looks.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
def command(
    namespace: str | None, kubeconfig: str | None, context: str | None, clusters_namespace: str | None, strict: bool
) -> None:
    """Check an installation and say what to fix.

    It checks the toolchain, the CRDs, the operator's pods and rights, the webhooks, shards, each target cluster, and
    that every Neutron and agent serves. It warns of an OVNCentral that does not allow a Neutron's namespace. Without -n
    it looks at the resources of all namespaces. It changes nothing, and exits 1 if a check fails.
    """
    from kube.blocking import run
    from neutronctl.doctor import checks
    from neutronctl.doctor.findings import Diagnosis

    seen: Counter[str] = Counter()

    def show(finding: Diagnosis) -> None:
        seen[finding.level] += 1
        mark, colour = _MARKS[finding.level]
        click.echo(f"{click.style(mark.ljust(4), colour)}  {printable(f'{finding.subject}: {finding.text}')}")
        if finding.fix:
            click.echo(f"      fix: {printable(finding.fix)}")

    show(checks.toolchain())
    try:
        with connect(kubeconfig, context) as client:
            run(checks.cluster(client.asynchronous, kubeconfig, namespace, clusters_namespace, show))
    except UserError as error:
        show(
            Diagnosis("fail", "management", str(error), "choose the management cluster with --kubeconfig and --context")
        )
    click.echo(f"\n{seen['ok']} passed, {seen['warn']} warned, {seen['fail']} failed")
    if seen["fail"] or (strict and seen["warn"]):
        raise click.exceptions.Exit(1)
