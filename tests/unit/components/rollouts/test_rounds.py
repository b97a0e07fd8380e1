"""Rollouts without patches: rounds, checks, windows and obstacles, on the pure machine."""

import itertools
from random import Random

import pytest

from components.rollouts import rollout_status
from crds import admission
from crds.annotations import ABORT, ACCEPT, COMMIT, PROMOTE, RETRY
from kube.objects import is_true, seconds
from neutronctl.rollout.progress import draw
from tests.planner.bench import ended
from tests.rollouts.held_fleet import (
    MIDDLE,
    RINGS,
    WAVES,
    HeldFleet,
    checked_by,
    environment,
    for_the_cluster,
    held_rollout,
    identified,
    planned,
    quota,
)
from tests.rollouts.rollouts import CANARY, DEBUG, REST, rollout
from tests.support.examples import RELEASE_1, RELEASE_2, patched


def test_a_commit_goes_through_the_waves_under_the_planner_and_a_bad_one_is_rolled_back():
    fleet = HeldFleet(planned, onFailure="Rollback").run()
    assert fleet.standing == ("Pending", 1) and is_true(fleet.rollout)
    assert fleet.commit(**quota(1)).run().standing == ("Succeeded", 1)
    assert fleet.asked == ["a", "b", "c"]
    assert all("quota_network = 1" in target.files()["neutron.conf"] for target in fleet.targets.values())
    assert [environment(job)["TARGET_ENDPOINT"].partition(".")[0] for job in fleet.jobs.values()] == [
        "http://a",
        "http://b",
    ]

    fleet.failing, canary = {"a"}, fleet.targets["a"]
    assert fleet.commit(**quota(2)).run().standing == ("RolledBack", 2)
    assert "failed the check network-check" in fleet.message and fleet.asked[3:] == ["a", "a"]
    assert "quota_network = 1" in canary.files()["neutron.conf"] and canary.reason("RolledOut") == "ChangeHeld"
    assert fleet.commit(**quota(1)).run().standing == ("Succeeded", 3) and len(fleet.asked) == 5


def test_a_rollback_aborts_an_upgrade_under_way_and_keeps_one_that_has_finished():
    fleet = HeldFleet(planned, onFailure="Rollback", timeout="1m")
    fleet.targets["b"].fail("b-db-expand")
    fleet.commit(**RELEASE_2).run(seconds=30)
    assert fleet.states == {"a": "Kept", "b": "Restored", "c": "Waiting"}
    assert "upgradePhase" not in fleet.targets["b"].status
    assert "Neutron/a: DowngradeNotSupported" in fleet.commit(**RELEASE_1).run().message


def test_a_halted_canary_is_judged_again_before_a_later_commit_passes_it():
    fleet = HeldFleet()
    fleet.failing = {"a"}
    assert fleet.commit(**quota(1)).run().standing == ("Failed", 1)
    assert fleet.commit("c", **DEBUG).run().standing == ("Failed", 2) and fleet.numbers() == [1, 0, 0]
    fleet.failing = set()
    assert fleet.run().standing == ("Failed", 2)
    assert fleet.annotate(RETRY, "now").run().standing == ("Succeeded", 3) and fleet.numbers() == [
        1,
        1,
        1,
    ]


@pytest.mark.parametrize("on_failure", ["Halt", "Rollback"])
def test_a_revert_that_has_reached_only_the_canary_releases_nothing(on_failure):
    fleet = HeldFleet(onFailure=on_failure)
    fleet.failing = {"a"}
    fleet.commit(**quota(1)).run().failing = set()
    assert "Neutron/b still asks for" in fleet.commit("a", **quota(0)).run().message
    assert fleet.commit("bc", **quota(0)).run().standing == ("Succeeded", 2) and fleet.numbers() == [0, 0, 0]


def test_a_round_waits_for_the_commit_to_settle():
    fleet = HeldFleet(settle="1m").commit("c", **quota(1))
    for name in "ba":
        for _ in range(5):
            fleet.tick()
        fleet.commit(name, **quota(1))
    assert rollout_status.reason_of(fleet.rollout) == "Settling" and not fleet.asked
    assert fleet.run(seconds=60).asked == ["a", "b", "c"]


def test_a_round_waits_for_targets_that_name_their_commit_to_agree():
    fleet = HeldFleet().commit("c", **quota(1))

    def name(**commits):
        for each, commit in commits.items():
            target = fleet.targets[each]
            target.resource = patched(target.resource, {"metadata": {"annotations": {COMMIT: commit}}})

    name(a="old", c="new")
    assert "Neutron/a is at old" in fleet.run().message and not fleet.asked
    name(a="new")
    assert fleet.run().asked == ["c"]


