"""What the files of real clouds hold beside plain options: old names, borrowed logins, addresses and other files."""

import re

import pytest
from click.testing import CliRunner

from crds.config import catalog
from neutronctl.importing import command
from tests.unit.neutronctl.importing.test_round_trip import CLOUD, Imported, round_trip

AGENT = "[ovn]\novn_sb_connection = tcp:192.0.2.1:6642\n"
PASTE = """
[composite:neutron]
use = egg:Paste#urlmap
/v2.0: api
[composite:api]
use = call:neutron.auth:pipeline_factory
keystone = authtoken keystonecontext audit app
[filter:authtoken]
paste.filter_factory = keystonemiddleware.auth_token:filter_factory
[filter:keystonecontext]
paste.filter_factory = neutron.auth:NeutronKeystoneContext.factory
[filter:audit]
paste.filter_factory = keystonemiddleware.audit:filter_factory
[app:app]
paste.app_factory = neutron.api.v2.router:APIRouter.factory
"""


def cloud(text="", without=""):
    """The usual cloud, less the sections in `without`, and with a later file."""
    own = re.sub(rf"\[({without})\][^[]*", "", CLOUD["neutron.conf"])
    return {**CLOUD, "neutron.conf": own, "more.conf": text}


def said(imported, label):
    return "\n".join(re.findall(rf"^{label}: .*", imported.notes, re.M))


def secret(imported, name):
    return next(each["stringData"] for each in imported.secrets if each["metadata"]["name"] == name)


def url(text):
    return Imported(cloud(f"[database]\nconnection = mysql+pymysql://{text}\n"))


def test_instances_are_not_left_with_the_pods_resolver():
    assert "[ovn] dns_servers: subnets with no name servers" in said(Imported(CLOUD), "check")
    for text in ("", "[ovn]\ndns_servers =\n"):
        assert "dns_servers" not in Imported(cloud(text)).output
    assert "IPv4 subnets get the pod's resolver" in Imported(cloud("[ovn]\ndns_servers = 2001:db8::53\n")).notes
    imported, value = round_trip(cloud("[ovn]\ndns_servers = 192.0.2.53\n"))
    assert value("ovn", "dns_servers") == ["192.0.2.53"] and "dns_servers" not in imported.notes


@pytest.mark.parametrize(
    "name", ["privsep helper_command", "privsep_link helper_command", "agent root_helper", "AGENT root_helper_daemon"]
)
def test_an_agent_gets_no_sudo(name):
    section, key = name.split()
    imported = Imported({"agent.ini": f"{AGENT}[{section}]\n{key} = sudo helper\n"}, "--agent")
    assert "sudo" not in imported.output and f"[{section}] {key}: " in said(imported, "dropped")


@pytest.mark.parametrize(("extensions", "others"), [("metadata", None), ("qos_hwol, metadata", "qos_hwol")])
def test_the_metadata_extension_picks_the_ovn_agent(extensions, others):
    text = f"{AGENT}ovn_nb_connection = tcp:192.0.2.1:6641\n[agent]\nextensions = {extensions}\n"
    spec = Imported({"agent.ini": text}, "--agent").spec
    config = spec.get("extraConfig", {})
    assert (spec["program"], config.get("agent", {}).get("extensions")) == ("neutron-ovn-agent", others)
    assert ("ovn_nb_connection" in config.get("ovn", {})) == bool(others)


def test_an_agent_gets_no_password_of_the_server():
    own = "[DEFAULT]\nmetadata_proxy_shared_secret = shared\n[genericswitch:a]\npassword = switch-pw\n"
    imported, _ = round_trip(cloud(own), "--agent")
    assert [each["stringData"] for each in imported.secrets] == [{"shared_secret": "shared"}]
    for name in ("[database] connection", "[nova] password", "[DEFAULT] transport_url", "[genericswitch:a] password"):
        assert f"{name}: the metadata agent does not use it" in said(imported, "dropped")


@pytest.mark.parametrize("section", ["keystone_authtoken", "Service_Auth"])
def test_a_borrowed_login_keeps_novas_notifications_on(section):
    lender = (
        "[service_auth]\nauth_plugin = password\nuser_name = neutron\ntenant_name = service\npassword = keystone$$pw\n"
    )
    text = f"{lender}[nova]\nauth_section = {section}\npassword = stale\n"
    imported = Imported(cloud(text, without="nova"))
    user = imported.spec["nova"]["serviceUser"]
    assert (user["username"], user["projectName"]) == ("neutron", "service")
    assert secret(imported, user["secretRef"]["name"]) == {"password": "keystone$pw"}
    files, _ = imported.in_the_pods()
    assert "notify_nova_on_port_status_changes = true" in files["neutron.conf"]
    assert "admission warns" not in imported.notes and "stale" not in imported.private


