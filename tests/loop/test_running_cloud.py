"""What happens, and what must not, to a cloud that is up."""

import base64
import json
import shutil

import pytest

from kube.kinds import (
    AGENT,
    CONFIG_MAP,
    DEPLOYMENT,
    EVENT,
    NEUTRON,
    OVN_CENTRAL,
    SECRET,
    SECRET_STORE,
    SERVICE,
)
from sandbox.waiting import until
from tests.chaos.processes import end_workers
from tests.support import examples
from tests.support.cli import neutronctl

ROTATED = "rotated-$ecret/with@odd:characters"
PODS_OF_NEUTRON = ["neutron", "neutron", "neutron-ovn-maintenance-worker", "neutron-periodic-workers"]


def in_state(cloud):
    files = cloud.operator.state_dir.glob("backend/.pulumi/stacks/*/*.json")
    resources = [r for file in files for r in json.loads(file.read_text())["checkpoint"]["latest"]["resources"]]
    return {
        (r["type"].rpartition(":")[2], r["id"].partition("/")[2])
        for r in resources
        if r["type"].startswith("kubernetes:")
    }


def test_both_kinds_are_ready_and_every_child_is_in_state(installed):
    for kind in (NEUTRON, AGENT):
        assert installed.conditions(kind)["Ready"]["status"] == "True"
        assert installed.status(kind)["observedGeneration"] == installed.get(kind)["metadata"]["generation"]
    children = set(installed.children())
    assert {key for key in children if key[0] != "ConfigMap"} == {
        *(
            ("Secret", f"neutron-{name}")
            for name in ("db-connection", "managed-db-user", "transport-url", "ovn-client")
        ),
        *((kind, "neutron") for kind in ("Database", "User", "Grant", "Service", "PodDisruptionBudget")),
        *(("Deployment", name) for name in PODS_OF_NEUTRON),
        ("Job", "neutron-db-sync"),
        ("DaemonSet", "agent-metadata-agent"),
    }
    assert in_state(installed) == children


def test_status_lists_both_kinds(installed):
    lines = neutronctl(
        "status", "-n", installed.namespace, "--kubeconfig", installed.sandbox.kubeconfig
    ).stdout.splitlines()
    neutron, agent = (dict(zip(lines[0].split(), line.split(), strict=False)) for line in lines[1:])
    assert (neutron["NAME"], neutron["PODS"], agent["KIND"]) == ("neutron", "2/2", AGENT.name)
    assert {(each["SERVING"], each["READY"], each["RELEASE"]) for each in (neutron, agent)} == {
        ("True", "True", "2026.1")
    }


@pytest.mark.parametrize(
    ("kind", "name", "type_", "reason"),
    [
        (SECRET, "neutron-db", "SecretsReady", "WaitingForDBCredentials"),
        (SECRET, "neutron-keystone", "SecretsReady", "WaitingForServiceUserCredentials"),
        (SECRET, "rabbitmq-default-user", "SecretsReady", "WaitingForMessagingCredentials"),
        (SECRET, "ovn-client", "OVNEndpointsReady", "OVNClientSecretPending"),
        (SECRET_STORE, "own", "SecretsReady", "SecretStoreNotReady"),
        (OVN_CENTRAL, "ovn", "OVNEndpointsReady", "OVNCentralNotFound"),
    ],
)
def test_a_removed_input_closes_its_gate_and_touches_no_child(installed, kind, name, type_, reason):
    before, runs = installed.writes(), installed.operator.runs()
    installed.delete(kind, name)
    assert installed.shows(type_, reason)["status"] == "False"
    assert installed.conditions()["Ready"]["status"] == "False"
    installed.quiet()
    assert installed.writes() == before

    installed.apply(examples.inputs("cobaltcore"), examples.store("own"))
    installed.ready()
    installed.ready(AGENT)
    assert (installed.writes(), installed.operator.runs()) == (before, runs)


