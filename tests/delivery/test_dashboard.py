import json
import re
import urllib.parse
import urllib.request

import pytest
import yaml

from sandbox.processes import ProcessGroup
from sandbox.waiting import until
from tests.delivery.programs import OPERATOR_CHART, ROOT, program
from tests.support import examples

PANELS = json.loads((OPERATOR_CHART / "dashboard.json").read_text())["panels"]
[RULES] = (group["rules"] for group in yaml.safe_load((OPERATOR_CHART / "alerts.yaml").read_text())["groups"])
QUERIES = [*(target["expr"] for panel in PANELS for target in panel["targets"]), *(rule["expr"] for rule in RULES)]
# These have no sample until something fails, an upgrade runs or a scheduled Job has run.
RARE = re.compile("errors_total|failed|ovn_db_sync|upgrade_phase|CheckPassed")


@pytest.fixture(scope="module")
def prometheus(site):
    """Asks a real Prometheus, which scrapes the pod and evaluates the alerts."""
    group = ProcessGroup("prometheus")
    address = f"127.0.0.1:{group.reserve_port()}"
    pod = {"targets": [f"127.0.0.1:{site.pod.ports['metrics']}"]}
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(OPERATOR_CHART / "alerts.yaml")],
        "scrape_configs": [{"job_name": "neutron-operator", "honor_labels": True, "static_configs": [pod]}],
    }
    (group.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    server = group.spawn("prometheus", [program("prometheus"), f"--web.listen-address={address}"])

    def ask(path, **parameters):
        server.check()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}") as response:
                return json.load(response)["data"]
        except OSError as error:
            raise AssertionError(f"{path} {parameters}: {error}") from error

    try:
        until(lambda: ask("query", query="up == 1")["result"], "the first scrape")
        yield ask
    finally:
        group.close()


def test_every_query_parses_and_every_metric_that_is_named_exists(prometheus):
    served = {"up"}
    for name, [family] in prometheus("metadata").items():
        suffixes = {"histogram": ("", "_bucket"), "counter": ("_total",)}.get(family["type"], ("",))
        served |= {name + suffix for suffix in suffixes}

    for query in QUERIES:
        prometheus("query", query=query)
        bare = re.sub(r"\{.*?\}|\[.*?\]|\b(by|on) \(.*?\)|\b(sum|min|max|count|and|or|unless)\b|\w+\(", " ", query)
        named = set(re.findall(r"[a-z_]+", bare))
        assert named, query
        assert named <= served, query

    rows = re.findall(r"^\| (.*) \| (?:gauge|counter|histogram) \|", (ROOT / "docs/monitoring.md").read_text(), re.M)
    documented = set(re.findall(r"\w+", " ".join(rows)))
    assert documented <= {name.removeprefix("neutron_operator_") for name in served}


def test_the_panels_show_a_neutron_with_the_labels_that_their_legends_use(site, prometheus):
    site.management.apply(examples.inputs())
    site.ready(*site.management.apply(examples.neutron(metadata={"labels": {"fleet": "prod"}})))
    spec = {
        "selector": {"matchLabels": {"fleet": "prod"}},
        "patches": {"Neutron": {"spec": {"logging": {"level": "DEBUG"}}}},
        "waves": [{"name": "all", "requireApproval": True}],
    }
    rollout = examples.neutron() | {"kind": "NeutronRollout", "spec": spec}
    site.management.apply(rollout)

    for target in (target for panel in PANELS for target in panel["targets"] if not RARE.search(target["expr"])):
        query = target["expr"]
        series = until(lambda query=query: prometheus("query", query=query)["result"], f"a series of {query}")
        assert set(re.findall(r"\{\{ ?(\w+) ?\}\}", target["legendFormat"])) <= set(series[0]["metric"]), query
    [group] = prometheus("rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
