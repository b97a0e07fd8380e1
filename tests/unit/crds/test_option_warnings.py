"""Options that are admitted, but cannot work."""

import pytest

from crds import documents
from crds.admission import review
from crds.config import catalog
from crds.config.settings import RENDERED
from tests.admission.resources import agent, neutron
from tests.admission.rules import from_secret
from tests.planner import bench
from tests.planner.test_properties import read_back

SECRET = "s3cr3t"


def configured(build, lines, changes=None):
    """From `section.option=value` lines with `;` between them."""
    pairs = (line.strip().split("=", 1) for line in lines.split(";"))
    return build({**{f"extraConfig.{name}": value for name, value in pairs}, **(changes or {})})


def warnings(obj):
    verdict = review(obj)
    assert verdict.faults == []
    return verdict.warnings


@pytest.mark.parametrize("version", ["2026.1", "2026.2"])
@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("ml2.tenant_network_types=vlan", "must be in [ml2] type_drivers"),
        ("ml2.project_network_types=geneve,vxlan", "must be in [ml2] type_drivers"),
        ("ml2.type_drivers=flat,vlan", "must be in [ml2] type_drivers"),
        ("ml2.external_network_type=vlan", "must be in [ml2] type_drivers"),
        ("ml2.tenant_network_types=vlan; ml2.type_drivers=geneve,vlan", "network_vlan_ranges holds no range"),
        ("ml2_type_vlan.network_vlan_ranges=a:1:9", "type_drivers lacks vlan"),
        ("ml2_type_vlan.network_vlan_ranges=a:1:5000; ml2.type_drivers=geneve,vlan", "from 1 to 4094"),
        ("ml2_type_geneve.vni_ranges=9:1", "MIN:MAX"),
        ("ml2_type_geneve.max_header_size=30", "OVN needs at least 38"),
        ("ml2.mechanism_drivers=logger", "without ovn"),
        ("ml2.extension_drivers=port_securty", 'did you mean "port_security"'),
        ("ml2.extension_drivers=qos", "does nothing without qos"),
        ("DEFAULT.service_plugins=ovn-router,qos", "needs qos in [ml2] extension_drivers"),
        ("DEFAULT.service_plugins=trunk", "without ovn-router"),
        ("DEFAULT.external_dns_driver=designate; ml2.extension_drivers=port_security", "without a DNS driver"),
        ("DEFAULT.base_mac=fa:16", "must be a MAC address"),
        ("DEFAULT.notify_nova_on_port_data_changes=true", "spec.nova"),
        ("DEFAULT.rpc_workers=3", "spec.rpc"),
        ("DEFAULT.dhcp_agent_notification=True", "spec.rpc"),
        ("ml2.mechanism_drivers=ovn,sriovnicswitch", "spec.rpc"),
        ("ml2.mechanism_drivers=ovn, baremetal", "spec.rpc"),
        ("quotas.quota_port=lots", "must be a whole number"),
        ("ovn.enable_distributed_floating_ip=enabled", "must be true or false"),
        ("ovn.ovn_l3_scheduler=random", "one of leastloaded, chance"),
        ("network_log.rate_limit=5", "at least 100"),
        ("ml2.physical_network_mtus=physnet1", "pairs such as"),
        ("designate.ptr_zone_email=a$b", "write $$"),
        ("DEFAULT.dns_domain=$dns_domain", "write $$"),
        ("DEFAULT.log_dir=/var/log/neutron", "read-only"),
        ("DEFAULT.log_file=server.log", "read-only"),
        ("oslo_concurrency.lock_path=/var/lock/neutron", "read-only"),
        ("DEFAULT.use_syslog=true", "no syslog"),
        ("DEFAULT.bind_port=9797", "uWSGI"),
        ("DEFAULT.nova_metadata_host=nova", "set it on the NeutronMetadataAgent"),
        ("ovs.bridge_mappings=a:b", "has no effect"),
        ("keystone_authtoken.cafile=/etc/neutron/ca.pem", "spec.extraMounts"),
        ("oslo_policy.policy_file=/srv/policy.yaml", "spec.extraMounts"),
        ("oslo_policy.policy_file=policy.yaml", "a folder of its own"),
        ("oslo_policy.policy_file=/etc/neutron/policy.yaml", "a folder of its own"),
        ("oslo_policy.policy_dirs=policy.d", "a folder of its own"),
        ("nova.cafile=ca.pem", "no mount holds"),
        ("keystone_authtoken.auth_type=v3applicationcredential", "applicationCredentialSecretRef"),
        ("keystone_authtoken.memcache_security_strategy=ENCRYPT", "memcache_secret_key"),
        ("oslo_messaging_notifications.driver=messagingv2,log", "write a list"),
        ("oslo_messaging_rabbit.rabbit_ha_queues=true", "rabbit_quorum_queue"),
    ],
)
def test_a_setting_that_cannot_work_gets_one_warning_that_names_it(lines, words, version):
    section, option = lines.partition("=")[0].split(".")
    obj = configured(neutron, lines, {"openStackRelease": version})
    if not catalog.find(catalog.load(catalog.parse(version)), section, option):
        assert "no such option" in str(review(obj).faults[0])
        return
    (warning,) = warnings(obj)
    assert f"[{section}] {option}: " in warning
    assert words in warning


