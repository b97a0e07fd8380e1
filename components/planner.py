"""`plan`: from a resource and a view of the clusters to its status and a verdict on every child. It is pure."""

from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from typing import Any

import orjson

from components.agent.context import AgentContext
from components.agent.pipeline import PIPELINE as AGENT_PIPELINE
from components.neutron.context import NeutronContext
from components.neutron.pipeline import PIPELINE as NEUTRON_PIPELINE
from components.plan import kstatus
from components.plan.caching import cached_by_size
from components.plan.child import ChildId, Refusal
from components.plan.conditions import Conditions
from components.plan.ownership import Owner
from components.plan.pipeline import PipelineRun
from components.plan.records import Records
from components.plan.result import Plan, PlanStop
from components.plan.revisions import Revision, Revisions, revision_of
from components.plan.settings import Settings
from components.plan.steps import Pipeline
from components.plan.view import Namespace, ReadError, View
from components.renderings import CHANGES
from crds import admission
from crds.agent import AgentSpec
from kube.kinds import AGENT, API_VERSION, NEUTRON, Json
from kube.objects import dig

PIPELINES: dict[str, Pipeline[Any]] = {NEUTRON.name: NEUTRON_PIPELINE, AGENT.name: AGENT_PIPELINE}


def plan(
    resource: Json,
    view: View,
    settings: Settings,
    refusals: Mapping[ChildId, Refusal] | None = None,
    timer: Callable[[], float] = lambda: 0.0,
    rerun: Collection[str] = (),
) -> Plan:
    """`refusals` are writes that failed and wait for their next try. `timer` only measures the steps. `rerun` holds the
    UIDs of failed Jobs that are to run again.
    """
    metadata = resource["metadata"]
    text = orjson.dumps(resource.get("spec"))
    refusal = _faults(resource["kind"], metadata["namespace"], metadata["name"], text, settings.admitted)
    revision = _in_force(resource, view, settings) if refusal else revision_of(resource)
    if revision is None:
        return blocked(resource, view.now, "InvalidSpec", refusal)
    spec = revision.spec.model_copy(update={"suspend": True}) if dig(resource, "spec", "suspend") else revision.spec
    given = (view, settings, refusals or {}, rerun)
    ctx = (
        AgentContext(resource, spec, *given) if isinstance(spec, AgentSpec) else NeutronContext(resource, spec, *given)
    )
    ctx.changes = CHANGES
    with closing(ctx):
        planned = PipelineRun(PIPELINES[resource["kind"]], ctx, timer, refusal).plan()
    planned.records[:0] = () if spec.suspend else ctx.key.writes()
    return planned


def _in_force(resource: Json, view: View, settings: Settings) -> Revision | None:
    owner = Owner.of(resource, settings.stack)
    if not dig(resource, "status", "revisions", "inForce") or view.unavailable(owner.cluster):
        return None
    try:
        records = Records(owner, Namespace(view, owner.cluster, owner.key.namespace))
    except ReadError:
        return None
    revisions = Revisions(resource, None, records.restore(resource["status"]), records, view.now)
    return revisions.get(revisions.in_force)


def blocked(resource: Json, now: float, reason: str, message: str) -> Plan:
    """The plan that writes no child, and says why on the pipeline's first condition."""
    types = PIPELINES[resource["kind"]].conditions
    conditions = Conditions(resource, now)
    conditions.set(types[0], False, reason, message)
    conditions.set_ready(types)
    kstatus.report_workload(conditions)
    status = {"conditions": conditions.as_list(), "observedGeneration": conditions.generation}
    stop = PlanStop("failed", types[0], reason, conditions.message(types[0]))
    return Plan(Owner.of(resource), (resource.get("status") or {}) | status, stop=stop)


@cached_by_size(2048, lambda kind, namespace, name, spec, admitted: len(spec))
def _faults(kind: str, namespace: str, name: str, spec: bytes, admitted: bool) -> str:
    metadata = {"namespace": namespace, "name": name}
    obj = admission.default({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": orjson.loads(spec)})
    return "; ".join(map(str, admission.review(obj, obj if admitted else None).lasting_faults))
