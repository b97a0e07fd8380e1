"""One resource of the stack, with all that is known of it before anything is changed."""

import contextlib
from collections.abc import Iterator

import pulumi

from components.forecast import Forecast, forecast
from components.neutron.database.jobs import ending
from components.plan.ownership import Owner
from components.plan.result import PlanStop
from components.plan.view import OwnerKey, View
from crds import admission
from crds.annotations import ORPHAN
from kube.kinds import JOB, NEUTRON, Json
from kube.objects import annotation, dig
from neutron_base.errors import UserError
from stacks.connection import provider_inputs
from stacks.standalone import guards, manifests
from stacks.standalone.clusters import Clusters
from stacks.standalone.config import RunOptions, address
from stacks.standalone.record import Record
from stacks.standalone.state import Stored
from stacks.standalone.writer import Writer


@contextlib.contextmanager
def concerning(key: OwnerKey) -> Iterator[None]:
    """Names the resource in a refusal."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {error}") from None


def check_removals(removed: list[Stored], config: RunOptions, clusters: Clusters) -> None:
    """For the trees that are no longer declared."""
    for tree in removed:
        with concerning(tree.key):
            guards.may_remove(tree, config, clusters)


class StackResource:
    def __init__(self, resource: Json, stored: Stored, config: RunOptions, clusters: Clusters, view: View) -> None:
        self.config, self.stored, self.clusters, self.settings = config, stored, clusters, config.settings()
        self.owner = Owner.of(resource, self.settings.stack)
        self.client = clusters.client(self.owner.cluster)
        self.leaving = address(self.owner.key) in config.hand_over
        self.suspended = bool(dig(resource, "spec", "suspend"))
        guards.same_cluster(stored, provider_inputs(self.client.credentials, self.owner.cluster), self.client)
        self.record = Record(self.owner, self.client)
        jobs = view.related(self.owner.cluster, JOB, self.owner.key)
        self.reruns = {job["metadata"]["uid"] for job in jobs if ending(job) == "Failed"}
        """Starting an update is the request to run the failed Jobs again. One that fails during the run ends it."""
        # Without its record an installed cloud would pass for a new one, which any release may be installed over.
        remembered = stored.outputs.get("status") if stored.children else None
        self.document = resource | {"status": self.record.status or dict(remembered or {})}

    def check(self, view: View, *, inputs_may_come: bool = False) -> Forecast:
        """Raises whatever would stop the resource short, but for an approval: the steps before one are wanted."""
        manifests.admit(self.document, self.record.spec, self.client)
        expected = forecast(self.document, view, self.settings, rerun=self.reruns)
        stop = expected.stop
        passes = stop and (stop.kind == "approval" or (inputs_may_come and stop.missing))
        if stop and not passes and not self.suspended:
            raise UserError(str(stop))
        guards.still_ours(self.stored, self.owner, self.client)
        return expected

    def writer(self, name: str = "", opts: pulumi.ResourceOptions | None = None) -> Writer:
        """Registers the root, with a component's name and options if they are given."""
        guards.keep_schema(self.stored, self.owner, self.client)
        orphaned = annotation(self.document, ORPHAN) == "true"
        return Writer(
            self.stored,
            self.client,
            self.owner.cluster,
            retain=self.leaving or orphaned or bool(opts and opts.retain_on_delete),
            name=name,
            opts=opts,
        )

    def explain(self, stop: PlanStop) -> str:
        """With advice that fits a stack."""
        if not stop.migration:
            return str(stop)
        image = admission.neutron_spec(self.document).image.reference
        advice = self.config.advice.approve(address(self.owner.key), stop.migration.lower(), stop.approval or image)
        waits = f"{stop.migration} with {image} waits for approval"
        cause, said, _ = stop.message.partition(waits)
        return f"{stop.reason}: {cause if said else ''}{waits}; {advice}"

    def outputs(self) -> Json:
        status = self.document["status"]
        shown = {"cluster": self.owner.cluster, "image": status.get("installedImage")}
        if self.owner.key.kind == NEUTRON.name:
            shown |= {name: status.get(name) for name in ("endpoint", "targetRelease", "upgradePhase")}
            shown["release"] = status.get("installedRelease")
        elif shown["image"] == admission.agent_spec(self.document).image.reference:
            shown["release"] = self.document["spec"]["openStackRelease"]
        return {name: value for name, value in shown.items() if value}
