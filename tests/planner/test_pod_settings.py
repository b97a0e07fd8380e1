"""Pod metadata, an image with tag and digest, and backends that need no client certificate."""

import pytest

from components.plan.child import pod_spec, pod_template
from kube.kinds import DAEMON_SET, JOB, SECRET
from tests.planner.bench import agent, neutron
from tests.support.examples import RELEASE_2

DIGEST = f"sha256:{'a' * 64}"
PLAIN = {"southbound": "tcp:192.0.2.1:6642", "clientSecretRef": None}


def workloads(bench):
    return [live for child in bench.plan().children if pod_spec(live := bench.get(*child))]


def test_labels_and_annotations_reach_every_pod_and_no_selector():
    mine = {"podLabels": {"team": "cloud"}, "podAnnotations": {"example.com/scrape": "true"}}
    found = workloads(neutron(rpc={}, ovnDBSync={}, **mine).run().edit(**RELEASE_2).run())
    found += workloads(agent(**mine).run())
    assert len(found) == 10
    for live in found:
        metadata = pod_template(live)["metadata"]
        assert (metadata["labels"]["team"], metadata["annotations"]["example.com/scrape"]) == ("cloud", "true")
        assert "team" not in repr((live["spec"].get("selector"), pod_spec(live), live["metadata"]))


@pytest.mark.parametrize("kind", [neutron, agent])
def test_an_image_with_tag_and_digest_is_pulled_like_a_digest(kind):
    found = [pod_spec(live)["containers"][0] for live in workloads(kind(image={"digest": DIGEST}).run())]
    assert {(main["image"], main["imagePullPolicy"]) for main in found} == {
        (f"ghcr.io/c5c3/neutron:2026.1@{DIGEST}", "IfNotPresent")
    }


def test_plain_ovn_needs_no_key_and_its_copy_goes_once_no_pod_has_it():
    bench = neutron("minimal", ovnDBSync={}).run().hang("neutron")
    bench.edit(ovn={"external": {"northbound": "tcp:192.0.2.1:6641", **PLAIN}}).run()
    assert bench.get(SECRET, "neutron-ovn-client")
    assert bench.hang().run().ready and not bench.get(SECRET, "neutron-ovn-client")
    assert "/etc/ovn/tls" not in repr((workloads(bench.remove(JOB, "neutron-db-sync").run()), bench.files()))


def test_an_agent_on_plain_ovn_passes_no_key_file():
    bench = agent("minimal", chassis=PLAIN).run()
    assert bench.ready and "/etc/ovn/tls" not in repr((workloads(bench), bench.files()))
    (gate,) = bench.pod("agent-metadata-agent", DAEMON_SET)["initContainers"]
    assert 'ask --no-leader-only \\\n    transact "$OVN_SB_CONNECTION"' in gate["command"][2]


def test_database_tls_with_a_ca_alone():
    bench = neutron(database={"tls": {"mode": "verify-full", "caBundleSecretRef": {"name": "db-ca"}}}).run()
    query = bench.secret("neutron-db-connection")["connection"].partition("?")[2]
    assert query == "charset=utf8&ssl_ca=/etc/neutron-db-tls/ca.crt&ssl_check_hostname=true"
    (volume,) = (each for each in bench.pod()["volumes"] if each["name"] == "db-tls")
    assert [source["secret"]["name"] for source in volume["projected"]["sources"]] == ["db-ca"]
