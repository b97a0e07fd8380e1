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


def connect(kubeconfig: str | None, context: str | None) -> "BlockingClient":
    """A client to use in a `with` block. `client.credentials.namespace` is the context's namespace."""
    from kube import credentials
    from kube.blocking import BlockingClient

    return BlockingClient(credentials.load(kubeconfig, context))
