from pathlib import Path

import yaml

from tests.delivery.programs import OPERATOR_CHART, ROOT, promtool, run

CASES = Path(__file__).with_name("alerts.test.yaml")


def test_the_alerts_fire_when_they_should_and_only_then():
    assert "SUCCESS" in run(promtool(), "test", "rules", CASES).stdout


def test_each_alert_has_a_case_that_fires_and_a_row_in_the_manual():
    [group] = yaml.safe_load((OPERATOR_CHART / "alerts.yaml").read_text())["groups"]
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    names = {rule["alert"] for rule in group["rules"]}

    assert names == {case["alertname"] for case in cases if case.get("exp_alerts")}
    assert all(f"| `{name}` |" in (ROOT / "docs" / "monitoring.md").read_text() for name in names)