@pytest.mark.parametrize("section", ["keystone_authtoken", "nova"])
@pytest.mark.parametrize("which", ["application_credential_id = 1", "application_credential_name = n\nuser_id = 2"])
def test_an_application_credential_needs_no_password(section, which):
    login = "auth_type = v3applicationcredential\nauth_url = https://k.example\napplication_credential_secret = s3cr3t"
    text = f"[{section}]\n{login}\n{which}\n[keystone_authtoken]\nmemcached_servers = m:11211\n"
    imported, value = round_trip(cloud(text, without=section))
    assert not said(imported, "supply") and "s3cr3t" not in imported.public
    assert value(section, "application_credential_secret") == "s3cr3t"
    assert (value(section, "project_name"), value("DEFAULT", "notify_nova_on_port_data_changes")) == (None, True)
    assert ("applicationCredentialSecretRef" in imported.output) == ("credential_id" in which)


def test_old_names_of_options_become_the_present_ones():
    text = "[keystone_authtoken]\nauth_uri = https://public.example/v3\ntenant_name = old\n[nova]\ntenant_id = 12\n"
    imported = Imported(cloud(text))
    assert imported.spec["keystonePublicEndpoint"] == "https://public.example/v3"
    assert imported.spec["serviceUser"]["projectName"] == "old"
    assert imported.spec["extraConfig"]["nova"]["project_id"] == "12"


def test_a_login_in_keystones_url_goes_into_a_secret():
    imported, value = round_trip(cloud("[keystone_authtoken]\nauth_url = https://proxy:s3cr3t@k.example/v3\n"))
    assert imported.spec["keystoneEndpoint"] == "https://k.example/v3"
    assert value("keystone_authtoken", "auth_url") == "https://proxy:s3cr3t@k.example/v3"
    assert "s3cr3t" not in imported.public and not said(imported, "supply")


def test_the_default_folder_is_read_and_other_files_are_named():
    beside = {
        "neutron.conf.d/50.conf": "[quotas]\nquota_router = 3\n[DEFAULT]\nglobal_physnet_mtu = 1400\n",
        "neutron.conf.d/.old.conf": "[quotas]\nquota_port = 1\n",
        "neutron_vpnaas.conf": "[service_providers]\n",
        "conf.d/neutron-server/a.conf": "[quotas]\n",
    }
    imported = Imported(CLOUD, beside=beside)
    assert imported.spec["extraConfig"]["quotas"] == {"quota_router": "3"}
    assert imported.spec["extraConfig"]["DEFAULT"]["global_physnet_mtu"] == "1400"
    assert re.findall(r"^check: (\S+): it was not read", imported.notes, re.M) == [
        *("conf.d/neutron-server", "neutron_vpnaas.conf")
    ]
    with_folder = Imported(CLOUD, "--config=conf.d/neutron-server", beside=beside)
    assert "quotas" not in with_folder.spec["extraConfig"]
    assert "check: neutron.conf.d: it was not read" in with_folder.notes


@pytest.mark.parametrize("line", ["", "policy_file = policy.yaml", "policy_file = /etc/neutron/policy.yaml"])
def test_an_imported_policy_file_is_mounted(line):
    beside = {"policy.yaml": "a: '!'\n", "policy.d/10 b.yaml": "b: '!'\n", "policy.d/.swap": ""}
    imported = Imported(cloud(f"[oslo_policy]\n{line}\n"), beside=beside)
    mounts = {each["mountPath"]: secret(imported, each["secretRef"]["name"]) for each in imported.spec["extraMounts"]}
    policy = imported.spec["extraConfig"]["oslo_policy"]
    folder, _, file = policy["policy_file"].rpartition("/")
    assert (mounts[folder][file], list(mounts[policy["policy_dirs"]].values())) == ("a: '!'\n", ["b: '!'\n"])
    assert "admission warns" not in imported.notes and imported.in_the_pods()


def test_a_policy_that_is_named_and_cannot_be_read_is_asked_for():
    imported = Imported(cloud("[oslo_policy]\npolicy_file = /nowhere/rules.yaml\n"))
    assert "create the Secret neutron-policy with policy.yaml" in said(imported, "supply")
    assert "extraMounts" not in Imported(cloud("[oslo_policy]\npolicy_file = policy.yaml\n")).spec


def test_a_paste_file_is_mounted_unless_it_is_neutrons_own(monkeypatch):
    imported = Imported(CLOUD, beside={"api-paste.ini": PASTE})
    assert imported.spec["apiServer"]["pasteFile"] == "/etc/neutron-paste/api-paste.ini"
    assert secret(imported, "neutron-paste") == {"api-paste.ini": PASTE} and imported.in_the_pods()
    assert catalog.paste_digest(PASTE) == catalog.paste_digest(PASTE.replace(" = ", "=") + "# a comment\n")
    monkeypatch.setattr(catalog, "is_shipped_paste_file", lambda release, text: True)
    assert "pasteFile" not in Imported(CLOUD, beside={"api-paste.ini": PASTE}).output


