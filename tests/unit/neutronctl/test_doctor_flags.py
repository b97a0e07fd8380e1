"""`doctor` reads a Deployment's arguments as the operator does."""

import pytest

from neutronctl import operator
from neutronctl.doctor.installation import runs_controllers

VALUES = ("true", "1", "false", "False", "0", "f")


@pytest.mark.parametrize(
    "args", [[], ["--enable-controllers"], *([f"-enable-controllers={value}"] for value in VALUES)], ids=str
)
def test_doctor_and_the_operator_agree_on_whether_the_controllers_run(args):
    deployment = {"spec": {"template": {"spec": {"containers": [{"args": ["operator", *args]}]}}}}
    flags = operator.command.make_context("operator", list(args)).params
    assert runs_controllers(deployment) == flags["enable_controllers"]
