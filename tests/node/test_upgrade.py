"""An upgrade under traffic. Meanwhile the operator is killed and upgraded, a password changes and the API shrinks."""

import time
from types import SimpleNamespace

import pytest

from kube.kinds import AGENT
from sandbox.real.cloud import NAME, release_fields
from sandbox.real.traffic import Traffic
from tests.node import tempest_report
from tests.node.load import Applies, SlowRequests
from tests.node.machine.operator import RELEASE

pytestmark = pytest.mark.node

NEXT_PASSWORD = "second $a @b/c"


def releases(pods):
    return [pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in pods]


@pytest.fixture(scope="module")
def upgrade(cloud, operator, agent, guests, sdk):
    observer, (left, right) = cloud.observer, guests
    seen = SimpleNamespace(old_pods={pod["metadata"]["name"] for pod in observer.pods(NAME)}, during={})
    networks = [sdk.create_network().id for _ in range(4)]
    with left.ping(right):
        pass

    def installed():
        return observer.resource()["status"]["installedRelease"]

    with (
        left.ping(right) as seen.pings,
        Traffic(cloud, left.network_id) as seen.traffic,
        SlowRequests(cloud, networks) as seen.slow,
    ):
        observer.wait(lambda: seen.traffic.requests > 20, "the first requests")
        started = time.monotonic()
        cloud.edit(**release_fields("2026.2"))

        observer.wait(lambda: observer.pods(f"{NAME}-db-expand"), "the first migration")
        operator.kill(observer.wait(operator.leader, "a leader"))
        seen.during["kill"] = installed()

        observer.wait(lambda: "2026.2" in releases(observer.pods(NAME)), "the first API pod of the new release")
        cloud.put_secret("database", {"username": cloud.namespace, "password": NEXT_PASSWORD})
        cloud.edit(deployment={"replicas": 1})
        seen.during["rotation and scale-down"] = installed()

        with Applies(cloud) as seen.applies:
            seen.during["helm upgrade"] = installed()
            operator.upgrade("podAnnotations.revision=2")

        observer.wait(lambda: installed() == "2026.2" and observer.settled(), "the upgrade to end")
        observer.wait(lambda: len(observer.pods(NAME)) == 1, "the last old pod to go")
        seen.seconds = time.monotonic() - started
        cloud.apply(cloud.agent("2026.2"))
        agent.wait_until_ready()
    return seen


def test_the_upgrade_ends_though_the_operator_is_killed_and_upgraded(cloud, upgrade, record_property):
    record_property("The upgrade took", f"{upgrade.seconds:.0f} s")
    assert set(upgrade.during.values()) == {"2026.1"}
    running = [pod for pod in cloud.observer.pods() if pod["status"]["phase"] == "Running"]
    assert releases(running) == ["2026.2"] * 4
    assert cloud.observer.settled() and cloud.observer.settled(AGENT)


def test_the_new_agent_serves_the_old_networks_and_a_new_one(upgrade, agent, guests, new_guest):
    late = new_guest("late", "10.1.3.0/24")
    assert agent.serves([*guests, late])
    with late.ping(guests[0]) as pings:
        pass
    assert set(pings.answers().values()) == {63}


def test_the_new_password_is_the_one_in_use(cloud, upgrade):
    stored = f"SELECT authentication_string = PASSWORD('{NEXT_PASSWORD}') FROM mysql.user WHERE user = 'neutron'"
    assert cloud.sandbox.mariadb.sql(stored) == [["1"]]
    assert cloud.call("GET", "networks", token=cloud.token()).status == 200


def test_no_request_fails(upgrade, record_property):
    record_property("Requests", f"{upgrade.traffic.requests}, {len(upgrade.traffic.failures)} failed")
    assert upgrade.traffic.failures == []


def test_a_slow_request_finishes_in_each_api_pod_that_stops(upgrade, record_property):
    outcomes = upgrade.slow.failures()
    failures = {pod: failure for pod, failure in outcomes.items() if failure}
    record_property("Slow requests", f"{len(outcomes)}, {len(failures)} failed")
    assert failures == {}
    assert len(upgrade.old_pods) == 2 and upgrade.old_pods <= outcomes.keys()


def test_no_ping_is_lost(upgrade, record_property):
    record_property("Pings", f"{upgrade.pings.sent}, {upgrade.pings.lost} lost")
    assert upgrade.pings.sent > upgrade.seconds, "the pings did not last through the upgrade"
    assert upgrade.pings.lost == 0


def test_no_apply_fails_while_the_operator_is_upgraded(upgrade, record_property):
    record_property("Applies", f"{upgrade.applies.count}, {len(upgrade.applies.failures)} failed")
    assert upgrade.applies.count > 10
    assert upgrade.applies.failures == []


def test_tempest_passes_after_the_upgrade(upgrade, tempest, record_property):
    tempest_report.check(tempest.run(), "2026.2", record_property)


def test_each_pod_stayed_below_its_memory_limit(upgrade, memory, record_property):
    limits = dict(memory.limits)
    for owner, limit in limits.items():
        record_property(f"Peak memory of {owner}", f"{memory.peaks[owner] >> 20} of {limit >> 20} MiB")
    assert memory.out_of_memory == set()
    # The kernel never lets the count pass the limit, so a pod that lacked memory shows as one that came close.
    assert 0 < memory.peaks[RELEASE] < 0.9 * limits[RELEASE]
