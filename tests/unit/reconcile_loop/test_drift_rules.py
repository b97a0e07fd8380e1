"""Which changes count as drift, how they are named, and when they are repaired and looked for."""

import asyncio
from collections import Counter

import pytest

from components.plan.child import Child, ChildId, Verdict
from crds.annotations import MANIFEST_HASH
from kube import managed_fields
from kube.kinds import DEPLOYMENT
from kube.managed_fields import FIELD_MANAGER
from reconcile_loop.controllers.passes.drift import DriftTracker
from reconcile_loop.controllers.passes.refresh import next_due
from stacks.engine.slots import Slots

API, SIDECAR = 'k:{"name":"api"}', 'k:{"name":"sidecar"}'
MANIFEST = {
    "metadata": {"name": "it", "annotations": {MANIFEST_HASH: "1"}},
    "spec": {"replicas": 1, "paused": True, "containers": [{"name": "api", "image": "ours", "args": ["a"]}]},
}


def entry(manager, spec, metadata=None, **more):
    fields = {"f:spec": spec, "f:metadata": metadata or {"f:finalizers": {".": {}, 'v:"theirs"': {}}}}
    return {"manager": manager, "operation": "Apply", "fieldsV1": fields, **more}


ENTRIES = [
    entry(
        FIELD_MANAGER,
        {"f:containers": {API: {".": {}, "f:name": {}, "f:args": {}}}},
        {"f:annotations": {f"f:{MANIFEST_HASH}": {}}},
    ),
    entry("scaler", {"f:replicas": {}}, subresource="scale"),
    entry("kubectl-set", {"f:containers": {API: {"f:image": {}}}}),
    entry("mesh", {"f:containers": {SIDECAR: {".": {}, "f:image": {}}}}, {"f:labels": {".": {}, "f:mesh.io/on": {}}}),
    entry("reporter", {"f:anything": {}}, subresource="status"),
]
LIVE = MANIFEST | {"metadata": MANIFEST["metadata"] | {"managedFields": ENTRIES}}
CHILD = Child(ChildId(DEPLOYMENT, "it"), Verdict.DECLARE, LIVE, MANIFEST)


def test_each_field_that_was_taken_is_named_with_its_manager():
    assert managed_fields.taken(MANIFEST, LIVE) == [
        ("spec.replicas", ("scaler",)),
        ("spec.paused", ()),
        ("spec.containers[api].image", ("kubectl-set",)),
    ]


def test_added_fields_leave_out_the_status_and_finalizers():
    assert [path for path, who in managed_fields.added(LIVE) if who not in (("scaler",), ("kubectl-set",))] == [
        'metadata.labels["mesh.io/on"]',
        "spec.containers[sidecar]",
    ]


def test_a_write_that_the_spec_asks_for_is_no_drift():
    edited = MANIFEST | {"metadata": {"annotations": {MANIFEST_HASH: "2"}}}
    assert not DriftTracker().among([Child(CHILD.id, Verdict.DECLARE, live, edited) for live in (LIVE, None)])


def test_repairs_of_the_same_drift_wait_longer_each_time_and_start_over_after_a_calm():
    tracker, repairs = DriftTracker(), []
    for now in (*range(1200), *range(3000, 3004)):
        if not tracker.contested([CHILD], now):
            tracker.repaired(tracker.among([CHILD]), now)
            repairs.append(now)
    assert repairs == [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 812, 1112, 3000, 3001, 3002]


def test_refreshes_are_spread_over_the_interval_and_a_restart_moves_none():
    due = {stack: next_due(stack, 3600, 7200) for stack in map("cloud.neutron.{}".format, range(600))}
    assert all(7200 < moment <= 10800 for moment in due.values())
    assert all(next_due(stack, 3600, moment - 1) == pytest.approx(moment) for stack, moment in due.items())
    assert max(Counter(moment // 600 for moment in due.values()).values()) < 130


def test_a_spare_slot_is_one_that_nobody_holds_or_waits_for():
    async def main():
        slots, order = Slots(1), []

        async def work(name):
            async with slots.hold("", urgent=False):
                await asyncio.sleep(0)
                order.append(name)

        async def borrow():
            await slots.spare()
            order.append("refresh")

        await asyncio.gather(work("first"), borrow(), work("later"))
        return order

    assert asyncio.run(main()) == ["first", "later", "refresh"]
