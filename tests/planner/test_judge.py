"""What the judge says of two revisions and the record."""

import pytest

from components.judge import judge
from components.neutron.database.job_guards import Finding
from components.revisions.revision import revision_of
from crds.blocks.backup import Dump
from kube.kinds import JOB
from tests.planner.bench import agent, neutron
from tests.planner.scenarios import release
from tests.support.examples import RELEASE_1, RELEASE_2, patched

FROM_SECRET = {"section": "DEFAULT", "option": "service_plugins", "secretKeyRef": {"name": "plugins", "key": "value"}}
PROVIDERS = ["VPN:strongswan:vpn.Driver:default", "FIREWALL_V2:fwaas:fw.Driver:default"]
LOADED = {
    "DEFAULT": {"service_plugins": "ovn-router,qos"},
    "ml2": {"type_drivers": "geneve,flat,vlan"},
    "service_providers": {"service_provider": PROVIDERS},
}
OVN = {"northbound": "tcp:192.0.2.1:6641,tcp:192.0.2.2:6641", "southbound": "tcp:192.0.2.1:6642"}


def options(section, **values):
    return {"extraConfig": {section: values}}


def ovn(**addresses):
    return {"ovn": {"external": addresses}}


def judged(bench, spec, dump=None):
    before, after = (revision_of(each).spec for each in (bench.resource, patched(bench.resource, {"spec": spec})))
    return judge(before, after, bench.status, dump=dump and Dump.parse(dump))


@pytest.fixture(scope="module")
def cloud():
    return neutron("minimal", extraConfig=LOADED, extraConfigSections=["service_providers"], **ovn(**OVN)).run()


@pytest.mark.parametrize(
    ("spec", "risk", "words"),
    [
        ({}, "none", ""),
        ({"logging": {"debug": True}}, "restart", ""),
        ({"database": {"port": 3306}}, "restart", ""),
        (options("DEFAULT", service_plugins="trunk, qos, ovn-router"), "restart", ""),
        (options("service_providers", service_provider=PROVIDERS[::-1]), "restart", ""),
        (ovn(northbound="ssl:192.0.2.2:6641,ssl:192.0.2.3:6641"), "restart", ""),
        ({"ovnDBSync": {"syncMode": "repair", "suspend": True}}, "restart", ""),
        ({"image": {"tag": "2026.1-p1"}}, "schema", "first reads the schema"),
        (RELEASE_2, "schema", "upgraded from 2026.1 to 2026.2"),
        ({"database": {"port": 3307}}, "data-loss", ":3307/neutron"),
        ({"database": {"database": "other"}}, "data-loss", "database moves"),
        (ovn(northbound="tcp:192.0.2.9:6641"), "data-loss", "to tcp:192.0.2.9:6641"),
        (ovn(southbound="tcp:192.0.2.1:16642"), "data-loss", "OVN changes"),
        ({"ovn": {"external": None, "centralRef": {"name": "ovn"}}}, "data-loss", "to OVNCentral openstack/ovn"),
        (options("DEFAULT", service_plugins="qos"), "data-loss", "loses ovn-router"),
        (options("DEFAULT", service_plugins=None), "data-loss", "loses qos"),
        (options("ml2", type_drivers=None), "data-loss", "loses vlan"),
        (options("ml2", extension_drivers="port_security"), "data-loss", "loses dns_domain_ports"),
        (options("ml2", mechanism_drivers="sriovnicswitch"), "data-loss", "loses ovn."),
        (options("service_providers", service_provider=PROVIDERS[1:]), "data-loss", "loses VPN"),
        (options("DEFAULT", service_plugins=None) | {"extraConfigFrom": [FROM_SECRET]}, "data-loss", "may lose"),
        ({"ovnDBSync": {"syncMode": "repair"}}, "data-loss", "repair mode"),
    ],
)
def test_risk_follows_meaning(cloud, spec, risk, words):
    judgement = judged(cloud, spec)
    assert (judgement.risk, judgement.objection) == (risk, None)
    assert words in " ".join(judgement.reasons) and bool(words) == bool(judgement.reasons)
    assert judgement.needs_yes == (spec == RELEASE_2 or (risk == "data-loss" and "database" in spec))


def test_an_agent_has_no_schema_and_can_lose_its_ovn():
    bench = agent("minimal").run()
    assert judged(bench, RELEASE_2).risk == "restart"
    assert judged(bench, {"chassis": {"southbound": "ssl:192.0.2.99:6642"}}).risk == "data-loss"


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        (release("2027.1"), "UpgradePathInvalid"),
        ({"openStackRelease": "2026.2"}, "ImageReleaseMismatch"),
        (RELEASE_2 | {"database": {"host": "other"}}, "DatabaseMoveRefused"),
    ],
)
def test_the_gate_closes_where_the_judge_objects(spec, reason):
    bench = neutron("minimal").run()
    objection = judged(bench, spec).objection
    assert bench.edit(**spec).run().says("DatabaseReady") == ("False", reason, objection.message)


def test_the_way_back_is_open_until_contract_starts():
    bench = neutron("minimal", approvals=["Contract"]).run().edit(**RELEASE_2).run()
    back = judged(bench, RELEASE_1)
    assert not (back.objection or back.needs_yes or judged(bench, {"logging": {"debug": True}}).needs_yes)
    bench.hang("neutron-db-contract").edit(approvals=None).run()
    assert "contract has started" in judged(bench, RELEASE_1).objection.message


def test_a_move_counts_from_where_the_record_has_the_schema():
    bench = neutron("minimal").run()
    back = {"database": {"host": bench.resource["spec"]["database"]["host"]}}
    assert not judged(bench.hang("neutron-db-sync").edit(database={"host": "other"}).run(), back).moves
    assert judged(bench.hang().run(), back).moves


def test_a_restore_leads_to_the_release_of_its_dump_and_to_no_other():
    bench = neutron("minimal").run()
    dump = {"name": "dump-1", "release": "2026.1", "image": bench.status["installedImage"]}
    bench.edit(**RELEASE_2).run()
    assert judged(bench, RELEASE_1).objection.reason == "DowngradeNotSupported"
    assert judged(bench, {}, dump=dump).objection.reason == "RestoreAwaitingSpec"
    asked = judged(bench, RELEASE_1, dump=dump)
    assert (asked.risk, asked.objection) == ("data-loss", None) and "dump-1" in asked.reasons[0]
    bench.status["restore"] = {"phase": "Checking", "dump": dump}
    assert judged(bench, RELEASE_1) == asked


@pytest.mark.parametrize(("found", "risk"), [(Finding.EMPTY, "data-loss"), (Finding.OLDER, "schema")])
def test_what_the_check_has_found_counts_though_the_image_stays(found, risk):
    bench = neutron("minimal").run().find(found).remove(JOB, "neutron-db-sync").run()
    assert judged(bench, {}).risk == risk and "If db-sync is approved" in judged(bench, {}).reasons[0]
