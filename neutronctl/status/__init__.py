"""`neutronctl status`."""

import click

from neutronctl.common.options import patience_option, target_options


@click.command()
@click.argument("name", required=False)
@click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace, and show revisions.")
@click.option("-w", "--watch", is_flag=True, help="Keep it up to date, until Ctrl-C.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON. With --watch, one line for each change.")
@click.option("-n", "--namespace", help="The namespace; by default each context's.")
@click.option("--kubeconfig", type=click.Path(dir_okay=False), help="The kubeconfig file.")
@click.option("--context", "regions", multiple=True, help="A kubeconfig context to ask. Repeatable.")
@click.option("--target-context", help="Your context for every target cluster.")
@patience_option
@target_options
def command(
    name: str | None,
    all_namespaces: bool,
    watch: bool,
    as_json: bool,
    namespace: str | None,
    kubeconfig: str | None,
    regions: tuple[str, ...],
    target_context: str | None,
    patience: int,
    contexts: dict[str, str],
    clusters_namespace: str,
) -> None:
    """Say whether the Neutrons and agents serve, and what they wait for.

    With NAME it adds the causes: missing inputs, refused and failing pods, the end of a failed Job's log, and the
    fields that others have added to the children. A target cluster is read through your context of its name, or else
    through its registration. It exits 0 whether or not they serve; `neutronctl doctor` fails if one does not.
    """
    from kube.blocking import entered
    from neutronctl.status import printing
    from neutronctl.status.reading import Fleet, Query

    with_children = bool(name) and not as_json
    query = Query(
        kubeconfig,
        namespace,
        all_namespaces,
        name,
        clusters_namespace,
        contexts,
        target_context,
        with_children,
        patience,
    )
    with entered(Fleet(list(dict.fromkeys(regions)) or [None], query)) as fleet:
        (printing.watch if watch else printing.once)(fleet, query, as_json=as_json)