def test_a_commit_in_mid_round_starts_again_at_the_canary_and_needs_its_own_approval():
    fleet = HeldFleet(waves=[CANARY, MIDDLE | {"requireApproval": True}, REST]).annotate(PROMOTE, "middle")
    fleet.commit(**quota(1)).run(until=lambda: "b" in fleet.asked)
    assert fleet.commit(**quota(2)).run().standing == ("AwaitingApproval", 2) and fleet.numbers() == [2, 1, 0]
    assert fleet.annotate(PROMOTE, "middle#1").run().standing == ("AwaitingApproval", 2)
    assert fleet.annotate(PROMOTE, "middle#2").run().standing == ("Succeeded", 2)


def test_an_abort_ends_one_round_and_a_rollout_that_does_not_repeat_has_no_next():
    fleet = HeldFleet().commit(**quota(1))
    fleet.run(until=lambda: fleet.asked)
    assert fleet.annotate(ABORT, "rollback").run().standing == ("RolledBack", 1) and fleet.numbers() == [
        0,
        0,
        0,
    ]
    assert fleet.commit(**quota(2)).run().standing == ("Succeeded", 2)
    assert fleet.edit(repeat=False).commit(**quota(3)).run().numbers() == [2, 2, 2]


def test_an_undo_stops_a_round_and_is_not_fought_afterwards():
    fleet = HeldFleet().commit(**quota(1))
    canary = fleet.targets["a"]
    first = canary.resource["status"]["revisions"]["accepted"]
    fleet.run(until=lambda: fleet.states["a"] == "Checking")
    canary.resource = patched(canary.resource, {"metadata": {"annotations": {ACCEPT: f"{first}#by-hand"}}})
    assert "someone else" in fleet.run().message and fleet.numbers() == [0, 0, 0]


def test_no_target_starts_while_suspended_or_outside_a_window():
    window = {"schedule": "0 22 * * *", "duration": "1h", "timeZone": "Europe/Berlin"}
    fleet = HeldFleet(windows=[window]).commit(**quota(1))
    assert "2027-01-15T21:00:00Z" in fleet.run().message and not fleet.asked
    fleet.now = seconds("2027-01-15T21:00:00Z")
    fleet.run(until=lambda: fleet.asked).now += 3600
    fleet.edit(timeout="2h").run()
    assert fleet.states == {"a": "Passed", "b": "Waiting", "c": "Waiting"} and "2027-01-16T21" in fleet.message
    assert "suspend" in fleet.edit(windows=None, suspend=True).run().message and fleet.asked == ["a"]
    assert fleet.edit(suspend=False).run().standing == ("Succeeded", 1)


def test_a_check_that_never_ends_fails_by_the_timeout():
    fleet = HeldFleet(timeout="1m").commit(**quota(1))
    fleet.end_checks = lambda: None
    assert "not checked within 1m" in fleet.run(seconds=30).message and len(fleet.jobs) == 1


def _rival(fleet):
    older = patched(identified(held_rollout("older")), {"metadata": {"creationTimestamp": "2020-01-01T00:00:00Z"}})
    fleet.others = [HeldFleet(document=for_the_cluster(older)).run().rollout]


OBSTACLES = {
    "CronJob openstack/network-check of its wave's checks does not exist": lambda fleet: fleet.cron_jobs.clear(),
    "windows[0] never opens": lambda fleet: fleet.edit(windows=[{"schedule": "0 0 30 2 *", "duration": "1h"}]),
    "its duration is zero": lambda fleet: fleet.edit(windows=[{"schedule": "@daily", "duration": "0s"}]),
    "unknown time zone": lambda fleet: fleet.edit(
        windows=[{"schedule": "@daily", "duration": "1h", "timeZone": "../x"}]
    ),
    "held by the rollout cluster/older": _rival,
    "wave canary selects no target": lambda fleet: fleet.targets.pop("a"),
    "Neutron/b: its changePolicy is not Held": lambda fleet: fleet.commit("b", changePolicy="Immediate"),
    "Neutron/c: it is suspended": lambda fleet: fleet.commit("c", suspend=True),
    "Neutron/c: its spec is invalid": lambda fleet: fleet.commit("c", keystoneEndpoint="ftp://keystone"),
    "Neutron/a: its changePolicy is Held": lambda fleet: setattr(fleet, "rollout", identified(rollout(neutron=DEBUG))),
}


@pytest.mark.parametrize("words", OBSTACLES)
def test_an_obstacle_is_named_and_nothing_changes(words):
    fleet = HeldFleet().commit(**quota(1))
    OBSTACLES[words](fleet)
    for target in fleet.targets.values():
        target.run = lambda: None
    assert words in fleet.run().message
    assert fleet.standing[0] == "Pending" and not fleet.requests and not fleet.jobs
    assert words.rpartition(": ")[2] in draw(fleet.rollout).plain


def test_an_optional_wave_may_be_empty():
    fleet = HeldFleet(waves=[CANARY | {"optional": True}, REST]).commit(**quota(1))
    del fleet.targets["a"]
    assert fleet.run().asked == ["b", "c"]


def test_a_new_tag_beside_a_digest_is_an_obstacle():
    fleet = HeldFleet(document=identified(rollout(neutron={"image": {"tag": "2026.1-p1"}})))
    fleet.commit(changePolicy="Immediate").commit("a", image={"digest": "sha256:" + "a" * 64})
    assert "Neutron/a: its image is pinned by a digest" in fleet.run().message


