"""What others do to a running cloud's children is repaired and reported. The tests share one cloud."""

import psutil
import pytest

from kube.client import STRATEGIC_PATCH
from kube.kinds import AGENT, DEPLOYMENT, NEUTRON, SECRET, SERVICE
from kube.managed_fields import FIELD_MANAGER, owned_part
from sandbox.waiting import until
from stacks.engine.pool import IDLE_SECONDS
from tests.chaos.processes import command_line, suspended_run
from tests.support.cli import neutronctl
from tests.support.cloud import Cloud

WORKER = "neutron-periodic-workers"


@pytest.fixture(scope="module")
def cloud(sandbox):
    with Cloud(sandbox, sandbox.create_namespace("drift"), "--max-concurrent-reconciles=1") as running:
        running.install(agent=True)
        yield running


def ctl(cloud, *arguments, **options):
    return neutronctl(*arguments, "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, **options)


def said(cloud, reason, text=""):
    def messages():
        return [event["message"] for event in cloud.events(reason)]

    return until(lambda: [each for each in messages() if text in each], lambda: f"{text!r} among {messages()}", 30)


def refreshes(cloud):
    return cloud.operator.metric("neutron_operator_engine_runs_total", operation="refresh", result="succeeded")


def pod(deployment):
    return deployment["spec"]["template"]["spec"]


def test_a_repair_names_the_child_the_field_and_the_manager_but_no_value(cloud):
    template = cloud.get(DEPLOYMENT)["spec"]["template"]
    cloud.patch(SECRET, "neutron-db", {"stringData": {"password": "rotated-by-its-owner"}})
    until(lambda: cloud.get(DEPLOYMENT)["spec"]["template"] != template, "the rotation")
    cloud.ready()
    assert not cloud.events("DriftRepaired")

    cloud.patch(SECRET, "neutron-db-connection", {"stringData": {"connection": "hunter2"}}, manager="an-admin")
    cloud.delete(SERVICE)
    assert said(cloud, "DriftRepaired", "Secret") == [
        "Repaired Secret neutron-db-connection after data.connection was changed by an-admin"
    ]
    assert said(cloud, "DriftRepaired", "Service") == ["Repaired Service neutron after it was deleted"]
    assert cloud.operator.metric("neutron_operator_drift_repairs_total", kind="Neutron", name="neutron") == 2
    assert "hunter2" not in cloud.operator.logs()


def test_status_lists_what_others_have_added(cloud):
    assert "others have added" not in ctl(cloud, "status", "neutron").stdout
    container = {"name": pod(cloud.get(DEPLOYMENT, WORKER))["containers"][0]["name"], "env": [{"name": "EXTRA"}]}
    patch = {"spec": {"template": {"spec": {"containers": [container]}}}}
    cloud.patch(DEPLOYMENT, WORKER, patch, patch_type=STRATEGIC_PATCH, manager="an-admin")
    cloud.ready()
    line = f"  Deployment {WORKER}: spec.template.spec.containers[{container['name']}].env[EXTRA] (an-admin)"
    assert line in ctl(cloud, "status", "neutron").stdout.splitlines()


def test_a_refresh_finds_what_the_in_sync_test_cannot_see(cloud):
    assert "is called nothing" in ctl(cloud, "refresh", "nothing", check=1).stderr
    cloud.quiet()
    runs, ours = cloud.operator.runs(), owned_part(cloud.get(SERVICE))
    port = ours["spec"]["ports"][0]["targetPort"]
    ours["spec"]["ports"][0]["targetPort"] = 1234
    cloud.client.apply(ours, FIELD_MANAGER)
    cloud.quiet()
    assert cloud.operator.runs() == runs

    ctl(cloud, "refresh", "neutron")
    assert "found changes to Service neutron that" in said(cloud, "Refreshed")[0]
    said(cloud, "DriftRepaired", "targetPort")
    assert cloud.get(SERVICE)["spec"]["ports"][0]["targetPort"] == port
    assert (refreshes(cloud), cloud.operator.runs()) == (1, runs + 1)


def test_an_edit_takes_the_only_worker_from_a_refresh_that_hangs(cloud):
    def ask_again_if_one_ended_unseen():
        if (count := refreshes(cloud)) > ended[-1]:
            ended.append(count)
            ctl(cloud, "refresh", "agent")

    cloud.quiet()
    ended = [refreshes(cloud)]
    ctl(cloud, "refresh", "agent")
    run = suspended_run(cloud.operator, ask_again_if_one_ended_unseen)
    assert "refresh" in command_line(run["cli"])

    cloud.edit(deployment={"replicas": 3})
    until(lambda: cloud.get(DEPLOYMENT)["spec"]["replicas"] == 3, "the edit")
    assert not any(map(command_line, run.values()))
    until(lambda: refreshes(cloud) > ended[-1], "the refresh to be made up for")
    said(cloud, "Refreshed", "nothing new")
    assert not cloud.events("RefreshFailed")


def test_a_worker_that_a_refresh_started_ends_with_it(cloud):
    cloud.ready()
    cloud.operator.restart()
    ctl(cloud, "refresh", "neutron")
    until(lambda: refreshes(cloud), "the refresh")
    until(lambda: not psutil.Process(cloud.operator.pid).children(), "its worker to end", IDLE_SECONDS / 2)


def test_periodic_refreshes_of_a_steady_cloud_write_nothing(cloud):
    def versions():
        objects = [*cloud.children().values(), cloud.get(NEUTRON), cloud.get(AGENT)]
        return {obj["metadata"]["uid"]: obj["metadata"]["resourceVersion"] for obj in objects}

    cloud.ready()
    cloud.quiet()
    before = versions()
    cloud.operator.flags.append("--refresh-interval=1s")
    cloud.operator.restart()
    until(lambda: refreshes(cloud) >= 3, "both resources to be refreshed")
    assert (versions(), cloud.operator.runs()) == (before, 0)


def test_a_fight_is_slowed_down_and_names_the_field_and_the_other_manager(cloud):
    def replicas():
        return cloud.get(DEPLOYMENT, WORKER)["spec"]["replicas"]

    def fight():
        if replicas() == 1:
            cloud.patch(DEPLOYMENT, WORKER, {"spec": {"replicas": 2}}, manager="rival")
        return "keeps being changed back" in (message := cloud.conditions()["WorkersReady"]["message"]) and message

    cloud.operator.flags.append("--refresh-interval=0")  # a refresh would take the only worker between two repairs
    cloud.operator.restart()
    cloud.quiet()
    assert "spec.replicas was changed by rival" in until(fight, "the operator to back off")
    assert 3 <= cloud.operator.runs() <= 5
    until(lambda: replicas() == 1, "the repair after the wait")
    cloud.ready()
