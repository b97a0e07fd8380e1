import re

import pytest

from tests.planner.scenarios import FALSE, TRUE
from tests.support.examples import ROOT, SECRET_VALUES


@pytest.mark.parametrize(("type_", "reason"), TRUE | FALSE)
def test_a_scenario_gives_its_reason(type_, reason):
    bench = (TRUE | FALSE)[type_, reason]().run()

    assert bench.says(type_)[:2] == (str((type_, reason) in TRUE), reason)
    if (type_, reason) in FALSE:
        assert bench.ready == (type_ in ("CertificatesValid", "ExtraConfigHealthy", "Restored"))
    assert not any(value in repr((bench.status, bench.events)) for value in SECRET_VALUES)


def test_the_manual_says_what_to_do_about_each_false_reason():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "conditions.md").read_text(), re.MULTILINE)
    assert {reason for _, reason in FALSE} <= set(re.findall(r"\w+", " ".join(rows)))
