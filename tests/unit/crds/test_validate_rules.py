"""The table of rules, through `neutronctl validate`. It knows no stored object, so updates go to `review`."""

import json

import pytest
from click.testing import CliRunner

from crds.admission import review
from neutronctl.validate import command
from tests.admission.rules import ADMITTED, RULES, WARNINGS


def validate(obj):
    return CliRunner().invoke(command, ["-f", "-"], input=json.dumps(obj), catch_exceptions=False)


@pytest.mark.parametrize("rule", [rule for rule in RULES if not rule.old], ids=lambda rule: rule.id)
def test_validate_refuses_what_breaks_a_rule(rule):
    result = validate(rule.obj)
    path = rule.path.replace("\n", "\\n")
    assert any(f": {path}: " in line and rule.words in line for line in result.output.splitlines()), result.output
    assert result.exit_code == 1


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.old], ids=lambda rule: rule.id)
def test_an_update_that_breaks_a_rule_is_refused(rule):
    (fault,) = review(rule.obj, rule.old).faults
    assert fault.path == rule.path
    assert rule.words in str(fault)


@pytest.mark.parametrize("obj", ADMITTED)
def test_validate_admits_what_breaks_no_rule(obj):
    result = validate(obj)
    assert result.output.splitlines()[1:] == ["1 valid, 0 refused"]
    assert result.exit_code == 0


@pytest.mark.parametrize(("obj", "words"), WARNINGS)
def test_validate_warns_once_of_a_doubtful_value(obj, words):
    result = validate(obj)
    assert words in result.output
    assert result.output.endswith("1 valid, 0 refused, 1 warning\n")
    assert result.exit_code == 0
