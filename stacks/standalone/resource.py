"""One resource of the stack, with all that is known of it before anything is changed."""

import contextlib
from collections.abc import Iterator

import pulumi

from components.forecast import Forecast, Gate, forecast
from components.plan.ownership import Owner
from components.plan.result import PlanStop
from components.plan.view import OwnerKey, View
from crds import admission
from crds.annotations import ORPHAN
from kube.kinds import NEUTRON, Json
from kube.objects import annotation, dig
from neutron_base.errors import UserError
from stacks.connection import provider_inputs
from stacks.standalone import guards, manifests
from stacks.standalone.clusters import Clusters
from stacks.standalone.config import Options, address
from stacks.standalone.record import Record
from stacks.standalone.reruns import Reruns
from stacks.standalone.state import Stored
from stacks.standalone.writer import Writer


@contextlib.contextmanager
def concerning(key: OwnerKey) -> Iterator[None]:
    """Names the resource in a refusal."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {error}") from None


def check_removals(removed: list[Stored], config: Options, clusters: Clusters) -> None:
    """For the trees that are no longer declared."""
    for tree in removed:
        with concerning(tree.key):
            guards.may_remove(tree, config, clusters)


class StackResource:
    def __init__(self, resource: Json, stored: Stored, config: Options, clusters: Clusters, view: View) -> None:
        self.config, self.stored, self.clusters, self.settings = config, stored, clusters, config.settings()
        self.owner = Owner.of(resource, self.settings.stack)
        self.client = clusters.client(self.owner.cluster)
        self.leaving = address(self.owner.key) in config.hand_over
        self.suspended = bool(dig(resource, "spec", "suspend"))
        guards.same_cluster(stored, provider_inputs(self.client.credentials, self.owner.cluster), self.client)
        self.record = Record(self.owner, self.client)
        self.reruns = Reruns(self.owner, view)
        # Without its record an installed cloud would pass for a new one, which any release may be installed over.
        remembered = stored.outputs.get("status") if stored.children else None
        self.resource = resource | {"status": self.record.status or dict(remembered or {})}

    def check(self, view: View, *, inputs_may_come: bool = False) -> Forecast:
        """Raises whatever would stop the resource short, but for an approval: the steps before one are wanted."""
        manifests.admit(self.resource, self.record.spec, self.client)
        expected = forecast(self.resource, view, self.settings, rerun=self.reruns.uids)
        stop = expected.plan.stop
        passes = stop and (stop.kind == "approval" or (inputs_may_come and stop.missing))
        if expected.gate and not passes and not self.suspended:
            raise UserError(str(expected.gate))
        guards.still_ours(self.stored, self.owner, self.client)
        return expected

    def writer(self, name: str = "", opts: pulumi.ResourceOptions | None = None) -> Writer:
        """Registers the root, with a component's name and options if they are given."""
        guards.keep_schema(self.stored, self.owner, self.client)
        orphaned = annotation(self.resource, ORPHAN) == "true"
        return Writer(
            self.stored,
            self.client,
            self.owner.cluster,
            retain=self.leaving or orphaned or bool(opts and opts.retain_on_delete),
            name=name,
            opts=opts,
        )

    def explain(self, gate: Gate | PlanStop) -> str:
        """With advice that fits a stack."""
        if not (isinstance(gate, PlanStop) and gate.migration):
            return str(gate)
        image = admission.neutron_spec(self.resource).image.reference
        advice = self.config.advice.approve(address(self.owner.key), gate.migration.lower(), gate.approval or image)
        return f"{gate.reason}: {gate.migration} with {image} waits for approval; {advice}"

    def outputs(self) -> Json:
        status = self.resource["status"]
        shown = {"cluster": self.owner.cluster, "image": status.get("installedImage")}
        if self.owner.key.kind == NEUTRON.name:
            shown |= {name: status.get(name) for name in ("endpoint", "targetRelease", "upgradePhase")}
            shown["release"] = status.get("installedRelease")
        elif shown["image"] == admission.agent_spec(self.resource).image.reference:
            shown["release"] = self.resource["spec"]["openStackRelease"]
        return {name: value for name, value in shown.items() if value}
