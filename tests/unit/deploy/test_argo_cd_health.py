"""The shipped health checks, run by Lua 5.1, the version that Argo CD embeds."""

from typing import get_args

import pytest
import yaml
from lupa.lua51 import LuaRuntime

from components.plan.kstatus import STALLING
from components.plan.outcome import Reason
from crds.rollout import Phase
from kube.kinds import AGENT, CLUSTER_ROLLOUT, GROUP, NEUTRON, ROLLOUT
from tests.support.examples import ROOT

CHECKS = yaml.safe_load((ROOT / "deploy/argocd/health-checks.yaml").read_text())["data"]
READY = {"Ready": "True AllReady", "RolledOut": "True RolloutComplete"}


def health(kind, status):
    lua = LuaRuntime()
    lua.execute("string, math, io, os = nil")  # Argo CD opens them only on request
    obj = {"metadata": {"generation": 2}} | ({"status": status} if status else {})
    lua.globals().obj = lua.table_from(obj, recursive=True)
    result = lua.execute(CHECKS[f"resource.customizations.health.{GROUP}_{kind.name}"])
    return result.status, result.message


def reporting(generation=2, **conditions):
    entries = [(type_, *text.split()) for type_, text in conditions.items()]
    return {
        "conditions": [
            {"type": t, "status": s, "reason": r, "message": f"about {t}", "observedGeneration": generation}
            for t, s, r in entries
        ]
    }


@pytest.mark.parametrize("kind", [NEUTRON, AGENT], ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    ("status", "expected", "message"),
    [
        (None, "Progressing", "not reported"),
        ({"observedGeneration": -1}, "Progressing", "not reported"),
        (reporting(**READY, ExtraConfigHealthy="False OwnedKeysOverridden"), "Healthy", "about Ready"),
        (reporting(**READY, BackupReady="False BackupFailed"), "Healthy", "about Ready"),
        (reporting(1, **READY), "Progressing", "not reported"),
        (reporting(1, DatabaseReady="False DBSyncFailed"), "Progressing", "not reported"),
        (reporting(Ready="False NotAllReady", DatabaseReady="False DBSyncInProgress"), "Progressing", "about Ready"),
        (reporting(**READY | {"RolledOut": "False RolloutInProgress"}), "Progressing", "about RolledOut"),
        (reporting(**READY | {"RolledOut": "False ProgressDeadlineExceeded"}), "Degraded", "about RolledOut"),
        (reporting(Ready="False NotAllReady", SecretsReady="False InvalidSpec"), "Degraded", "about SecretsReady"),
        (reporting(Ready="False NotAllReady", DatabaseReady="False AwaitingApproval"), "Suspended", "DatabaseReady"),
        (reporting(**READY | {"RolledOut": "False ChangeHeld"}), "Suspended", "about RolledOut"),
        (reporting(**READY, Suspended="True Suspended"), "Suspended", "about Suspended"),
    ],
)
def test_the_health_of_a_neutron_or_an_agent_follows_its_conditions(kind, status, expected, message):
    found, said = health(kind, status)
    assert found == expected
    assert message in said


def test_every_failure_of_a_step_is_degraded():
    while_pods_start = {"ConnectionFailed", "HealthCheckFailed"}
    for reason in STALLING | {each for each in get_args(Reason) if each.endswith(("Failed", "Error"))}:
        found, _ = health(NEUTRON, reporting(Ready="False NotAllReady", Step=f"False {reason}"))
        assert found == ("Progressing" if reason in while_pods_start else "Degraded"), f"list {reason} in deploy/argocd"


def test_the_health_of_a_rollout_follows_its_phase():
    found = {phase: health(ROLLOUT, {"phase": phase, "observedGeneration": 2})[0] for phase in get_args(Phase)}
    assert found == {
        **dict.fromkeys(("Pending", "Progressing"), "Progressing"),
        **dict.fromkeys(("Failed", "RolledBack", "Aborted"), "Degraded"),
        "AwaitingApproval": "Suspended",
        "Succeeded": "Healthy",
    }
    assert health(ROLLOUT, {"phase": "Succeeded", "observedGeneration": 1})[0] == "Progressing"
    assert health(ROLLOUT, None)[0] == "Progressing"


@pytest.mark.parametrize(("ready", "expected"), [("True NothingHeld", "Healthy"), ("False OutsideWindow", "Suspended")])
def test_a_rollout_between_rounds_has_the_right_health(ready, expected):
    assert (
        health(CLUSTER_ROLLOUT, reporting(Ready=ready) | {"phase": "Pending", "observedGeneration": 2})[0] == expected
    )
