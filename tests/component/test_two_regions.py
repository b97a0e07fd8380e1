"""The life of one Python program with a Neutron on each of two clusters. Each test goes on from the one before."""

import base64
import os
import shutil
import signal
from pathlib import Path

import pytest
import yaml

from kube.kinds import DAEMON_SET, DATABASE, DEPLOYMENT, NAMESPACE, SECRET
from sandbox.kubelet.simulated import owned_by
from tests.component.project import Project, install_quickly
from tests.standalone.stack import NAME, UP, Site
from tests.support import examples
from tests.support.examples import RELEASE_2

PLACE = "regions"
WORKLOADS = {"neutron", "neutron-periodic-workers", "neutron-ovn-maintenance-worker"}


class Regions(Project):
    """East has a managed database, and west an agent."""

    def __init__(self, root, east, west, tools):
        self.east, self.west = Site(east, PLACE), Site(west, PLACE)
        super().__init__(root, self.east, tools)
        self.env["KUBECONFIG"] = str(root / "no-ambient-kubeconfig")
        self.passwords = set()
        managed = examples.neutron(database={"host": None, "clusterRef": {"name": "mariadb"}})
        self.settings = {
            "east": {"kubeconfig": str(east.kubeconfig), "spec": managed["spec"]},
            "west": {"kubeconfig": str(west.kubeconfig), "spec": examples.neutron()["spec"]},
        }

    def change(self, *, keep=True, **patches):
        settings = examples.patched(self.settings, patches)
        self.settings = settings if keep else self.settings
        (self.folder / "settings.yaml").write_text(yaml.safe_dump(settings))

    def writes(self):
        return self.east.writes(), self.west.writes()

    def note_passwords(self):
        stored = (site.get(SECRET, "neutron-db")["data"]["password"] for site in (self.east, self.west))
        self.passwords |= {base64.b64decode(value).decode() for value in stored}


@pytest.fixture(scope="module")
def regions(east, west, tools, tmp_path_factory):
    project = Regions(tmp_path_factory.mktemp("regions"), east, west, tools)
    shutil.copytree(Path(__file__).with_name("program"), project.folder)
    project.shell("neutronctl init --language python .")
    install_quickly(project.folder)
    project.pulumi("stack", "init", NAME)
    both = {"namespace": PLACE, "secrets": {each["metadata"]["name"]: each["stringData"] for each in examples.inputs()}}
    project.change(east=both, west=both | {"agent": examples.agent()["spec"]})
    return project


def ours(changes):
    """Without the program's own resources, whose names have no namespace."""
    return {change for change in changes if f"/{PLACE}/" in change[2]}


def test_the_first_preview_needs_no_secret_and_the_update_installs_both(regions):
    east, west = regions.east, regions.west
    foreseen, warnings = regions.changes()
    assert not east.client.get(NAMESPACE, None, PLACE) and not west.client.get(NAMESPACE, None, PLACE)
    assert {op for op, _, _ in foreseen} == {"create"}
    assert "the update stops at ClusterNotReady" in warnings

    # The MariaDB comes while the update waits for it.
    running = regions.start(*UP)
    regions.read_until(running, "waits at ClusterNotReady")
    assert not east.children()
    east.apply([each for each in examples.inputs("cobaltcore") if each["kind"] == "MariaDB"])
    regions.finish(running)

    assert {("create", kind, f"west/{PLACE}/{name}") for kind, name in west.children()} <= foreseen
    assert [site.get(DEPLOYMENT)["status"]["readyReplicas"] for site in (east, west)] == [2, 2]
    assert east.get(DATABASE) and west.get(DAEMON_SET, "agent-metadata-agent")
    installed = {"endpoint": f"http://neutron.{PLACE}.svc.cluster.local:9696", "release": "2026.1"}
    assert regions.outputs() == {"east": installed, "west": installed}
    regions.note_passwords()


def test_a_second_update_changes_nothing(regions):
    before = regions.writes()
    regions.up("--expect-no-changes")
    assert regions.writes() == before