@pytest.mark.parametrize(
    ("query", "mode"),
    [("ssl_verify_cert=true", "verify-ca"), ("ssl_verify_identity=1", "verify-full"), ("ssl_capath=/a", "verify-full")],
)
def test_tls_to_the_database_stays_on(query, mode):
    imported = url(f"u:p@db.example/neutron?{query}")
    assert imported.spec["database"]["tls"]["mode"] == mode
    assert "create the Secret neutron-db-ca with ca.crt" in said(imported, "supply")


def test_the_databases_option_file_is_read_or_named(tmp_path):
    text = f"u:p@db.example/neutron?read_default_file={tmp_path}/my.cnf&read_default_group=cloud"
    assert "the pods may connect in the clear" in said(url(text), "check")
    (tmp_path / "ca.pem").write_text("PEM")
    (tmp_path / "my.cnf").write_text(f"[cloud]\nssl\nssl-ca = {tmp_path}/ca.pem\nport = 3307\n")
    imported = url(text)
    assert (imported.spec["database"]["port"], secret(imported, "neutron-db-ca")) == (3307, {"ca.crt": "PEM"})


@pytest.mark.parametrize(
    ("text", "host", "schema", "asked"),
    [
        ("u:p@db.example/neutron-prod", "db.example", "replace_me", "spec.database.database"),
        ("u:p@db.example", "db.example", "replace_me", "spec.database.database"),
        ("u:p@$my_ip/ovs_neutron", "replace-me.invalid", "ovs_neutron", "spec.database.host"),
        ("u:p@localhost/net?unix_socket=/run/my.sock", "replace-me.invalid", "net", "spec.database.host"),
    ],
)
def test_only_the_part_of_the_url_that_no_field_holds_is_asked_for(text, host, schema, asked):
    imported = url(text)
    assert (imported.spec["database"]["host"], imported.spec["database"]["database"]) == (host, schema)
    assert secret(imported, "neutron-db") == {"username": "u", "password": "p"}
    assert re.findall(r"spec\.[\w.]+", said(imported, "supply")) == [asked]


@pytest.mark.parametrize("reference", ["$my_ip", "[${my_ipv6}]", "$host"])
@pytest.mark.parametrize(
    "line",
    [
        "[ovn] ovn_nb_connection = tcp:{}:6641",
        "[DEFAULT] transport_url = rabbit://u:p@{}/",
        "[keystone_authtoken] auth_url = http://{}:5000",
        "[oslo_messaging_notifications] transport_url = rabbit://u:p@{}/",
    ],
)
def test_an_address_that_only_the_machine_knows_is_asked_for(line, reference):
    imported = Imported(cloud(line.format(reference).replace("] ", "]\n", 1), without="DEFAULT"))
    assert f"{line.partition(' =')[0]}: it refers to an option" in said(imported, "supply")


def test_an_image_of_another_release_is_refused():
    result = CliRunner().invoke(command, ["--config=-", "--release=2025.1", "--image=neutron:2026.1"], input="")
    assert "--image is of 2026.1, and the cloud runs 2025.1; move in first" in str(result.exception)


@pytest.mark.parametrize("release", catalog.releases(), ids=str)
def test_a_catalog_holds_no_default_of_the_machine_that_wrote_it(release):
    for name in ("host", "my_ip", "my_ipv6"):
        option = catalog.find(catalog.load(release), "DEFAULT", name)
        assert (option.default, option.computed) == ((), True)


@pytest.mark.parametrize(
    ("line", "flagged"),
    [
        ("[designate] url = http://localhost:9001/v2", True),
        ("[placement] auth_url = http://[::1]/identity", True),
        ("[ironic] auth_url = http://LOCALHOST.localdomain", True),
        ("[database] slave_connection = mysql+pymysql://u:p@127.0.0.1/neutron", True),
        ("[designate] url = http://[2001:db8::1]/localhost.example", False),
        ("[designate] password = localhost", False),
    ],
)
def test_a_loopback_address_is_named(line, flagged):
    imported = Imported(cloud(line.replace("] ", "]\n", 1)))
    assert (f"{line.partition(' =')[0]}: it names this machine" in said(imported, "check")) == flagged


def test_notifications_that_are_off_stay_off_beside_a_login_with_no_field():
    text = "[DEFAULT]\nnotify_nova_on_port_data_changes = no\n[nova]\nauth_type = v3token\ntoken = t\n"
    files, _ = Imported(cloud(text, without="nova")).in_the_pods()
    assert "notify_nova_on_port_data_changes = no\n" in files["neutron.conf"]


def test_a_comment_after_a_value_is_kept_as_neutron_reads_it_and_named():
    imported = Imported(cloud("[nova]\nusername = nova  # checked\n"))
    assert imported.spec["nova"]["serviceUser"]["username"] == "nova  # checked"
    assert "[nova] username: oslo.config reads what looks like a comment" in said(imported, "check")
