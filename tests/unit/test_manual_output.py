"""The manual's console blocks show what the commands print."""

import re

import click
import yaml

from components.forecast import forecast
from crds import admission
from kube.kinds import DEPLOYMENT, SECRET
from neutronctl.preview import text
from neutronctl.rollout.progress import draw
from neutronctl.status import details, overview
from neutronctl.status.reading import Reading, Region
from stacks.preview.builder import build_report
from stacks.preview.dry_run import DryRun
from stacks.preview.report import Preview
from tests.planner.bench import Bench
from tests.support import examples, manual

DAY = 24 * 3600


def shown(page, heading):
    """The block without its command."""
    return manual.blocks(page, "console", heading)[0].partition("\n")[2].rstrip()


def region(bench, context=""):
    return Region(context, readings=[Reading(bench.resource, context, bench.get(DEPLOYMENT))])


def the_readmes_preview():
    (neutron,) = manual.documents("README.md", "Neutron")
    (edit,) = re.findall(r"`(extraConfig: .*?)`", manual.page("README.md"))
    bench = Bench(admission.default(neutron), examples.inputs()).run()
    live = bench.resource
    bench.edit(**yaml.safe_load(edit))
    preview = Preview("Neutron", "openstack", "neutron", None, exists=True, edits=["spec.extraConfig"])
    result = forecast(bench.resource, bench.view, bench.settings)
    build_report(preview, result, DryRun(), live, bench.view)
    preview.conclude()
    return click.unstyle(text.of_all([preview], []))


def the_rollout_after_its_canary():
    rollout = yaml.safe_load((examples.EXAMPLES / "gitops" / "rollout.yaml").read_text())
    targets = [
        {"kind": "Neutron", "name": "region-b", "cluster": "region-b", "wave": "canary", "state": "Passed"},
        {"kind": "Neutron", "name": "neutron", "wave": "rest", "state": "Waiting"},
        {"kind": "NeutronMetadataAgent", "name": "agent", "wave": "rest", "state": "Waiting"},
    ]
    rollout["status"] = {
        "phase": "AwaitingApproval",
        "message": "Wave rest waits for approval; run `neutronctl rollout promote cluster/fleet`",
        "targets": [each | {"namespace": "openstack", "uid": each["name"]} for each in targets],
    }
    return draw(rollout).plain


def test_the_preview():
    assert shown("README.md", "Example") == the_readmes_preview()


def test_the_rollouts_progress():
    assert shown("docs/rollouts.md", "Follow a rollout") == the_rollout_after_its_canary()


def test_a_held_edit():
    (neutron,) = manual.documents("README.md", "Neutron")
    neutron["spec"]["changePolicy"] = "Held"
    bench = Bench(admission.default(neutron), examples.inputs()).run()
    bench.edit(logging={"debug": True}).run()
    status, _, accept = shown("docs/rollouts.md", "Hold edits").partition("\n$ ")
    assert status == overview.draw([region(bench)], bench.view.now + 3 * DAY, with_revisions=True).plain
    assert f"Accepted revision {bench.status['revisions']['requested']} " in accept


def test_the_status_of_a_cloud_and_of_a_fleet():
    def installed():
        return Bench(examples.neutron(requireSecretStore=False), examples.inputs()).run()

    waiting, down = installed(), installed().hang("neutron")
    now = waiting.view.now = down.view.now = down.view.now + 3 * DAY
    waiting.remove(SECRET, "neutron-db").remove(SECRET, "neutron-keystone").run()
    assert shown("docs/status.md", "One resource") == details.draw(region(waiting).readings[0], now + 240).plain

    quota = {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": "exceeded quota: pods"}
    down.change(DEPLOYMENT, "neutron", status={"readyReplicas": 0, "availableReplicas": 0, "conditions": [quota]}).run()
    lost = Region("west", error="https://west.example:6443 did not answer in time")
    fleet = overview.draw([region(waiting, "north"), region(down, "south"), lost], now + 240)
    assert shown("docs/status.md", "A fleet") == fleet.plain
