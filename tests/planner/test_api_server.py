"""The API's command, its options and its route, as uWSGI, Neutron and a Gateway take them."""

import pytest

from components.plan.child import ChildId
from crds.annotations import CLUSTER_DOMAIN, RESTART
from kube.kinds import HTTP_ROUTE
from tests.planner.bench import neutron
from tests.planner.released import released
from tests.planner.scenarios import GATEWAY
from tests.planner.test_properties import read_back
from tests.support.examples import RELEASE_2

ROUTE = ChildId(HTTP_ROUTE, "neutron")


def command(bench):
    return bench.pod()["containers"][0]["command"]


def tuned(**uwsgi):
    return neutron(apiServer={"uwsgi": uwsgi}, deployment={"terminationGracePeriodSeconds": 200})


@pytest.mark.parametrize(("seconds", "flag"), [(None, ""), (1, "=2"), (5, "=5")])
def test_the_keep_alive_timeout_is_the_value_of_the_keep_alive_flag(seconds, flag):
    argv = command(tuned(httpKeepAliveTimeout=seconds).run())
    assert argv[: argv.index("--log-master")][-2:] == ["--endif", f"--http-keepalive{flag}"]


@pytest.mark.parametrize("harakiri", [None, 5, 60, 150])
def test_the_router_outlasts_harakiri_and_takes_long_urls(harakiri):
    argv = command(tuned(harakiri=harakiri).run())
    assert int(argv[argv.index("--http-timeout") + 1]) > max(harakiri or 60, 59)
    assert argv[argv.index("--buffer-size") + 1] == "65535"


def test_a_running_cloud_gets_the_new_options_with_its_next_restart():
    bench = released(tuned(processes=5).edit(gateway=GATEWAY))
    assert bench.run().writes == [] and "api_workers" not in bench.files()["neutron.conf"]
    assert "credentials with access rules work" in bench.status["pendingRestarts"][0]["changes"]

    files = bench.annotate({RESTART: "1"}).run().files()
    assert read_back(files, "DEFAULT", "api_workers") == "5"
    assert read_back(files, "keystone_authtoken", "service_type") == "network"
    assert read_back(files, "oslo_middleware", "enable_proxy_headers_parsing") == "true"


def test_an_upgrade_keeps_the_config_files():
    assert neutron(**RELEASE_2).run().files() == neutron().run().files()


def test_proxy_headers_are_trusted_only_behind_a_gateway_and_the_user_has_the_last_word():
    bench = neutron(extraConfig={"DEFAULT": {"api_workers": "7"}}).run()
    assert read_back(bench.files(), "oslo_middleware", "enable_proxy_headers_parsing") is None
    assert read_back(bench.files(), "DEFAULT", "api_workers") == "7"
    assert bench.reason("ExtraConfigHealthy") == "NoOwnedKeysOverridden"


@pytest.mark.parametrize("path", ["/neutron", "neutron", "/neutron/"])
def test_a_route_takes_its_prefix_off_and_tells_neutron(path):
    (rule,) = neutron(gateway=GATEWAY | {"path": path}).run().get(*ROUTE)["spec"]["rules"]
    rewrite, headers = rule["filters"]
    assert rewrite["urlRewrite"]["path"] == {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/"}
    assert headers["requestHeaderModifier"]["set"] == [{"name": "X-Forwarded-Prefix", "value": "/neutron"}]


@pytest.mark.parametrize("path", ["/", "/v2.0", "/v2.0/networks"])
def test_a_path_that_neutron_serves_is_passed_on(path):
    assert "filters" not in neutron(gateway=GATEWAY | {"path": path}).run().get(*ROUTE)["spec"]["rules"][0]


@pytest.mark.parametrize(
    ("parent", "behind", "accepted"),
    [
        ({"name": "edge"}, 0, True),
        ({"name": "edge", "namespace": "openstack", "kind": "Gateway"}, 0, True),
        ({"name": "edge"}, 1, False),
        ({"name": "former"}, 0, False),
        ({"name": "edge", "namespace": "other"}, 0, False),
        ({"name": "edge", "sectionName": "http"}, 0, False),
    ],
    ids=str,
)
def test_only_the_present_parents_verdict_on_the_present_route_counts(parent, behind, accepted):
    bench = neutron(gateway=GATEWAY).run().hang(ROUTE).edit(gateway={"hostname": "new.example.com"}).run()
    generation = bench.get(*ROUTE)["metadata"]["generation"] - behind
    verdict = {"type": "Accepted", "status": "True", "observedGeneration": generation}
    bench.change(*ROUTE, status={"parents": [{"parentRef": parent, "conditions": [verdict]}]})
    assert bench.run().ready == accepted


@pytest.mark.parametrize(
    ("domain", "suffix"), [(None, ".cluster.local"), ("Corp.Example.", ".corp.example"), ("", ""), ("a/b", "")]
)
def test_the_endpoint_follows_the_clusters_domain(domain, suffix):
    bench = neutron().run().annotate({CLUSTER_DOMAIN: domain}).run()
    assert (bench.status["endpoint"], bench.writes) == (f"http://neutron.openstack.svc{suffix}:9696", [])