@pytest.mark.parametrize(
    ("lines", "changes"),
    [
        ("ml2.tenant_network_types=vlan; ml2.type_drivers=vlan; ml2_type_vlan.network_vlan_ranges=a:1:9,b", {}),
        ("ml2.type_drivers=flat; ml2.project_network_types=flat; ml2_type_geneve.max_header_size=30", {}),
        ("DEFAULT.service_plugins=ovn-router,qos,bgpvpn; ml2.extension_drivers=qos", {}),
        ("DEFAULT.rpc_workers=3; ml2.mechanism_drivers=ovn,baremetal", {"rpc": {}}),
        ("DEFAULT.rpc_workers=0; DEFAULT.use_syslog=false; DEFAULT.log_file=/dev/stdout", {}),
        ("designate.ptr_zone_email=a$$b\\$c$; oslo_concurrency.lock_path=$state_path/a", {}),
        ("quotas.quota_port=${quotas.quota_network}; quotas.quota_subnet='5'", {}),
        ("nova.cafile=/etc/ca/a.pem", {"extraMounts": [{"mountPath": "/etc/ca", "secretRef": {"name": "ca"}}]}),
        ("nova.cafile=/etc/ssl/certs/ca-certificates.crt", {}),
        (
            "oslo_policy.policy_file=own/a.yaml",
            {"extraMounts": [{"mountPath": "/etc/own", "secretRef": {"name": "a"}}]},
        ),
        ("nova.auth_section=keystone_authtoken; DEFAULT.notify_nova_on_port_data_changes=true", {}),
        ("DEFAULT.api_workers=4", {"apiServer.uwsgi.processes": 4}),
        ("DEFAULT.default_log_levels=keystonemiddleware.auth_token=WARN; designate.password=", {}),
        (
            "keystone_authtoken.memcache_security_strategy=MAC",
            {"extraConfigFrom": [from_secret("keystone_authtoken", "memcache_secret_key")]},
        ),
    ],
)
def test_a_setting_that_can_work_gets_no_warning(lines, changes):
    assert warnings(configured(neutron, lines, changes)) == []


@pytest.mark.parametrize(("build", "version"), [(neutron, "2026.1"), (agent, "2026.2"), (neutron, "2027.1")])
@pytest.mark.parametrize(
    "line",
    [
        f"designate.password={SECRET}",
        f"designate.password=a${SECRET}",
        f"profiler.hmac_keys={SECRET}",
        f"keystone_authtoken.memcache_secret_key={SECRET}",
        f"oslo_messaging_kafka.ssl_client_key_password={SECRET}",
        f"oslo_messaging_notifications.transport_url=rabbit://a:{SECRET}@b/",
        f"profiler.connection_string=redis://:{SECRET}@b",
        f"switch:a.password={SECRET}",
    ],
)
def test_a_secret_written_inline_is_never_quoted(build, version, line):
    found = warnings(configured(build, line, {"openStackRelease": version, "extraConfigSections": ["switch:a"]}))
    assert "ConfigMap" not in str(found) and SECRET not in str(found)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("agent.root_helper=sudo", "no sudo"),
        ("agent.root_helper=/usr/bin/sudo -E neutron-rootwrap /etc/neutron/rootwrap.conf", "no sudo"),
        ("agent.root_helper_daemon=neutron-rootwrap-daemon /etc/neutron/rootwrap.conf", "rootwrap"),
        ("privsep.helper_command=sudo privsep-helper", "no sudo"),
        ("privsep_link.helper_command=sudo privsep-helper", "no sudo"),
        ("DEFAULT.metadata_proxy_user=neutron", "no account"),
        ("privsep.helper_command=privsep-helper --debug", None),
        ("DEFAULT.metadata_proxy_group=42424", None),
        ("DEFAULT.metadata_proxy_socket=/var/lib/neutron/run/proxy", None),
    ],
)
def test_an_agents_option_that_its_pod_cannot_follow_gets_a_warning(line, words):
    found = warnings(configured(agent, line, {"extraConfigSections": ["privsep_link"]}))
    assert [words in each for each in found] == ([True] if words else [])


