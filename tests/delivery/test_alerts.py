from pathlib import Path

import yaml

from components.plan.view import Probe
from components.serving.verdict import NO_OUTAGE
from reconcile_loop.controllers.metrics import StatusGauges
from tests.delivery.programs import OPERATOR_CHART, ROOT, promtool, run
from tests.planner.bench import neutron
from tests.planner.dumps import BACKUP, claim
from tests.planner.scenarios import API, seeing
from tests.planner.test_serving import WAITS

CASES = Path(__file__).with_name("alerts.test.yaml")


def test_the_alerts_fire_when_they_should_and_only_then():
    assert "SUCCESS" in run(promtool(), "test", "rules", CASES).stdout


def test_each_alert_has_a_case_that_fires_and_a_row_in_the_manual():
    [group] = yaml.safe_load((OPERATOR_CHART / "alerts.yaml").read_text())["groups"]
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    names = {rule["alert"] for rule in group["rules"]}

    assert names == {case["alertname"] for case in cases if case.get("exp_alerts")}
    assert all(f"| `{name}` |" in (ROOT / "docs" / "monitoring.md").read_text() for name in names)


def test_of_what_the_operator_publishes_only_an_outage_is_critical(tmp_path):
    benches = {name: wait(neutron().run()).run() for name, wait in WAITS.items()}
    benches["an install"] = neutron().hang(API).run()
    benches["a lost cluster"] = seeing(neutron("minimal", targetClusterRef={"name": "far"}).run(), clusters={""}).run()
    benches["an outage"] = seeing(neutron().run(), api_root=Probe(503, to_token=True)).run()
    resources = [each.resource | {"metadata": {"namespace": "os", "name": name}} for name, each in benches.items()]
    samples = (sample for family in StatusGauges(lambda: resources).collect() for sample in family.samples)
    series = [
        {"series": name + "{" + ",".join(f'{k}="{v}"' for k, v in labels.items()) + "}", "values": f"{value:f}+0x60"}
        for name, labels, value, *_ in samples
    ]
    firing = 'count by (name) (ALERTS{severity="critical", alertstate="firing"})'
    outage = [{"labels": '{name="an outage"}', "value": 1}]
    cases = [{"expr": firing, "eval_time": time, "exp_samples": outage} for time in ("1m", "1h")]
    rules = OPERATOR_CHART / "alerts.yaml"
    test = {"interval": "1m", "input_series": series, "promql_expr_test": cases}
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": [str(rules)], "tests": [test]}))

    assert "SUCCESS" in run(promtool(), "test", "rules", tmp_path / "cases.yaml").stdout
    assert "|".join(sorted(NO_OUTAGE)) in rules.read_text()


def test_a_daily_backup_is_due_within_a_day_also_before_the_first():
    bench = neutron(backup=BACKUP | {"schedule": "@daily"}).put(claim()).run()
    [due] = next(each for each in StatusGauges(lambda: [bench.resource]).collect() if "backup_due" in each.name).samples
    assert 0 < due.value - bench.view.now <= 86400
