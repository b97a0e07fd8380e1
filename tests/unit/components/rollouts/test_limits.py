"""A rollout's status always fits into etcd, and one that would not says so."""

import orjson

from components.rollouts import limits
from components.rollouts.machine import decide
from tests.rollouts.held_fleet import identified
from tests.rollouts.rollouts import DEBUG, REST, labelled, report, rollout
from tests.support import examples

ETCD_BYTES = 1536 * 1024


def decided(count, patch, said="", **spec):
    one = identified(examples.neutron("minimal", labelled("neutron"), **spec))
    one["status"] = report(one, ready=not said)
    one["status"]["conditions"][0]["message"] = said
    names = (f"region-{number:04}" for number in range(count))
    targets = [one | {"metadata": one["metadata"] | {"name": name, "uid": name.ljust(36, "0")}} for name in names]
    status = decide(identified(rollout(neutron=patch, waves=[REST])), targets, [], 0).status
    assert status["phase"] == "Pending" and len(orjson.dumps(status)) < ETCD_BYTES
    return status


def test_the_status_fits_as_many_targets_as_allowed_each_with_a_long_obstacle():
    status = decided(limits.MOST_TARGETS, DEBUG, said="東\x01" * 300, suspend=True)
    assert [entry["message"][:15] for entry in status["targets"]] == ["it is suspended"] * limits.MOST_TARGETS


def test_one_target_above_the_limit_is_refused():
    status = decided(limits.MOST_TARGETS + 1, DEBUG)
    assert "at most 2000" in status["message"] and "targets" not in status


def test_a_rollout_is_refused_if_the_values_it_replaces_are_too_large_to_remember():
    spec = {"extraConfig": {"plugin": {"bundle": "x" * 45_000}}, "extraConfigSections": ["plugin"]}
    assert "1200 KiB" in decided(40, {"extraConfig": None}, **spec)["message"]
    assert len(decided(20, {"extraConfig": None}, **spec)["targets"]) == 20
