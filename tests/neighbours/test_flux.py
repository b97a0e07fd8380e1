"""Real Flux, with the manual's Kustomization and `examples/gitops`, on two regions. The tests build on each other."""

import json

import pytest
import yaml

from crds.annotations import RESTART
from kube.kinds import CLUSTER_ROLLOUT, DEPLOYMENT, NEUTRON
from sandbox import Sandbox
from sandbox.kubelet.simulated import has_image
from sandbox.operator import Operator
from sandbox.waiting import until
from tests.neighbours.flux import Flux
from tests.rollouts.held_fleet import quota
from tests.support import examples, manual
from tests.support.cli import neutronctl
from tests.support.cloud import ready_and_rolled_out

pytestmark = [pytest.mark.neighbours, pytest.mark.timeout(3600)]

RINGS = {"north": "canary", "south": "rest"}
ROLLOUT = yaml.safe_load((examples.EXAMPLES / "gitops/rollout.yaml").read_text())


class Fleet(Flux):
    def commit(self, regions=tuple(RINGS), annotations=None, soak="1s", **spec):
        rollout = examples.patched(ROLLOUT, {"spec": {"settle": "1s"}})
        rollout["spec"]["waves"] = [ROLLOUT["spec"]["waves"][0] | {"soak": soak}, *ROLLOUT["spec"]["waves"][1:]]
        documents = [rollout]
        for name in regions:
            labels = {"fleet": "prod", "ring": RINGS[name]}
            metadata = {"namespace": name, "labels": labels, "annotations": annotations}
            documents.append(examples.neutron("cobaltcore", metadata, changePolicy="Held", **spec))
        (self.folder / "neutron").mkdir(exist_ok=True)
        (self.folder / "neutron/fleet.yaml").write_text(yaml.safe_dump_all(json.loads(json.dumps(documents))))
        self.git("add", ".")
        self.git("commit", "--quiet", "--message=Change the fleet")

    def rollout(self):
        return self._sandbox.client.get(CLUSTER_ROLLOUT, None, "fleet") or {}

    def reaches(self, phase):
        until(lambda: self.rollout().get("status", {}).get("phase") == phase, lambda: f"{phase}; {self.rollout()}", 180)

    def region(self, name):
        return self._sandbox.client.get(NEUTRON, name, "neutron")

    def template(self, name):
        return self._sandbox.client.get(DEPLOYMENT, name, "neutron")["spec"]["template"]

    def ctl(self, *arguments):
        return neutronctl(*arguments, "--kubeconfig", self._sandbox.kubeconfig)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox("flux") as own, Operator(own):
        yield own


@pytest.fixture(scope="module")
def fleet(sandbox, tmp_path_factory):
    for name in RINGS:
        sandbox.apply(examples.inputs("cobaltcore"), name)
    with Fleet(sandbox, tmp_path_factory.mktemp("repository")) as flux:
        flux.commit(**quota(0))
        flux.follow(*manual.documents("docs/gitops.md", "Kustomization"))
        yield flux


def test_flux_waits_for_the_install(fleet):
    fleet.says("True")
    assert all(ready_and_rolled_out(fleet.region(name)) for name in RINGS)


def test_a_good_commit_goes_in_waves_and_flux_waits_for_the_last(fleet):
    north, south = map(fleet.template, RINGS)
    fleet.commit(**quota(1))
    fleet.reaches("AwaitingApproval")
    assert (fleet.template("north") != north, fleet.template("south"), fleet.verdict()) == (True, south, None)
    fleet.ctl("rollout", "promote", "cluster/fleet")
    fleet.says("True")
    assert fleet.template("south") != south and fleet.rollout()["status"]["phase"] == "Succeeded"


def test_a_bad_commit_stops_at_the_canary_and_a_revert_heals_it(fleet, sandbox):
    before = [*map(fleet.template, RINGS)]
    with sandbox.kubelet.fail("north", has_image("2026.1-bad")):
        fleet.commit(**quota(1), image={"tag": "2026.1-bad"})
        assert "status: 'Failed'" in fleet.says("False")
        fleet.reaches("RolledBack")
    assert [*map(fleet.template, RINGS)] == before

    fleet.git("revert", "--no-edit", "HEAD")
    until(lambda: fleet.region("south")["spec"]["image"]["tag"] == "2026.1", "the revert to be applied", 120)
    fleet.says("True")
    assert [*map(fleet.template, RINGS)] == before


def test_what_a_command_writes_survives_the_next_apply(fleet):
    fleet.ctl("restart", "neutron", "-n", "south")
    written = fleet.region("south")["metadata"]["annotations"][RESTART]
    until(lambda: fleet.template("south")["metadata"]["annotations"].get(RESTART) == written, "the restart")
    fleet.apply_again()
    assert fleet.region("south")["metadata"]["annotations"][RESTART] == written


def test_an_annotation_that_git_puts_back_asks_for_nothing(fleet):
    fleet.commit(annotations={RESTART: "monday"}, **quota(1))
    until(lambda: fleet.template("south")["metadata"]["annotations"][RESTART] == "monday", "Git's restart")
    fleet.says("True")
    fleet.apply_again()
    fleet.ctl("restart", "neutron", "-n", "south")
    fleet.apply_again()
    fleet.says("True")
    assert fleet.region("south")["metadata"]["annotations"][RESTART] == "monday"
    assert fleet.template("south")["metadata"]["annotations"][RESTART].endswith("replaces=monday")


def test_flux_replaces_a_rollout_whose_waves_were_edited(fleet):
    first, before = fleet.rollout()["metadata"]["uid"], [*map(fleet.template, RINGS)]
    fleet.commit(soak="2s", **quota(1))
    fleet.says("True")
    assert fleet.rollout()["metadata"]["uid"] != first and [*map(fleet.template, RINGS)] == before


def test_a_prune_loses_no_data(fleet, sandbox):
    fleet.commit(regions=["north"], soak="2s", **quota(1))
    fleet.says("True")
    until(lambda: not fleet.region("south"), "the pruned region to go")
    assert sandbox.neighbours.server("south").schemas == {"neutron"} and sandbox.neighbours.dropped() == []
    fleet.git("revert", "--no-edit", "HEAD")
    fleet.says("True")
    assert ready_and_rolled_out(fleet.region("south"))