def test_a_rotation_restarts_the_pods_of_its_region_alone(regions):
    east, starts = regions.east.writes(), len(regions.west.pod_starts())
    regions.change(west={"rotation": 1})
    foreseen = ours(regions.changes()[0])
    assert ("update", "Deployment", f"west/{PLACE}/neutron") in foreseen
    assert all(name.startswith("west/") for _, _, name in foreseen)
    regions.up()
    assert set(regions.west.pod_starts()[starts:]) >= WORKLOADS
    assert regions.east.writes() == east
    regions.note_passwords()


def test_an_unknown_input_shows_no_deletion(regions):
    regions.change(east={"unknown": "spec", "name": "renamed"}, west={"unknown": "cluster"}, keep=False)
    foreseen, warnings = regions.changes()
    assert {(op, name) for op, _, name in foreseen} == {("create", "east-new"), ("create", "west-new")}
    assert "not known before the update: spec.region;" in warnings
    assert "not known before the update: the Kubernetes provider's kubeconfig;" in warnings


def test_a_new_name_or_parent_replaces_nothing(regions):
    before = regions.writes()
    regions.change(east={"name": "first"}, west={"parent": True})
    output = regions.up()
    assert regions.writes() == before
    assert "delet" not in output and "replac" not in output
    deployments = [entry["urn"] for entry in regions.state() if entry["type"].endswith(":Deployment")]
    assert len(deployments) == 6
    assert all("::first/" in urn or "::user:index:Region$" in urn for urn in deployments)


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"spec": {"deployment": {"replicas": -1}}}, "spec.deployment.replicas"),
        ({"secretInSpec": True}, "spec.extraConfig.DEFAULT.token"),
        ({"arguments": {"name": "nuetron"}}, "already belongs to Database"),
        ({"twice": True}, "the program has it twice"),
    ],
    ids=["a bad field", "a secret in the spec", "another name in Kubernetes", "a copy"],
)
def test_a_refusal_names_its_cause_and_changes_nothing(regions, patch, expected):
    regions.change(east=patch, keep=False)
    assert expected in regions.refused()


def test_an_upgrade_goes_on_after_ctrl_c_and_after_an_approval(regions):
    east = regions.east
    regions.change(east={"spec": RELEASE_2 | {"approvals": ["Contract"]}})
    with east.sandbox.kubelet.hang(PLACE, owned_by("neutron-db-migrate")):
        running = regions.start(*UP)
        regions.read_until(running, "MigrateInProgress")
        os.killpg(running.pid, signal.SIGINT)
        regions.finish(running, fails=True)
    assert east.get(DEPLOYMENT)["spec"]["template"]["spec"]["containers"][0]["image"].endswith(":2026.1")

    image = "ghcr.io/c5c3/neutron:2026.2"
    assert f'set the input approvals.contract to "{image}"' in regions.up(fails=True)
    assert "neutron-db-contract" not in east.pod_starts()
    regions.change(east={"arguments": {"approvals": {"contract": image}}})
    regions.up()
    assert [east.pod_starts().count(f"neutron-db-{phase}") for phase in ("expand", "migrate", "contract")] == [1, 1, 1]
    assert [regions.outputs()[name]["release"] for name in ("east", "west")] == ["2026.2", "2026.1"]


def test_no_secret_value_is_written_in_the_clear(regions):
    derived = [
        base64.b64decode(value).decode()
        for site in (regions.east, regions.west)
        for (kind, _), obj in site.children().items()
        if kind == "Secret"
        for value in obj["data"].values()
    ]
    user = yaml.safe_load(regions.east.sandbox.kubeconfig.read_text())["users"][0]["user"]
    logins = [value for key, value in user.items() if key in ("token", "client-key-data")]
    assert len(regions.passwords) == 3 and derived and logins
    assert not regions.leaked([*regions.passwords, *examples.SECRET_VALUES, *derived, *logins])


def test_destroy_leaves_the_managed_schema(regions):
    before = regions.writes()
    regions.change(east={"arguments": {"unprotect": True}}, west={"arguments": {"hand_over": True}})
    regions.up()
    regions.pulumi("destroy", "--yes", "--skip-preview")
    assert not regions.east.children()
    assert regions.east.sandbox.neighbours.server(regions.east.namespace).schemas == {"neutron"}
    handed_over = {key: uid for key, (uid, *_) in before[1].items() if not key[1].startswith("agent")}
    assert regions.west.uids() == handed_over
