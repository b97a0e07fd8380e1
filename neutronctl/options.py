"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from kube.blocking import BlockingClient

F = TypeVar("F", bound=Callable[..., Any])


def cluster_options(command: F) -> F:
    """Adds the parameters `namespace`, `kubeconfig` and `context`, which work as in kubectl."""
    command = click.option("--context", help="The kubeconfig context to use.")(command)
    command = click.option("--kubeconfig", type=click.Path(dir_okay=False), help="The kubeconfig file.")(command)
    return click.option("-n", "--namespace", help="The namespace; by default the context's.")(command)


def _pairs(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = dict(value.partition("=")[::2] for value in values)
    if not all((*pairs, *pairs.values())):
        raise click.BadParameter("write it as CLUSTER=CONTEXT")
    return pairs


def target_options(command: F) -> F:
    """Adds the parameters `contexts` and `clusters_namespace`, which say how target clusters are reached."""
    command = click.option(
        "--clusters-namespace", default="c5c3-clusters", show_default=True, help="Where clusters are registered."
    )(command)
    return click.option(
        "--cluster-context",
        "contexts",
        multiple=True,
        callback=_pairs,
        metavar="CLUSTER=CONTEXT",
        help="Reach a target cluster through your own context, not its registration. Repeatable.",
    )(command)


def connect(kubeconfig: str | None, context: str | None) -> "BlockingClient":
    """A client to use in a `with` block. `client.credentials.namespace` is the context's namespace."""
    from kube import credentials
    from kube.blocking import BlockingClient

    return BlockingClient(credentials.load(kubeconfig, context))
