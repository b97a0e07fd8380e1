"""After a write, a worker starts its next run and waits in its program. That run must write what any other would."""

import itertools

import pytest

from kube.client import STRATEGIC_PATCH
from kube.kinds import CONFIG_MAP, DEPLOYMENT, JOB, NEUTRON
from kube.objects import condition
from sandbox.waiting import until
from tests.chaos.processes import command_line, run_under_way
from tests.support.cloud import Cloud

_numbers = itertools.count(2)


@pytest.fixture(scope="module")
def cloud(sandbox):
    with Cloud(sandbox, sandbox.create_namespace("ahead")) as running:
        running.install()
        yield running


def edit(cloud, **spec):
    cloud.edit(**spec)
    cloud.ready()
    cloud.quiet()


def surge(cloud):
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": next(_numbers), "maxUnavailable": 0}}
    edit(cloud, deployment={"strategy": strategy})
    assert cloud.get(DEPLOYMENT)["spec"]["strategy"] == strategy


@pytest.fixture
def waiting(cloud):
    surge(cloud)
    return until(lambda: run_under_way(cloud.operator), "a run to be started ahead")


def own_state(cloud):
    return [path.read_bytes() for path in cloud.operator.state_dir.glob("backend/.pulumi/stacks/*/*.json")]


def test_it_writes_an_edit_and_takes_a_field_away(cloud, waiting):
    uids, state = cloud.uids(), own_state(cloud)
    edit(cloud, podLabels={"team": "net"})
    assert cloud.get(DEPLOYMENT)["spec"]["template"]["metadata"]["labels"]["team"] == "net"
    edit(cloud, podLabels=None)
    assert "team" not in cloud.get(DEPLOYMENT)["spec"]["template"]["metadata"]["labels"]
    assert not command_line(waiting["cli"]) and (cloud.uids(), own_state(cloud)) == (uids, state)


def test_config_edits_run_no_job_and_leave_no_pile_of_config_maps(cloud, waiting):
    def seen():
        ready = condition(cloud.get(NEUTRON), "DatabaseReady")["lastTransitionTime"]
        return ready, cloud.get(JOB, "neutron-db-sync")["metadata"]["uid"]

    before, first = seen(), {each["metadata"]["name"] for each in cloud.list(CONFIG_MAP)}
    for number in range(6):
        edit(cloud, extraConfig={"quotas": {"quota_network": str(number)}})
    last = {each["metadata"]["name"] for each in cloud.list(CONFIG_MAP)}
    assert seen() == before and len(last - first) < 6


def test_what_kubectl_added_goes_with_the_next_write_as_it_does_without_such_a_run(cloud, waiting):
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "neutron-api", "workingDir": "/tmp"}]}}}}
    cloud.patch(DEPLOYMENT, "neutron", patch, patch_type=STRATEGIC_PATCH, manager="kubectl-edit")
    surge(cloud)
    assert "workingDir" not in cloud.get(DEPLOYMENT)["spec"]["template"]["spec"]["containers"][0]


def test_it_leaves_the_number_of_pods_to_an_autoscaler(cloud, waiting):
    edit(cloud, autoscaling={"minReplicas": 2, "maxReplicas": 6, "targetCPUUtilization": 80})
    surge(cloud)
    assert cloud.get(DEPLOYMENT)["spec"]["replicas"] >= 2
    cloud.patch(DEPLOYMENT, "neutron", {"spec": {"replicas": 5}}, manager="kube-controller-manager")
    surge(cloud)
    assert cloud.get(DEPLOYMENT)["spec"]["replicas"] == 5
    edit(cloud, autoscaling=None)


@pytest.mark.parametrize("role", ["cli", "provider", "worker"])
def test_an_edit_goes_through_after_one_of_its_processes_died(cloud, waiting, role):
    uids = cloud.uids()
    waiting[role].kill()
    surge(cloud)
    assert cloud.uids() == uids
