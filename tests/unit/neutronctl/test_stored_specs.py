"""Files that hold what a cluster or a stack already runs."""

import yaml
from click.testing import CliRunner

from crds import documents
from neutronctl import render, validate
from tests.support.examples import EXAMPLES, patched


def minimal_with(folder, **spec):
    resource = yaml.safe_load((EXAMPLES / "minimal/neutron.yaml").read_text())
    (folder / "neutron.yaml").write_text(yaml.safe_dump(patched(resource, {"spec": spec})))
    return ["-f", str(folder / "neutron.yaml")]


def test_a_value_that_only_a_new_spec_may_not_have_loads_with_a_warning(tmp_path):
    arguments = minimal_with(tmp_path, keystoneEndpoint="https://user:s3cr3t@keystone.example/v3")
    _, warnings = documents.load(arguments[1:])
    assert [warning.path for warning in warnings] == ["spec.keystoneEndpoint"]
    assert "s3cr3t" not in str(warnings[0])
    assert CliRunner().invoke(validate.command, arguments).exit_code == 1


def test_render_prints_the_same_on_each_run_and_for_each_password(tmp_path):
    def rendered(password):
        arguments = minimal_with(tmp_path, extraConfig={"designate": {"password": password}})
        inputs = ["-f", str(EXAMPLES / "minimal/inputs.yaml")]
        return CliRunner().invoke(render.command, [*arguments, *inputs], catch_exceptions=False).stdout

    first = rendered("one")
    assert "neutron-secret-options" in first
    assert first == rendered("one") == rendered("two")


def test_render_needs_a_secret_store_only_where_the_spec_requires_one(tmp_path):
    inputs = ["-f", str(EXAMPLES / "minimal/inputs.yaml")]
    assert CliRunner().invoke(render.command, minimal_with(tmp_path, requireSecretStore=None) + inputs).exit_code == 0
    required = CliRunner().invoke(render.command, minimal_with(tmp_path, requireSecretStore=True) + inputs)
    assert "openbao-cluster-store" in str(required.exception)
