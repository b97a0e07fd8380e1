"""Finding rollouts, and following one to its end."""

import time
from collections.abc import Iterator

from rich.console import Console
from rich.live import Live

from components.rollouts import rollout_status
from kube.blocking import BlockingClient
from kube.errors import ApiError, KubeError
from kube.kinds import CLUSTER_ROLLOUT, ROLLOUT, Json, Kind, kind_of
from neutron_base.errors import UserError
from neutronctl.rollout.progress import draw

_POLL_SECONDS = 0.5
_LONGEST_OUTAGE = 120.0


def find(client: BlockingClient, namespace: str | None, name: str | None) -> Json:
    """A NeutronRollout comes before a ClusterNeutronRollout. Without a name, the only one."""
    namespace = namespace or client.credentials.namespace
    prefix, _, bare = (name or "").rpartition("/")
    if prefix not in ("", "cluster"):
        raise UserError(f"{name} is no rollout's name; write NAME, with -n, or cluster/NAME")
    fields = f"metadata.name={bare}" if bare else ""
    if bare and not prefix and (rollout := client.get(ROLLOUT, namespace, bare)):
        return rollout
    rollouts = [] if prefix else _listed(client, ROLLOUT, namespace, fields)
    if not rollouts:
        try:
            rollouts = _listed(client, CLUSTER_ROLLOUT, None, fields)
        except (ApiError, _NoCrdError) as error:
            if prefix or (isinstance(error, ApiError) and error.status != 403):
                raise
    if len(rollouts) > 1:
        names = ", ".join(each["metadata"]["name"] for each in rollouts)
        where = f"namespace {namespace}" if rollout_status.namespace_of(rollouts[0]) else "the cluster"
        raise UserError(f"{where} has several rollouts; name one of {names}")
    if not rollouts:
        title = f"ClusterNeutronRollout {bare}" if prefix else f"NeutronRollout {namespace}/{name}"
        raise UserError(f"{title} does not exist" if name else f"there is no NeutronRollout in namespace {namespace}")
    return rollouts[0]


def every(client: BlockingClient, namespace: str | None) -> list[Json]:
    """Those of the namespace or of all, and the ClusterNeutronRollouts if the caller may list them."""
    rollouts = _listed(client, ROLLOUT, namespace, "")
    try:
        return [*_listed(client, CLUSTER_ROLLOUT, None, ""), *rollouts]
    except (ApiError, _NoCrdError) as error:
        if isinstance(error, ApiError) and error.status != 403:
            raise
    return rollouts


class _NoCrdError(UserError):
    pass


def _listed(client: BlockingClient, kind: Kind, namespace: str | None, fields: str) -> list[Json]:
    try:
        return client.list(kind, namespace, fields=fields)
    except ApiError as error:
        if error.status != 404:
            raise
        install = "neutronctl crds | kubectl apply --server-side -f -"
        raise _NoCrdError(f"the cluster has no CRD for {kind.name}; run `{install}`") from None


def follow(client: BlockingClient, rollout: Json, console: Console) -> Json:
    """The rollout once it is over. A terminal is redrawn; a pipe gets a new drawing for each change."""
    if console.is_terminal:
        with Live(console=console, auto_refresh=False) as live:
            for latest in _versions(client, rollout):
                live.update(draw(latest), refresh=True)
        return latest
    shown = ""
    for latest in _versions(client, rollout):
        if (drawing := draw(latest)).plain != shown:
            console.print(*([""] if shown else []), drawing, sep="\n")
            shown = drawing.plain
    return latest


def _versions(client: BlockingClient, rollout: Json) -> Iterator[Json]:
    """A rollout runs for hours, so an API server's restart does not end this."""
    namespace, name, uid = (rollout["metadata"].get(key, "") for key in ("namespace", "name", "uid"))
    answered = time.monotonic()
    yield rollout
    while not rollout_status.is_over(rollout):
        time.sleep(_POLL_SECONDS)
        try:
            newest = client.get(kind_of(rollout), namespace, name)
        except KubeError as error:
            refused = isinstance(error, ApiError) and error.status in (401, 403)
            if refused or time.monotonic() - answered > _LONGEST_OUTAGE:
                raise
            continue
        answered = time.monotonic()
        if newest is None or newest["metadata"]["uid"] != uid:
            raise UserError(f"{rollout_status.full_title(rollout)} was deleted before it ended")
        if newest != rollout:
            yield (rollout := newest)
