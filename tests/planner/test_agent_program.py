"""Which program an agent runs, its extensions, and the warning for a release that is ahead of its Neutron."""

import configparser

import pytest
import yaml

from components.revisions.revision import revision_of
from components.workloads.containers import main_container
from crds import admission, documents, releases
from crds.agent import OVN_AGENT
from crds.annotations import OPERATOR_SETTINGS
from kube.kinds import DAEMON_SET, NEUTRON, OVN_CENTRAL
from kube.objects import condition
from stacks.preview.previewer import preview
from tests.planner.bench import agent, neutron
from tests.planner.released import released
from tests.planner.test_agent_overlap import NAME, OVERLAP, previewed, rolling
from tests.support import examples
from tests.support.examples import RELEASE_2

OLD = "neutron-ovn-metadata-agent"
FROM_A_SECRET = {"section": "agent", "option": "extensions", "secretKeyRef": {"name": "a", "key": "b"}}


def runs(bench):
    """The program, and the extensions in its config file."""
    command, parser = main_container(bench.get(DAEMON_SET, NAME))["command"], configparser.RawConfigParser()
    parser.read_string(bench.files()["neutron_ovn_metadata_agent.ini"])
    lines = [parser[name]["extensions"] for name in parser if "extensions" in parser[name]]
    return command[command.index("--config-file") - 1], *lines


def test_an_agent_keeps_its_program_and_a_switch_overlaps_either_way():
    bench = released(agent(), 2)
    first = revision_of(bench.resource).id
    assert runs(bench.edit(program=OLD).run()) == (OLD,) and f"declare DaemonSet {NAME}" not in bench.writes
    assert (runs(bench.edit(program=OVN_AGENT).run()), rolling(bench)) == ((OVN_AGENT, "metadata"), OVERLAP)
    assert (runs(bench.edit(program=None).run()), rolling(bench)) == ((OLD,), OVERLAP)
    assert bench.status["revisions"]["rolledOut"] == first


def test_a_held_switch_waits():
    assert runs(agent(changePolicy="Held").run().edit(program=OVN_AGENT).run()) == (OLD,)


def test_a_release_without_the_old_program_runs_the_new_one(monkeypatch):
    facts = releases.facts("2026.2").model_copy(update={"agent_programs": (OVN_AGENT,)})
    monkeypatch.setattr(releases, "facts", lambda release: facts)
    assert runs(agent(**RELEASE_2).run()) == (OVN_AGENT, "metadata")


@pytest.mark.parametrize(
    ("given", "expected"),
    [("noop", "metadata,noop"), ('"noop, metadata"', "metadata,noop"), ("", "metadata")],
)
def test_extensions_are_added_to_ours(given, expected):
    bench = agent(program=OVN_AGENT, extraConfig={"agent": {"extensions": given}}).run()
    assert runs(bench) == (OVN_AGENT, expected) and bench.says("ExtraConfigHealthy")[0] == "True"


@pytest.mark.parametrize(
    ("spec", "fault", "warning"),
    [
        ({"program": OVN_AGENT, "openStackRelease": "2025.1", "image": {"tag": "2025.1"}}, f"only with {OLD}", ""),
        ({"program": OVN_AGENT, "extraConfigFrom": [FROM_A_SECRET]}, "set extensions in extraConfig", ""),
        ({"program": OVN_AGENT, "extraConfig": {"agent": {"extensions": "qos_hwol"}}}, "", "ovn_nb_connection"),
        ({"extraConfig": {"agent": {"extensions": "metadata"}}}, "", "set spec.program"),
        ({"updateStrategy": {"rollingUpdate": OVERLAP}}, "", ""),
    ],
)
def test_admission(spec, fault, warning):
    review = admission.review(examples.agent(**spec))
    for expected, found in ((fault, review.faults), (warning, review.warnings)):
        assert [expected in str(each) for each in found] == [True] * bool(expected)


def ahead_of(bench):
    return (condition(bench.run().resource, "ReleaseInOrder") or {}).get("message", "")


@pytest.mark.parametrize("example", ["minimal", "cobaltcore"])
def test_an_agent_ahead_of_its_neutron_is_warned_of_until_that_is_upgraded(example):
    bench = agent(example).put(examples.neutron(example, **RELEASE_2) | {"status": {"installedRelease": "2026.1"}})
    assert not ahead_of(bench)
    [warning] = previewed(bench.edit(**RELEASE_2)).warnings
    assert "is ahead of Neutron openstack/neutron (2026.1)" in warning and ahead_of(bench) == warning
    assert bench.ready and [e.message for e in bench.events if e.type == "Warning"] == [warning]
    assert not ahead_of(bench.change(NEUTRON, "neutron", status={"installedRelease": "2026.2"}))


@pytest.mark.parametrize("in_order", [True, False], ids=["a rollout", "one apply"])
def test_a_preview_of_both_upgrades_warns_unless_the_agent_waits_for_its_turn(in_order):
    server, bench = (make().annotate({OPERATOR_SETTINGS: "{}"}).run() for make in (neutron, agent))
    bench.view.objects |= server.view.objects
    bench.put(server.resource, bench.resource)
    wanted = [examples.patched(each.resource, {"spec": RELEASE_2}) for each in (server, bench)]
    _, result = preview(wanted, bench.view, dry_run=False, in_order=in_order)
    assert any("is ahead of" in each for each in result.warnings) != in_order


def test_only_a_neutron_on_the_same_ovn_counts_in_whichever_namespace():
    bench = agent(**RELEASE_2).put(examples.neutron("minimal", ovn={"external": {"southbound": "ssl:192.0.2.9:6642"}}))
    elsewhere = examples.neutron("cobaltcore", {"namespace": "other"})
    assert not ahead_of(bench.put(elsewhere))
    assert "other/neutron" in ahead_of(
        bench.put(examples.patched(elsewhere, {"spec": {"ovn": {"centralRef": {"namespace": "openstack"}}}}))
    )
    address = bench.get(OVN_CENTRAL, "ovn")["status"]["southbound"]["internalDbAddress"]
    bench.change(NEUTRON, "neutron", spec={"ovn": {"external": {"southbound": f"ssl:192.0.2.9:6642,{address}"}}})
    assert "Neutron openstack/neutron" in ahead_of(bench)


def test_the_same_address_on_another_cluster_yields_to_the_agents_own():
    placed = examples.neutron("minimal", {"name": "placed"}, targetClusterRef={"name": "edge"})
    bench = agent("minimal", **RELEASE_2).put(placed)
    assert "openstack/placed" in ahead_of(bench)
    assert not ahead_of(bench.put(examples.neutron("minimal", **RELEASE_2)))


@pytest.mark.parametrize("example", ["minimal", "cobaltcore"])
@pytest.mark.parametrize("ahead", [True, False])
def test_files_that_have_both_draw_the_warning(example, ahead):
    releases_ = ({}, RELEASE_2) if ahead else (RELEASE_2, {})
    both = [examples.neutron(example, **releases_[0]), examples.agent(example, **releases_[1])]
    verdict = documents.admit(documents.parse(yaml.safe_dump_all([*examples.inputs(example), *both]), "a.yaml"))
    assert sum("is ahead of Neutron openstack/neutron" in str(each) for each in verdict.warnings) == ahead
