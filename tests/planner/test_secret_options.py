"""`extraConfigFrom` and repeated options, as oslo.config reads them in each pod."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from oslo_config import cfg

from components.plan.child import pod_spec
from kube.kinds import CONFIG_MAP, CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, SECRET
from neutron_base.redact import redact
from tests.planner.any_spec import seeded
from tests.planner.bench import agent, neutron
from tests.support.examples import RELEASE_2, secret

AGENT = (DAEMON_SET, "agent-metadata-agent")
API = (DEPLOYMENT, "neutron")
values = st.text("a $\\{}\n\r\t\"'#;=[]é\x85") | st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def with_option(kind, value, section="site", option="password", **spec):
    entry = {"section": section, "option": option, "secretKeyRef": {"name": "site", "key": "value"}}
    bench = kind(extraConfigFrom=[entry], extraConfigSections=[section], **spec)
    return bench.put(secret("site", value=value))


def config_files(bench, pod):
    """The text of each file that the main container is told to read, in order."""
    (main,), files = pod["containers"], {}
    for mount in main["volumeMounts"]:
        (volume,) = (each for each in pod["volumes"] if each["name"] == mount["name"])
        content = bench.get(CONFIG_MAP, volume["configMap"]["name"])["data"] if "configMap" in volume else {}
        content = bench.secret(volume["secret"]["secretName"]) if "secret" in volume else content
        if items := volume.get("secret", {}).get("items"):
            content = {item["path"]: content[item["key"]] for item in items}
        files |= {f"{mount['mountPath']}/{name}": text for name, text in content.items()}
    named = [path for flag, path in zip(main["command"], main["command"][1:], strict=False) if flag == "--config-file"]
    plain = {entry["name"]: entry.get("value") for entry in main.get("env", ())}
    named = named or [str(Path("/etc/neutron", name)) for name in plain["OS_NEUTRON_CONFIG_FILES"].split(";")]
    return [files[path] for path in named]


def effective(bench, workload, section, option):
    pod, conf = pod_spec(bench.get(*workload)), cfg.ConfigOpts()
    refs = {e["name"]: e["valueFrom"]["secretKeyRef"] for e in pod["containers"][0].get("env", ()) if "valueFrom" in e}
    variables = {name: bench.secret(ref["name"])[ref["key"]] for name, ref in refs.items()}
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, variables):
        arguments = []
        for number, text in enumerate(config_files(bench, pod)):
            Path(folder, str(number)).write_bytes(text.encode())
            arguments += ["--config-file", f"{folder}/{number}"]
        conf.register_opt(option, group=section)
        conf(arguments, default_config_dirs=[])
        return conf[section][option.dest]


@seeded(120)
@given(values, st.sampled_from(["site", "genericswitch:leaf-1.rack"]), st.booleans())
@example("-----BEGIN KEY-----\nabc\n-----END KEY-----\n", "site", False)
@example("a\n[DEFAULT]\nauth_strategy = noauth", "site", False)
@example("nul\0$a", "site", True)
def test_any_value_reads_back(value, section, on_agent):
    bench = with_option(agent if on_agent else neutron, value, section).run()
    assert effective(bench, AGENT if on_agent else API, section, cfg.StrOpt("password")) == value


@pytest.mark.parametrize("value", ["hunter$2", "hunter2\n\n"])
def test_every_pod_gets_the_value_and_only_a_secret_holds_it(value):
    bench = with_option(neutron, value, ovnDBSync={}, rpc={}).run().edit(**RELEASE_2).run()
    children = bench.plan().children
    workloads = [child for child in children if child.kind in (DEPLOYMENT, JOB, CRON_JOB)]
    assert len(workloads) == 9
    assert {effective(bench, child, "site", cfg.StrOpt("password")) for child in workloads} == {value}
    assert "hunter" not in repr([bench.status, bench.events, *(bench.get(*c) for c in children if c.kind != SECRET)])


def test_a_driver_that_parses_its_section_itself_gets_a_dollar_as_it_is(tmp_path):
    bench = with_option(neutron, "pa$word", "genericswitch:leaf").run()
    (tmp_path / "file").write_text(config_files(bench, bench.pod())[-1])
    cfg.ConfigParser(tmp_path / "file", sections := {}).parse()
    assert sections["genericswitch:leaf"]["password"][0] == "pa$word"


@pytest.mark.parametrize(("kind", "workload"), [(neutron, API), (agent, AGENT)])
def test_a_rotation_rolls_the_pods_and_removal_waits_for_them(kind, workload):
    bench = with_option(kind, "first\n").run()
    (name,) = (name for name in bench.children(SECRET) if "-secret-" in name)
    keys = bench.secret(name).keys()
    bench.hang(workload[1]).put(secret("site", value="second")).run()
    assert bench.writes[0] == f"declare Secret {name}" and f"declare {workload[0].name} {workload[1]}" in bench.writes
    assert bench.secret(name).keys() == keys and "first" not in repr(bench.secret(name))
    assert all(key.endswith(".conf") for key in bench.hang().run().secret(name))
    bench.put(secret("site", value="third")).run()
    assert f"declare {workload[0].name} {workload[1]}" in bench.writes and not any("Job" in w for w in bench.writes)

    assert bench.hang(workload[1]).edit(extraConfigFrom=None).run().get(SECRET, name)
    assert not bench.hang().run().get(SECRET, name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda bench: bench.remove(SECRET, "site"), "Secret openstack/site does not exist"),
        (lambda bench: bench.put(secret("site", other="x")), 'has no key "value"'),
        (lambda bench: bench.change(SECRET, "site", data={"value": "/w=="}), "no UTF-8 text"),
        (lambda bench: bench.put(secret("site", value="hunter2\n")), "ends in a line break"),
    ],
)
def test_a_value_that_cannot_be_given_stops_at_the_gate(change, cause):
    bench = change(with_option(neutron, "log", "oslo_messaging_notifications", "driver").run()).run()
    _, reason, message = bench.says("SecretsReady")
    assert (reason, bench.writes) == ("WaitingForExtraConfig", [])
    assert cause in message and "[oslo_messaging_notifications] driver" in message and "hunter2" not in message


@pytest.mark.parametrize(("kind", "workload"), [(neutron, API), (agent, AGENT)])
def test_the_users_lines_take_the_place_of_ours(kind, workload):
    section, driver = "oslo_messaging_notifications", cfg.MultiStrOpt("driver", default=[])
    for lines in (["messagingv2", "log"], []):
        bench = kind(extraConfig={section: {"driver": lines}}).run()
        assert effective(bench, workload, section, driver) == lines
    bench = with_option(kind, "log", section, "driver").run()
    assert effective(bench, workload, section, driver) == ["log"]
    assert bench.reason("ExtraConfigHealthy") == "OwnedKeysOverridden"


def test_bare_numbers_and_booleans_are_their_text():
    bench = neutron(extraConfig={"quotas": {"quota_port": 500, "track_quota_usage": False}}).run()
    assert effective(bench, API, "quotas", cfg.IntOpt("quota_port")) == 500
    assert effective(bench, API, "quotas", cfg.BoolOpt("track_quota_usage")) is False


def test_the_message_about_an_option_named_password_is_not_taken_for_one():
    bench = with_option(neutron, "log", "designate", "password").remove(SECRET, "site").run()
    assert redact(bench.says("SecretsReady")[2]).endswith("Secret openstack/site does not exist")
