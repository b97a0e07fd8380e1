"""The state machine under any order of reports, crashes, edits, approvals and time."""

import copy
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from components.rollouts import rollout_status
from components.rollouts.machine import decide
from crds.annotations import ABORT, PROMOTE
from tests.planner.any_spec import seeded
from tests.rollouts.rollouts import CANARY, DEBUG, REST, entries, labelled, report, rollout
from tests.support import examples

NAMES = {"a": "canary", "agent-a": "canary", "b": "rest", "c": "rest", "d": "rest", "agent-b": "rest"}
UNDER_WAY = ("Patching", "Updating", "AwaitingApproval", "Soaking")
EVENTS = [*["turn"] * 10, *["healthy"] * 6, "crash", "crash", "promote", "crashing pods", "parked", "minute", "minute"]
RARE = ["hour", "edit", "abort", "rollback"]


class Fleet:
    def __init__(self, parallel, soak, on_failure):
        waves = [CANARY | soak, REST | {"maxParallel": parallel, "requireApproval": True}]
        self.rollout = stored(rollout(neutron=DEBUG, agent=DEBUG, waves=waves, onFailure=on_failure))
        self.parallel, self.now, self.targets = parallel, 1_800_000_000.0, {}
        for name, ring in NAMES.items():
            make = examples.agent if "agent" in name else examples.neutron
            self.targets[name] = stored(make("minimal", labelled(name, ring=ring), logging={"debug": False}))
            self.happen("healthy", name)
        self.original = copy.deepcopy(self.targets)
        self.patched, self.reverted, self.edited, self.was_healthy = [], [], set(), set()

    @property
    def states(self):
        return {name: entry["state"] for name, entry in entries(self.rollout.get("status", {})).items()}

    def happen(self, event, name):
        target, notes = self.targets[name], self.rollout["metadata"].setdefault("annotations", {})
        if event in ("turn", "crash"):
            self.turn(makes_patches=event == "turn")
        elif event in ("healthy", "crashing pods", "parked"):
            target["status"] = report(target, rolled_out=event != "crashing pods", parked=event == "parked")
            if event == "healthy" and target["metadata"]["generation"] > 1:
                self.was_healthy.add(name)
        elif event in ("minute", "hour"):
            self.now += 60 if event == "minute" else 3600
        elif event == "edit" and name in self.patched and name not in {*self.reverted, *self.edited}:
            self.write(name, {"spec": {"logging": {"debug": False}}})
            self.edited.add(name)
        elif event == "promote":
            notes[PROMOTE] = "rest"
        elif event in ("abort", "rollback"):
            notes[ABORT] = event

    def write(self, name, patch):
        self.targets[name] = examples.patched(self.targets[name], patch)
        self.targets[name]["metadata"]["generation"] += 1

    def turn(self, *, makes_patches):
        decision = decide(self.rollout, self.targets.values(), [], self.now)
        self.rollout["status"] = decision.status
        assert sum(state in UNDER_WAY for state in self.states.values()) <= self.parallel
        assert {name for name, state in self.states.items() if state == "Passed"} <= self.was_healthy
        for _, name, body in decision.patches if makes_patches else ():
            assert name not in self.edited
            (self.check_patch if body["spec"] == DEBUG else self.check_revert)(name)
            self.write(name, body)

    def check_patch(self, name):
        notes, order = self.rollout["metadata"]["annotations"], list(NAMES)
        assert name not in self.patched and ABORT not in notes and "Failed" not in self.states.values()
        assert NAMES[name] == "canary" or PROMOTE in notes
        ahead = [other for other in order[: order.index(name)] if "agent" in name or NAMES[other] != NAMES[name]]
        assert all(self.states[other] == "Passed" for other in ahead)
        self.patched.append(name)

    def check_revert(self, name):
        assert name == [each for each in self.patched if each not in {*self.reverted, *self.edited}][-1]
        self.reverted.append(name)


def stored(obj):
    identity = {"uid": obj["metadata"]["name"], "namespace": "openstack", "generation": 1, "resourceVersion": "1"}
    return examples.patched(obj, {"metadata": identity})


def test_no_history_breaks_a_rule_and_each_comes_to_an_end():
    endings = set()

    @seeded(100)
    @given(
        st.integers(1, 3), st.sampled_from([{}, {"soak": "2m"}]), st.sampled_from(["Halt", "Rollback"]), st.integers()
    )
    def play(parallel, soak, on_failure, seed):
        fleet, random = Fleet(parallel, soak, on_failure), Random(seed)
        for _ in range(random.randrange(120)):
            busy = [name for name, state in fleet.states.items() if state in UNDER_WAY]
            fleet.happen(random.choice(RARE if random.random() < 0.03 else EVENTS), random.choice(busy or list(NAMES)))
        for _ in range(60):
            if rollout_status.is_over(fleet.rollout):
                break
            for name in NAMES:
                fleet.happen("healthy", name)
            for event in ("promote", "minute", "turn"):
                fleet.happen(event, "a")

        phase = rollout_status.phase_of(fleet.rollout)
        assert rollout_status.is_over(fleet.rollout)
        assert phase != "Succeeded" or sorted(fleet.patched) == sorted(NAMES)
        assert phase != "RolledBack" or all(fleet.targets[n]["spec"] == fleet.original[n]["spec"] for n in NAMES)
        endings.add(phase)

    play()
    assert endings == set(rollout_status.FINISHED)
