"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from kube.kinds import AGENT, NEUTRON, Json
from neutron_base.errors import UserError

if TYPE_CHECKING:
    from kube.blocking import BlockingClient

F = TypeVar("F", bound=Callable[..., Any])

CLUSTERS_NAMESPACE = "c5c3-clusters"
PATIENCE_SECONDS = 4
PULL_POLICIES = ("Always", "IfNotPresent", "Never")
_KINDS = {"neutron": NEUTRON, "agent": AGENT}
_FILE_HELP = "A file, a folder or -. Repeatable."
_KUSTOMIZE_HELP = "A folder with a kustomization.yaml, which Kustomize builds. Repeatable."


def file_options(*, required: bool) -> Callable[[F], F]:
    """Adds -f, -k and -R, which work as in kubectl. The command gets the parameters `paths` and `recursive`."""

    def decorate(command: F) -> F:
        @click.option("-f", "--filename", "files", multiple=True, metavar="PATH", help=_FILE_HELP)
        @click.option("-k", "--kustomize", "folders", multiple=True, metavar="FOLDER", help=_KUSTOMIZE_HELP)
        @click.option("-R", "--recursive", is_flag=True, help="With -f: read the folders within folders too.")
        @functools.wraps(command)
        def with_paths(*, files: tuple[str, ...], folders: tuple[str, ...], **others: Any) -> Any:
            from crds.reading.sources import Built

            if required and not (files or folders):
                raise click.UsageError("give -f with a file or a folder, or -k with a Kustomize folder")
            if not all((*files, *folders)):
                raise click.UsageError("-f and -k need a path that is not empty")
            return command(paths=(*(Built(folder, _build) for folder in folders), *files), **others)

        return cast(F, with_paths)

    return decorate


def _build(folder: str) -> bytes:
    from stacks.toolchain import kustomize

    return kustomize.build(folder, lambda line: click.echo(line, err=True))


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
        "--clusters-namespace", default=CLUSTERS_NAMESPACE, show_default=True, help="Where clusters are registered."
    )(command)
    return click.option(
        "--cluster-context",
        "contexts",
        multiple=True,
        callback=_pairs,
        metavar="CLUSTER=CONTEXT",
        help="Reach a target cluster through your own context, not its registration. Repeatable.",
    )(command)


patience_option = click.option(
    "--patience",
    type=click.IntRange(1, 3600),
    default=PATIENCE_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="How long a target cluster may answer nothing at all before it counts as down.",
)


def connect(kubeconfig: str | None, context: str | None) -> "BlockingClient":
    """A client to use in a `with` block. `client.credentials.namespace` is the context's namespace."""
    from kube import credentials
    from kube.blocking import BlockingClient

    return BlockingClient(credentials.load(kubeconfig, context))


def confirmed(question: str) -> bool:
    """The end of the input counts as no."""
    try:
        return click.confirm(question)
    except click.Abort:
        return False


def resource_options(command: F) -> F:
    """For a command with the argument NAME. In its place it gets `resource`, and an open `view` of the clusters."""

    @click.option("--kind", type=click.Choice(list(_KINDS)), help="Which one, if both kinds have that name.")
    @target_options
    @cluster_options
    @functools.wraps(command)
    def with_resource(*, kubeconfig: str | None, context: str | None, **given: Any) -> Any:
        from neutronctl.common.clusters import RegisteredClusters

        with (
            connect(kubeconfig, context) as client,
            RegisteredClusters(client, given.pop("clusters_namespace"), given.pop("contexts"), kubeconfig) as view,
        ):
            resource = find_resource(client, given.pop("name"), given.pop("kind"), given.pop("namespace"))
            return command(resource=resource, view=view, **given)

    return cast(F, with_resource)


def find_resource(client: "BlockingClient", name: str, kind: str | None, namespace: str | None) -> Json:
    """The one Neutron or agent that a command's arguments name."""
    namespace, kinds = namespace or client.credentials.namespace, [_KINDS[kind]] if kind else list(_KINDS.values())
    found = [resource for each in kinds if (resource := client.get(each, namespace, name))]
    if not found:
        raise UserError(f"no {' or '.join(each.name for each in kinds)} is called {name} in namespace {namespace}")
    if len(found) > 1:
        raise UserError(f"a Neutron and an agent are both called {namespace}/{name}; choose one with --kind")
    return found[0]