@pytest.mark.parametrize(
    ("build", "path", "good", "bad"),
    [
        (agent, "novaMetadata.host", ["Nova.example.", "192.0.2.5", "2001:db8::5"], ["a b", "a_b", "a/b", "192.0.2"]),
        (agent, "novaMetadata.host", [], [f"http://u:{SECRET}@a:8775", "nova.example:8775", "[2001:db8::5]"]),
        (neutron, "database.host", ["db_1.example", "2001:db8::5"], ["db.example:3306", "192.0.2.5:3306", "a..b"]),
        (
            neutron,
            "cache.servers",
            [["a", "a:1,b:2", "inet6:[2001:db8::5]:11211"]],
            [["[2001:db8::5]:11211"], ["2001:db8::5"], ["memcached://a:11211"], ["a:b"]],
        ),
    ],
)
def test_a_host_field_with_anything_but_a_host_is_named(build, path, good, bad):
    for value in good:
        assert warnings(build({path: value})) == []
    for value in bad:
        (warning,) = warnings(build({path: value}))
        assert warning.startswith(f"spec.{path}") and SECRET not in warning


@pytest.mark.parametrize("build", [neutron, agent])
def test_the_release_that_checks_the_brokers_name_says_so_once(build):
    tls = {"messaging": {"clusterRef": {"name": "bus"}, "tls": {"caBundleSecretRef": {"name": "ca"}}}}
    before, after = (build(tls | {"openStackRelease": version}) for version in ("2026.1", "2026.2"))
    assert warnings(before) == [] and review(after, after).warnings == []
    assert ["NAME.NAMESPACE.svc" in each for each in (*warnings(after), *review(after, before).warnings)] == [True] * 2
    option, changes = "oslo_messaging_rabbit.ssl_enforce_hostname_verification", tls | {"openStackRelease": "2026.2"}
    assert warnings(configured(build, f"{option}=true", changes)) == []
    assert ["has no effect" in each for each in warnings(configured(build, f"{option}=false", changes))] == [True]


@pytest.mark.parametrize(
    ("line", "words"),
    [("project_name=service", "names a scope"), ("application_credential_secret=a", "has no effect")],
)
def test_an_option_that_contradicts_an_application_credential_is_named(line, words):
    login = {"serviceUser": {"applicationCredentialSecretRef": {"name": "a"}}}
    (warning,) = warnings(configured(neutron, f"keystone_authtoken.{line}", login))
    assert words in warning


@pytest.mark.parametrize("typo", ["quota_prot", "quota_por", "quota_porrt", "quota_pork", "Quota-Port"])
def test_a_near_miss_in_an_opened_section_gets_a_warning(typo):
    (warning,) = warnings(configured(agent, f"quotas.{typo}=1", {"extraConfigSections": ["quotas"]}))
    assert 'did you mean "quota_port"' in warning


@pytest.mark.parametrize(("written", "refused"), [("0644", 1), ("1.0", 1), ("[a, 1e3]", 1), ("-644", 0), ("'01'", 0)])
def test_a_number_whose_spelling_yaml_changes_is_refused(written, refused):
    text = str(agent({"extraConfig.oslo_policy.policy_dirs": "VALUE"})).replace("'VALUE'", written)
    faults, _ = documents.admit(documents.parse(f"---\n{text}", "a.yaml"))
    assert ["put it in quotes" in fault.message for fault in faults] == [True] * refused


def test_admission_knows_the_values_that_the_planner_renders():
    files = bench.neutron("minimal").run().files()
    for (section, option), value in RENDERED.items():
        written_as = option.replace("project_network", "tenant_network")
        assert read_back(files, section, written_as) == value
