"""Import, then render: oslo.config reads the same from the pods' files as from the cloud's, but for what was listed."""

import contextlib
import os
import re
import tempfile
from pathlib import Path
from unittest import mock
from urllib.parse import quote, unquote, urlsplit

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from oslo_config import cfg

from crds import documents
from crds.config import catalog
from crds.rules.options.values import converter
from crds.values.release import Release
from kube.kinds import CONFIG_MAP, DAEMON_SET, DEPLOYMENT
from neutron_base.errors import UserError
from neutronctl.importing import command
from tests.planner.any_spec import seeded
from tests.planner.bench import Bench

CLOUD = {name: Path(__file__).with_name(name).read_text() for name in ("neutron.conf", "ml2_conf.ini")}
PASSWORDS = ("broker%40pw", "db%2Fpw", "db/pw", "keystone$", "cache pw", "nova-pw", "dns-pw")


def written(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [str(Path(folder, name)) for name in files]


class Imported:
    def __init__(self, files, *flags, beside=None):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            written(folder, beside or {})
            arguments = [word for path in written(folder, files) for word in ("--config", path)]
            arguments += ["--release=2026.1", "--image=registry.example/neutron:any", "-n", "openstack", *flags]
            result = CliRunner().invoke(command, arguments, catch_exceptions=False)
            self.private = "".join(path.read_text() for path in Path().glob("*-secrets.yaml"))
        self.output, self.notes = result.stdout, result.stderr.replace(f"{folder}/", "")
        found = documents.parse(f"{self.output}---\n{self.private}", "output")
        assert documents.admit(found, inputs=True).faults == []
        self.resource, *self.secrets = (document.object for document in found)
        self.spec = self.resource["spec"]
        self.listed = set(re.findall(r"^(?:dropped|changed|supply): (?:\S+ )?\[([\w:]+)\] (\w+):", self.notes, re.M))

    def in_the_pods(self):
        """The config files and the environment of a pod."""
        bench = Bench(self.resource, self.secrets).run()
        assert bench.ready, bench.says("Ready")
        pod = bench.pod() if bench.get(DEPLOYMENT) else bench.pod("agent-metadata-agent", DAEMON_SET)
        files = {name: text for name, text in bench.files().items() if name != "uwsgi.ini"}
        for source in (volume["secret"] for volume in pod["volumes"] if volume["name"] == "secret-options"):
            files |= {item["path"]: bench.secret(source["secretName"])[item["key"]] for item in source["items"]}
        references = {each["name"]: each.get("valueFrom", {}) for each in pod["containers"][0]["env"]}
        secrets = {name: source["secretKeyRef"] for name, source in references.items() if "secretKeyRef" in source}
        self.public = f"{self.output} {self.resource} {bench.children(CONFIG_MAP)} {bench.files()} {pod} {self.notes}"
        return files, {name: bench.secret(ref["name"])[ref["key"]] for name, ref in secrets.items()}


def read(version, names, files, variables=None):
    """What a process of that release gets for these options."""
    known, conf = catalog.load(catalog.parse(version)), cfg.ConfigOpts()
    for section, key in {*names, ("DEFAULT", "state_path")}:
        option = catalog.find(known, section, key) or catalog.Option(section, key, {"name": "String"})
        renamed = known[section].deprecated if section in known else {}
        old = [cfg.DeprecatedOpt(name) for name, new in renamed.items() if new == f"[{section}] {key}"]
        opt = (cfg.MultiOpt if option.multi else cfg.Opt)(key, converter(option.type), deprecated_opts=old)
        opt.default = (list(option.default) if option.multi else option.default[0]) if option.default else None
        conf.register_opt(opt, group=None if section == "DEFAULT" else section)
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, variables or {}):
        conf([], default_config_files=written(folder, files), default_config_dirs=[])
        return {(s, key): (conf if s == "DEFAULT" else conf[s])[key] or None for s, key in names}


def names_in(version, files):
    known, sections = catalog.load(catalog.parse(version)), {}
    with tempfile.TemporaryDirectory() as folder:
        for path in written(folder, files):
            cfg.ConfigParser(path, sections).parse()
    found = {(catalog.section_as_read(section), key) for section, keys in sections.items() for key in keys}
    return {(catalog.find(known, *name) or name)[:2] for name in found}


