"""No annotation, label or status, on our objects or on others', makes a pass raise."""

import copy
import json
from functools import cache, reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.plan.child import Verdict
from kube.kinds import DAEMON_SET, DEPLOYMENT, GROUP, SERVICE, SQL_KINDS, kind_of
from tests.planner.any_spec import seeded
from tests.planner.bench import agent, neutron
from tests.shared_cluster.markers import HARD_VALUES, KEYS
from tests.support.examples import RELEASE_2

OPTIONS = {
    "ovnDBSync": {},
    "gateway": {"hostname": "neutron.example.com", "parentRef": {"name": "edge"}},
    "autoscaling": {"maxReplicas": 3, "targetCPUUtilization": 80},
}
SITUATIONS = {
    "steady": lambda: neutron(**OPTIONS).run().start_ovn_sync("run", "Failed"),
    "edited": lambda: neutron(**OPTIONS).run().edit(logging={"debug": True}),
    "parked": lambda: neutron(approvals=["Expand"]).run().edit(**RELEASE_2).run(),
    "migrating": lambda: neutron().run().edit(**RELEASE_2).hang("neutron-db-migrate").run(),
    "placed": lambda: neutron("minimal", targetClusterRef={"name": "elsewhere"}).run(),
    "agent": lambda: agent().run(),
}
WORDS = ["kind", "name", "type", "status", "conditions", "installedRelease", "installedImage", "upgradePhase", "spec"]

texts = st.sampled_from([*WORDS, "True", "Ready", "Neutron", "neutron", "2026.2"]) | st.text(max_size=8)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=8,
)
marker_values = st.sampled_from(HARD_VALUES) | any_json.map(json.dumps) | texts
# Nearly as deep as the JSON library reads.
DEEP_STATUS = reduce(lambda inner, _: {"a": inner}, range(1000), {})


@cache
def _reached(name):
    return SITUATIONS[name]()


def situation(name):
    return copy.deepcopy(_reached(name))


def everything(bench):
    return [bench.resource, *bench.view.objects.values()]


def mark(obj, place, key, value):
    obj["metadata"][place] = {**obj["metadata"].get(place, {}), key: value}


def slots(value):
    """Each container below it, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def scramble_status(obj, draw):
    """A neighbour's status can hold anything. The API server holds that of other kinds to its types."""
    parent, key = draw(st.sampled_from([(obj, "status"), *slots(obj["status"])]))
    group = kind_of(obj).group
    if "." in group and group != GROUP:
        parent[key] = draw(any_json if parent is not obj else st.dictionaries(texts, any_json, max_size=3))
    elif str(key).endswith(("Time", "Phase")):
        return
    elif isinstance(parent[key], str):
        parent[key] = draw(marker_values)
    elif type(parent[key]) is int:
        parent[key] = draw(st.integers(0, 2**31 - 1))
    elif not isinstance(parent, list):  # An entry of a list has required fields.
        parent[key] = type(parent[key])()


def plans_and_deletes_nothing_vital(bench):
    dropped = {child.id.kind for child in bench.plan().pending if child.verdict is Verdict.DROP}
    assert not dropped & {*SQL_KINDS, DEPLOYMENT, DAEMON_SET, SERVICE}


def test_our_annotation_and_label_keys_are_found_in_the_source():
    assert {"neutron.c5c3.io/released", "neutron.c5c3.io/approve-expand", "openstack.c5c3.io/owner-name"} <= set(KEYS)


@pytest.mark.parametrize("name", SITUATIONS)
def test_each_hard_value_in_each_annotation_of_every_object(name):
    bench = situation(name)
    before = [(obj["metadata"], obj["metadata"].get("annotations", {})) for obj in everything(bench)]
    for key in (key for key in KEYS if "c5c3.io/" in key and not key.endswith("-hash")):
        for value in HARD_VALUES:
            for metadata, annotations in before:
                metadata["annotations"] = annotations | {key: value}
            plans_and_deletes_nothing_vital(bench)


@seeded(80)
@given(st.sampled_from(list(SITUATIONS)), st.data())
def test_a_plan_survives_any_json_in_annotations_labels_and_status(name, data):
    bench = situation(name)
    objects = everything(bench)
    for _ in range(6):
        obj = objects[data.draw(st.integers(0, len(objects) - 1))]
        place = data.draw(st.sampled_from(["annotations", "labels", "status", "status"]))
        if place != "status":
            key = data.draw(st.sampled_from([*obj["metadata"].get(place, ()), *KEYS]))
            mark(obj, place, key, data.draw(marker_values))
        elif "status" in obj:
            scramble_status(obj, data.draw)
        plans_and_deletes_nothing_vital(bench)


@pytest.mark.parametrize("name", SITUATIONS)
def test_each_part_of_a_neighbours_status_of_each_wrong_type(name):
    bench = situation(name)
    for obj in bench.view.objects.values():
        if "." in kind_of(obj).group:
            for parent, key in list(slots(obj.get("status"))):
                right = parent[key]
                for parent[key] in (None, 7, "text", [None, 7, []], {"a": []}, DEEP_STATUS, [DEEP_STATUS]):
                    plans_and_deletes_nothing_vital(bench)
                parent[key] = right


@seeded(20)
@given(
    st.sampled_from(list(SITUATIONS)), st.dictionaries(st.sampled_from(KEYS), marker_values, min_size=4), st.booleans()
)
def test_a_bystander_changes_nothing(name, markers, labelled):
    bench = situation(name)
    before = bench.plan()
    metadata = {"name": "bystander", "uid": "bystander", "annotations": markers, "labels": markers if labelled else {}}
    kinds = {kind_of(obj) for obj in bench.view.objects.values()}
    bench.put(*({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata} for kind in kinds))
    after = bench.plan()
    assert (after.pending, after.status) == (before.pending, before.status)