def test_the_cluster_kind_selects_by_namespace():
    selector = {"namespaceSelector": {"matchLabels": {"cloud": "yes"}}}
    document = for_the_cluster(identified(held_rollout(waves=[CANARY, REST], **selector)))
    assert not admission.review(document).faults
    fleet = HeldFleet(document=document).commit(**quota(1))
    for name, target in fleet.targets.items():
        target.resource["metadata"]["namespace"] = name
        labels = {} if name == "b" else {"cloud": "yes"}
        fleet.namespaces.append(
            {"kind": "Namespace", "metadata": {"name": name, "uid": f"ns-{name}", "labels": labels}}
        )
    assert fleet.run().numbers() == [1, 0, 1]
    assert "ClusterNeutronRollout fleet, round 1: Succeeded" in (drawing := draw(fleet.rollout).plain)
    assert "Neutron/c/c" in drawing


@pytest.mark.parametrize("failing", ["", "b"], ids=["succeeds", "rolls back"])
def test_a_kill_at_any_write_of_a_round_neither_skips_nor_repeats_a_target(failing):
    def play(killed_at):
        fleet, made = HeldFleet(onFailure="Rollback").commit(**quota(1)), 0
        fleet.failing = {failing}
        while not rollout_status.is_over(fleet.rollout):
            for target in fleet.targets.values():
                target.run()
            fleet.end_checks()
            fleet.now += 10
            left = killed_at - made if killed_at is not None and killed_at >= made else None
            made += (done := fleet.turn(left))
            killed_at = None if done == left else killed_at
        return made, (fleet.standing, fleet.requests, list(fleet.jobs), fleet.numbers())

    writes, expected = play(None)
    assert writes > 12 and [name for name, _ in expected[1]] == list("abba" if failing else "abc")
    assert all(play(killed_at)[1] == expected for killed_at in range(writes))


class History:
    """Commits, reverts, failures and kills in a random order. A commit is a number, and reaches each target in turn."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        waves = [WAVES[0] | random.choice([{}, {"soak": "20s"}]), *WAVES[1:]]
        self.fleet = HeldFleet(waves=waves, timeout="3m", onFailure=random.choice(["Halt", "Rollback"]))
        self.commits, self.arriving, self.failing, self.broken = [0], [], set(), set()
        self.checked = {"a": {0}, "b": {0}}
        for target in self.fleet.targets.values():
            target.broken = self.broken

    def commit(self, number):
        self.commits.append(number)
        self.arriving += [(name, number) for name in self.random.sample(list(RINGS), len(RINGS))]

    def deliver(self, most=None):
        for name, number in self.arriving[:most]:
            self.fleet.commit(name, **quota(number))
        del self.arriving[:most]

    def happen(self, event):
        fleet, random = self.fleet, self.random
        if event == "commit":
            self.commit(number := max(self.commits) + 1)
            random.choice([*[set()] * 4, self.broken, self.failing]).add(number)
        elif event == "revert":
            self.commit(random.choice(self.commits))
        elif event == "deliver":
            self.deliver(1)
        elif event == "report":
            for name in random.sample(list(RINGS), 2):
                fleet.targets[name].run()
        elif event == "time":
            self.deliver()  # within the time that a round waits for it
            fleet.now += random.choice([20] * 9 + [200])
        elif event == "check":
            self.end_checks()
        elif event == "progress":
            for each in ("time", "report", "check", "turn", "turn", "turn"):
                self.happen(each)
        else:
            fleet.turn(random.randrange(2) if event == "kill" else None)
        for earlier, later in itertools.combinations(RINGS, 2):
            assert fleet.targets[later].number() in self.checked[earlier]

    def end_checks(self):
        for job in (job for job in self.fleet.jobs.values() if "status" not in job):
            number = self.fleet.targets[checked_by(job)].number()
            good = number not in self.failing | self.broken
            job["status"] = ended("Complete" if good else "Failed", self.fleet.now)
            self.checked[checked_by(job)] |= {number} if good else set()


def test_no_revision_reaches_a_wave_before_it_has_passed_all_earlier_ones():
    events = [*["progress"] * 6, "turn", "report", "check", "time", "deliver", "deliver", "kill", "kill"]
    phases, reached = set(), 0
    for seed in range(16):
        history = History(seed)
        history.happen("commit")
        for _ in range(50):
            rare = history.random.random() < 0.05
            history.happen(history.random.choice(["commit", "commit", "revert"] if rare else events))
            phases.add(history.fleet.standing[0])
        reached += "c" in history.fleet.asked
        history.commit(99)
        history.deliver()
        history.fleet.end_checks = history.end_checks
        history.fleet.run(until=lambda fleet=history.fleet: fleet.numbers() == [99] * 3, seconds=70)
        assert history.fleet.numbers() == [99] * 3, seed
    assert phases >= {"Succeeded", "Failed", "RolledBack"} and reached >= 3