def round_trip(files, *flags, version="2026.1"):
    imported = Imported(files, "--release", version, *flags)
    rendered, variables = imported.in_the_pods()
    known = catalog.load(catalog.parse(version))
    listed = {(catalog.find(known, *name) or name)[:2] for name in imported.listed}
    names = (names_in(version, files) | names_in(version, rendered)) - listed
    assert read(version, names, rendered, variables) == read(version, names, files)
    return imported, lambda *name: read(version, {name}, rendered, variables)[name]


@pytest.mark.parametrize("version", ["2026.1", "2026.2"])
def test_a_whole_cloud_keeps_its_options_and_shows_no_password(version):
    imported, value = round_trip(CLOUD, version=version)
    assert not [password for password in PASSWORDS if password in imported.public]
    assert value("database", "connection") == "mysql+pymysql://neutron:db%2Fpw@db.example.com:3306/neutron?charset=utf8"
    assert value("keystone_authtoken", "password") == "keystone$pw"
    assert value("DEFAULT", "service_plugins") == ["ovn-router", "qos", "trunk"]
    assert value("DEFAULT", "dns_domain") == "openstacklocal"
    assert value("oslo_messaging_notifications", "driver") == ["messagingv2", "log"]
    assert (imported.spec["rpc"], imported.spec["extraConfigSections"]) == ({}, ["bgpvpn_site"])
    assert "admission warns" not in imported.notes
    dropped = re.findall(r"^dropped: (\S+) \[\w+\] (\w+):", imported.notes, re.M)
    assert [key for _, key in dropped] == [
        *("log_dir", "bind_host", "bind_port", "host", "allow_overlapping_ips", "lock_path", "bridge_mappings")
    ]
    assert (dropped[4][0], dropped[6][0]) == ("neutron.conf:15:", "ml2_conf.ini:20:")


_text = st.text("ab1 \u2028$\\\"'#;=:%,ü", max_size=6)
_escaped = _text.map(lambda text: '"{}"'.format(text.replace("$", "\\$")))
_BY_TYPE = {
    "String": _escaped | st.sampled_from(["", "no", "0644", "1e3", "$state_path/a", "a\n  b"]),
    "MultiString": st.sampled_from(["log", "a,b"]),
    "Integer": st.integers(0, 9).map(str),
    "Float": st.just("1.10"),
    "Boolean": st.sampled_from(["True", "off", "1"]),
    "List": st.sampled_from(["a", "a, b", "a,\n  b"]),
}
# The spec's own fields take only well-formed values, which the cloud's files above have. A policy needs its files.
_FIELDS = re.compile(".*(connection|transport_url|auth_url|_uri|memcached_servers|state_path|policy_file|policy_dirs)")
_FREE = [
    option
    for section in catalog.load(Release(2026, 1)).values()
    for option in section.details.values()
    if option.type["name"] in _BY_TYPE and option.type.keys() <= {"name", "item_type"}
    if not _FIELDS.fullmatch(option.name) and option.type.get("item_type", {"name": "String"}) == {"name": "String"}
]
_options = st.sampled_from(_FREE) | st.sampled_from([each for each in _FREE if each.secret or each.multi])
_lines = _options.flatmap(lambda o: _BY_TYPE[o.type["name"]].map(lambda value: f"[{o.section}]\n{o.name} = {value}\n"))


@seeded(12)
@given(st.lists(_lines, min_size=8, max_size=30), _text, _escaped)
def test_any_options_and_passwords_read_back(lines, database, service):
    logins = (
        f"[database]\nconnection = mysql+pymysql://neutron:{quote(database, safe='')}@[2001:db8::1]/neutron\n"
        f"[keystone_authtoken]\npassword = {service}\n"
    )
    imported, value = round_trip({**CLOUD, "more.conf": "".join(lines) + logins})
    assert unquote(urlsplit(value("database", "connection")).password) == database
    assert ("keystone_authtoken", "password") not in imported.listed
    # Listing an option excuses it, so nothing may be listed in these sections, which the pods read as a server does.
    assert not {section for section, _ in imported.listed} & {"quotas", "cors", "profiler", "ironic", "healthcheck"}