def test_an_edited_deployment_and_a_deleted_service_are_repaired(installed):
    before, pods = installed.uids(), installed.pod_starts()
    installed.patch(DEPLOYMENT, "neutron", {"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 2}}}})
    until(lambda: installed.get(DEPLOYMENT)["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] == 0, "the repair")
    installed.quiet()
    installed.delete(SERVICE)
    service = until(lambda: installed.get(SERVICE), "the Service to come back")
    installed.ready()
    installed.quiet()

    assert service["spec"]["ports"] == [{"port": 9696, "targetPort": 9696, "protocol": "TCP"}]
    assert {key for key, uid in installed.uids().items() if before[key] != uid} == {("Service", "neutron")}
    assert installed.pod_starts() == pods


def test_a_rotated_password_rolls_the_pods_and_replaces_nothing(installed):
    before, started = installed.uids(), len(installed.pod_starts())
    installed.apply(examples.secret("neutron-db", username="neutron", password=ROTATED))
    until(lambda: len(installed.pod_starts()) >= started + 4, "new pods")
    installed.ready()
    installed.quiet()

    url = base64.b64decode(installed.get(SECRET, "neutron-db-connection")["data"]["connection"]).decode()
    assert url.startswith("mysql+pymysql://neutron:rotated-%24ecret%2Fwith%40odd%3Acharacters@mariadb.")
    assert sorted(installed.pod_starts()[started:]) == PODS_OF_NEUTRON
    assert installed.uids() == before


def test_no_password_shows_anywhere(installed):
    operator = installed.operator
    files = [path for folder in (operator.state_dir, operator.scratch) for path in folder.rglob("*")]
    places = {
        str(path): path.read_bytes().decode(errors="replace")
        for path in files
        if path.is_file() and not path.is_symlink()
    }
    assert any("neutron-db-connection" in text for text in places.values())
    places["logs"] = operator.logs()
    places["objects"] = json.dumps([installed.list(kind) for kind in (EVENT, CONFIG_MAP, NEUTRON, AGENT, DEPLOYMENT)])

    spellings = [
        value for key, obj in installed.children().items() if key[0] == "Secret" for value in obj["data"].values()
    ]
    for value in (*examples.SECRET_VALUES, ROTATED, "rotated-%24ecret"):
        # In base64 a value has three spellings, by where it starts in the encoded text.
        spellings += [value, *(base64.b64encode(b" " * shift + value.encode()).decode()[4:-4] for shift in range(3))]
    assert [(place, value) for place, text in places.items() for value in spellings if value in text] == []


def test_a_steady_resource_costs_no_run_and_no_write_across_a_restart_and_resyncs(installed):
    before = installed.versions()
    installed.operator.flags.append("--sync-period=200ms")
    installed.operator.restart()
    until(lambda: installed.operator.metric("controller_runtime_reconcile_total", controller="neutron") >= 5, "resyncs")

    assert (installed.operator.runs(), installed.own_writes()) == (0, 0)
    assert installed.versions() == before
    installed.operator.flags.pop()
    installed.operator.restart()


def test_with_the_state_folder_deleted_the_next_edit_changes_only_what_it_should(installed):
    for replicas in (3, 2):  # first under a process that has not run this stack, then under one that has
        before, started = installed.writes(), len(installed.pod_starts())
        end_workers(installed.operator)
        shutil.rmtree(installed.operator.state_dir)
        installed.edit(deployment={"replicas": replicas})
        installed.ready()
        installed.quiet()

        after = installed.writes()
        assert {key: after[key][0] for key in after} == {key: before[key][0] for key in before}
        assert {key for key in after if after[key] != before[key]} == {("Deployment", "neutron"), ("User", "neutron")}
        assert installed.pod_starts()[started:] == ["neutron"] * (replicas == 3)
    assert in_state(installed) == {key for key in installed.children() if not key[1].startswith("agent")}
    test_no_password_shows_anywhere(installed)  # nor in state that was rebuilt


def test_a_pod_is_asked_about_keystone_and_the_database_in_one_request(installed):
    installed.says("Serving", "reaches Keystone and the database")
    asked = (each for each in installed.sandbox.kubelet.requests if each.namespace == installed.namespace)
    assert {each.path for each in asked} == {"/"}


def test_an_api_that_cannot_check_a_token_is_not_ready_as_soon_as_its_pods_change(installed):
    with installed.sandbox.kubelet.answer_tokens(installed.namespace, 503):
        installed.edit(deployment={"replicas": 1})
        installed.says("NeutronAPIReady", "HTTP 503 to a token", timeout=25)  # a success counts for 30 s
        assert installed.conditions()["Ready"]["status"] == "False"
    installed.ready()


def test_deleting_the_resources_removes_their_children_and_stacks(installed):
    end_workers(installed.operator)
    installed.edit(AGENT, metadataWorkers=2)
    installed.ready(AGENT)
    installed.quiet()
    assert len(list(installed.operator.state_dir.glob("backend/.pulumi/stacks/*/*.json"))) == 2
    for kind in (NEUTRON, AGENT):
        installed.delete(kind)

    until(lambda: not installed.children() and not installed.get(NEUTRON), "the children to go")
    folders = [installed.operator.state_dir / name for name in ("backend", "workspaces")]
    until(lambda: not any(any(folder.rglob(f"{installed.namespace}.*")) for folder in folders), "the stacks to go")
    assert installed.sandbox.neighbours.dropped(installed.namespace) == []
    assert "DROP DATABASE `neutron`" in installed.events()[-1]["message"]
    assert [event["reason"] for event in installed.events()][-2:] == ["FinalizingDatabase", "DatabaseFinalized"]
    assert installed.get(SECRET, "neutron-db")
