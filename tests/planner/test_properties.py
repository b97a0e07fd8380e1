"""What holds for any admitted resource, any password, and any missing input."""

import os
import tempfile
from unittest import mock
from urllib.parse import unquote, urlsplit

from hypothesis import given
from hypothesis import strategies as st
from oslo_config import cfg

from components.plan.child import Verdict
from components.plan.ownership import related_to
from kube.kinds import CONFIG_MAP, SECRET
from tests.admission.strategies import one_line_text
from tests.planner.any_spec import as_admitted, installed, resources, seeded
from tests.planner.bench import neutron
from tests.support.examples import secret

passwords = st.text("ab $\\{}@/,%#:'\"=&+;?é", min_size=1, max_size=8)
# The step that may drop each kind. No step drops any other.
DROPPED_BY = {
    "ConfigMap": {"Config"},
    "Secret": {"Secrets", "OVNClientSecret"},
    "Deployment": {"Workers"},
    "CronJob": {"OVNDBSync"},
    "HTTPRoute": {"HTTPRoute"},
    "HorizontalPodAutoscaler": {"HPA", "Deployment"},
    "VerticalPodAutoscaler": {"VPA", "AgentVPA"},
    "NetworkPolicy": {"NetworkPolicy"},
}


def read_back(files, section, key, variables=None, *, expand=True):
    """The value that a Neutron process gets."""
    conf = cfg.ConfigOpts()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file, mock.patch.dict(os.environ, variables or {}):
        file.write("\n".join(text for name, text in files.items() if name not in ("uwsgi.ini", "logging.conf")))
        file.flush()
        if not expand:
            parser = cfg.ConfigParser(file.name, sections := {})
            parser.parse()
            return sections[section][key][-1]
        conf.register_opt(cfg.StrOpt(key), group=None if section == "DEFAULT" else section)
        conf(["--config-file", file.name], default_config_dirs=[])
        return (conf if section == "DEFAULT" else conf[section])[key]


def variables_of(bench):
    references = {
        e["name"]: e["valueFrom"]["secretKeyRef"] for e in bench.pod()["containers"][0]["env"] if "valueFrom" in e
    }
    return {name: bench.secret(ref["name"])[ref["key"]] for name, ref in references.items()}


@seeded(80)
@given(resources)
def test_any_admitted_resource_plans_and_then_costs_no_write(resource):
    assert as_admitted(resource).run().reason("Ready") in ("AllReady", "NotAllReady")
    bench = installed(resource)
    status = bench.status
    assert (bench.run().writes, bench.status) == ([], status)


@seeded(60)
@given(resources, st.data())
def test_no_plan_drops_a_child_whose_step_it_did_not_reach(resource, data):
    bench = installed(resource)
    before = set(bench.plan().children)
    inputs = [key for key, obj in bench.view.objects.items() if not related_to(obj)]
    for key in data.draw(st.lists(st.sampled_from(inputs), max_size=6, unique=True)):
        if data.draw(st.booleans()):
            del bench.view.objects[key]
        else:
            bench.view.unreadable.add((key[1], key[3]))
    optional = ("ovnDBSync", "gateway", "autoscaling", "networkPolicy", "verticalAutoscaling")
    bench.edit(**dict.fromkeys(optional)).plans.clear()

    dropped = set()
    for planned in bench.run().plans:
        reached = {step.name for step in planned.steps}
        for child in planned.children.values():
            if child.verdict is Verdict.DROP:
                assert DROPPED_BY[child.id.kind.name] & reached
                dropped.add(child.id)
    assert all(bench.get(*child) for child in before - dropped)


@seeded(60)
@given(resources)
def test_any_admitted_extra_config_reads_back(resource):
    bench = installed(resource)
    files = bench.files()
    for name in (name for name in bench.children(SECRET) if "-secret-" in name):
        files = files | {key: text for key, text in bench.secret(name).items() if key.startswith("options-")}
    for section, options in resource["spec"].get("extraConfig", {}).items():
        for key, value in options.items():
            alone = {"alone": f"[{section}]\n{key} = {value}\n"}
            assert read_back(files, section, key, expand=False) == read_back(alone, section, key, expand=False)


@seeded(60)
@given(one_line_text.filter(bool))
def test_any_typed_string_reads_back(name):
    bench = neutron("minimal", serviceUser={"username": name}).run()
    assert read_back(bench.files(), "keystone_authtoken", "username") == name


@seeded(80)
@given(passwords, passwords, passwords)
def test_any_password_reads_back(service, database, broker):
    bench = neutron(database={"credentialsMode": "Dynamic"}).put(
        secret("neutron-keystone", password=service), secret("neutron-db", username="neutron", password=database)
    )
    bench.change(
        SECRET, "rabbitmq-default-user", stringData={"username": "u", "password": broker, "host": "h", "port": "1"}
    )
    files, variables = bench.run().files(), variables_of(bench)

    assert read_back(files, "keystone_authtoken", "password", variables) == service
    assert unquote(urlsplit(read_back(files, "database", "connection", variables)).password) == database
    assert unquote(urlsplit(read_back(files, "DEFAULT", "transport_url", variables)).password) == broker
    assert len(bench.children(CONFIG_MAP)) == 1