def test_an_agent_keeps_its_options():
    text = (
        "[DEFAULT]\nnova_metadata_host = nova\nmetadata_workers = 0\nmetadata_proxy_shared_secret = sh$$red\n"
        "[ovn]\novn_sb_connection = tcp:192.0.2.1:6642\n[ovs]\novsdb_connection = tcp:127.0.0.1:6640\n"
    )
    imported, value = round_trip({"agent.ini": text}, "--agent")
    assert value("DEFAULT", "metadata_proxy_shared_secret") == "sh$red"
    assert ("ovs", "ovsdb_connection") in imported.listed


def test_tls_files_go_into_a_secret_or_are_asked_for(tmp_path):
    files = dict.fromkeys(("certificate", "private_key", "ca_cert"), "PEM\nPEM\n")
    lines = [f"ovn_nb_{name} = {path}" for name, path in zip(files, written(tmp_path, files), strict=True)]
    cloud = {**CLOUD, "tls.conf": "\n".join(["[ovn]", "ovn_nb_connection = ssl:192.0.2.1:6641", *lines])}
    imported, _ = round_trip(cloud)
    assert dict.fromkeys(("tls.crt", "tls.key", "ca.crt"), "PEM\nPEM\n") in [s["stringData"] for s in imported.secrets]
    (tmp_path / "private_key").unlink()
    assert "create the Secret neutron-ovn-tls with tls.crt, tls.key, ca.crt" in Imported(cloud).notes


def test_an_unknown_option_of_a_known_section_is_carried_only_beside_a_plugin():
    quota = "[quotas]\nquota_firewall_rule = 5\n"
    assert ("quotas", "quota_firewall_rule") in Imported({**CLOUD, "more.conf": quota}).listed
    plugin = "[DEFAULT]\nservice_plugins = ovn-router,qos,firewall_v2\n"
    imported, value = round_trip({**CLOUD, "more.conf": quota + plugin})
    assert value("quotas", "quota_firewall_rule") == "5"
    assert "[DEFAULT] service_plugins: it names a plugin" in imported.notes


def test_a_reference_to_a_secret_is_secret_too():
    imported, value = round_trip({**CLOUD, "more.conf": "[designate]\nptr_zone_email = a${nova.password}\n"})
    assert value("designate", "ptr_zone_email") == "anova-pw"
    assert "nova-pw" not in imported.public


def test_what_the_files_lack_is_listed_and_the_manifest_still_validates():
    imported = Imported({"a.conf": "[database]\nconnection = sqlite:///s3cr3t\n"})
    asked = re.findall(r"^supply: .*?\] (\w+):", imported.notes, re.M)
    assert {"connection", "transport_url", "auth_url", "password", "ovn_nb_connection"} <= set(asked)
    assert "s3cr3t" not in imported.notes + imported.output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_result(encoding):
    saved = Imported({name: text.replace("\n", " \r\n").encode(encoding) for name, text in CLOUD.items()})
    clean = Imported(CLOUD)
    assert (saved.output, saved.private, saved.notes) == (clean.output, clean.private, clean.notes)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[a]\nb = c\ns3cr3t\n", "a.conf:3: oslo.config cannot read this line: No ':' or '='"),
        ("password = s3cr3t\n", "a.conf:1: oslo.config cannot read this line: no [section] comes before it"),
        ("[a]\n  password = s3cr3t\n", "a.conf:2: oslo.config cannot read this line: Unexpected continuation"),
        ("[a]\nb = s3cr3t\xfc\n".encode("latin-1"), "a.conf:2: the text is neither UTF-8 nor UTF-16"),
        ("# nothing\n", "no options in"),
    ],
)
def test_an_unreadable_file_is_refused_by_line_and_never_quoted(content, words):
    with pytest.raises(UserError) as refusal:
        Imported({"a.conf": content})
    assert words in str(refusal.value)
    assert "s3cr3t" not in str(refusal.value)
