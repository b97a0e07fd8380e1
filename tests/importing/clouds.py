"""Config files of made-up clouds, each from one seed. Every password in them starts with `PW`."""

import random
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from crds.config import catalog
from crds.values.release import parse
from sandbox.real.virtualenvs import RELEASES

_ODD = "ab1 \u2028$\\\"'#;=:%,ü@/"
_CLIENTS = ("nova", "placement", "ironic", "designate")
# These are drawn with their neighbours, by the methods of `_Writer`.
_DRAWN_APART = {
    "connection",
    "connection_parameters",
    "transport_url",
    "auth_section",
    "api_paste_config",
    "log_config_append",
}
_BY_TYPE = {
    "Boolean": ["True", "false", "off", "1", "yes"],
    "Float": ["1.10", "2", "1e3"],
    "Port": ["1", "8775", "65535"],
    "HostAddress": ["node-7.example", "192.0.2.9", "2001:db8::9", "localhost"],
    "IPAddress": ["192.0.2.9"],
    "URI": ["https://service.example/v1"],
    "Dict": ["a:1", "a:1, b:2", ""],
    "List": ["a", "a, b", "a,\n  b", ""],
    "MultiString": ["log", "a,b", "$state_path"],
    "String": ["", "no", "0644", "1e3", "$state_path/a", "a\n  b", "${my_ip}x", "$debug", "a$external_dns_driver"],
}
_LIKELY = {
    ("DEFAULT", "state_path"): ["/var/lib/neutron", "/opt/stack/data/neutron"],
    ("DEFAULT", "service_plugins"): ["ovn-router", "ovn-router,qos,\n  trunk", "ovn-router,firewall_v2"],
    ("DEFAULT", "api_workers"): ["1", "8"],
    ("DEFAULT", "rpc_workers"): ["0", "3"],
    ("DEFAULT", "debug"): ["True", "no"],
    ("DEFAULT", "my_ip"): ["198.51.100.4"],
    ("DEFAULT", "notify_nova_on_port_status_changes"): ["true", "false"],
    ("DEFAULT", "metadata_proxy_socket"): ["/var/lib/neutron/run/proxy", "/run/neutron/proxy"],
    ("DEFAULT", "nova_metadata_protocol"): ["http", "https"],
    ("DEFAULT", "nova_metadata_host"): ["nova.example", "2001:db8::5", "$my_ip"],
    ("DEFAULT", "metadata_workers"): ["0", "2"],
    ("ml2", "mechanism_drivers"): ["ovn", "ovn,sriovnicswitch"],
    ("ml2", "project_network_types"): ["geneve", "vlan,geneve"],
    ("ovn", "dns_servers"): ["192.0.2.53", ""],
    ("keystone_authtoken", "memcached_servers"): ["192.0.2.5:11211, 192.0.2.6:11211", "localhost:11211"],
    ("keystone_authtoken", "www_authenticate_uri"): ["https://public.example/v3"],
    ("keystone_authtoken", "memcache_security_strategy"): ["None", "MAC", "ENCRYPT"],
    ("keystone_authtoken", "region_name"): ["RegionOne"],
    ("nova", "region_name"): ["RegionTwo"],
    ("oslo_messaging_rabbit", "ssl"): ["true", "false"],
    ("oslo_messaging_rabbit", "ssl_ca_file"): ["/nowhere/ca.pem"],
    ("privsep", "helper_command"): ["sudo privsep-helper"],
    ("privsep_link", "helper_command"): ["sudo privsep-helper"],
    ("bgpvpn_site", "region"): ["west"],
}


@dataclass
class Cloud:
    release: str
    agent: bool
    paths: list[Path]
    """What its processes are told to read."""
    unused_passwords: list[str]
    """For an agent, those of the server."""


def write(seed, folder, releases=RELEASES):
    return _Writer(seed, releases).cloud(folder)


class _Writer:
    def __init__(self, seed, releases):
        self.random = random.Random(seed)
        self.release = parse(releases[seed % len(releases)])
        self.agent = seed // 2 % 4 == 3
        self.known, self.lines, self.passwords = catalog.load(self.release), [], []

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def password(self):
        self.passwords.append(f"PW{self.random.getrandbits(40):010x}")
        return self.passwords[-1] + "".join(self.random.choices(_ODD, k=self.pick(0, 0, 4)))

    def literal(self, text):
        return '"{}"'.format(text.replace("\\", "/").replace("$", self.pick("$$", "\\$")))

    def add(self, section, name, value, *, like=None):
        """Under any of its names. A section that Neutron lacks has those of the section that it is `like`."""
        renamed = self.known[like or section].deprecated if (like or section) in self.known else {}
        old = [each for each, new in renamed.items() if new == f"[{like or section}] {name}"]
        self.lines.append((section, self.pick(*old) if old and self.chance(0.4) else name, value))

    def cloud(self, folder):
        self.database()
        self.broker_and_ovn()
        self.logins()
        self.add("bgpvpn_site", "api_password", self.literal(self.password()))
        unused = list(self.passwords)
        self.add("DEFAULT", "metadata_proxy_shared_secret", self.literal(self.password()))
        for name, values in _LIKELY.items():
            if self.chance(0.35):
                self.add(*name, self.pick(*values))
        self.any_options()
        return Cloud(str(self.release), self.agent, self.files(folder), unused if self.agent else [])

    def database(self):
        host = self.pick("db.example", "db.example:3307", "[2001:db8::1]", "127.0.0.1", "192.0.2.3:3306", "$my_ip")
        query = self.pick(
            "", "", "?charset=utf8", "?ssl_verify_cert=true", "?ssl_ca=/nowhere/ca.pem", "?connect_timeout=5"
        )
        login = f"{self.pick('neutron', 'net%40prod')}:{quote(self.password(), safe='')}"
        schema = self.pick("neutron", "neutron", "ovs_neutron", "neutron-prod")
        if self.chance(0.95):
            self.add("database", "connection", f"mysql+pymysql://{login}@{host}/{schema}{query}")
        if self.chance(0.1):
            self.add("database", "connection_parameters", self.pick("ssl_cert=/nowhere/me.pem", "read_timeout=9"))

    def broker_and_ovn(self):
        login = f"neutron:{quote(self.password(), safe='')}"
        hosts = self.pick(["mq.example"], ["192.0.2.6:5672", "192.0.2.7:5672"], ["$my_ip:5672"])
        self.add("DEFAULT", "transport_url", f"rabbit://{','.join(f'{login}@{host}' for host in hosts)}/")
        for database, port in (("nb", 6641), ("sb", 6642)):
            remotes = ("tcp:192.0.2.10:{0}", "tcp:192.0.2.10:{0}, tcp:192.0.2.11:{0}", "ssl:[2001:db8::2]:{0}")
            remote = self.pick(*remotes, "tcp:$my_ip:{0}", "unix:/run/ovn/db.sock").format(port)
            self.add("ovn", f"ovn_{database}_connection", remote)
            for name in ("private_key", "certificate", "ca_cert") if remote.startswith("ssl") else ():
                self.add("ovn", f"ovn_{database}_{name}", f"/nowhere/{database}-{name}.pem")

    def logins(self):
        self.login("service_auth")
        lenders = ["service_auth"]
        for section in ("keystone_authtoken", *_CLIENTS):
            borrows = self.chance(0.25)
            if borrows:
                self.add(section, "auth_section", self.pick(*lenders))
            if self.chance(0.3 if borrows else 1 if section == "keystone_authtoken" else 0.7):
                self.login(section)
                lenders += [] if borrows else [section]

    def login(self, section):
        scope = self.pick(
            {"project_name": "service", "project_domain_name": "Default", "user_domain_name": "Default"},
            {"project_name": "services", "project_domain_id": "default", "user_domain_id": "default"},
            {"project_id": "0123abcd", "user_domain_name": "ldap"},
            {"system_scope": "all", "user_domain_name": "Default"},
        )
        secret, credential = self.literal(self.password()), {"auth_type": "v3applicationcredential"}
        options = self.pick(
            *[{"auth_type": "password", "username": self.pick("neutron", "a b"), "password": secret, **scope}] * 4,
            {"auth_type": "password", "user_id": "4567", "password": secret, **scope},
            *[credential | {"application_credential_id": "89ab", "application_credential_secret": secret}] * 2,
            credential | {"application_credential_name": "n", "user_id": "45", "application_credential_secret": secret},
            {"auth_type": "v3token", "token": secret},
        )
        host = self.pick("keystone.example:5000", "keystone.example:5000", "other.example", "localhost:5000")
        login = f"proxy:{self.password()[:12]}@" if self.chance(0.05) else ""
        for name, value in {**options, "auth_url": f"https://{login}{host}/v3"}.items():
            self.add(section, name, value, like=section if section in self.known else "nova")

    def any_options(self):
        options = [
            option
            for section in self.known.values()
            for option in section.details.values()
            if not (option.login or option.name in _DRAWN_APART or option[:2] in _LIKELY)
            and not option.name.endswith("b_connection")
        ]
        renamed = {new for section in self.known.values() for new in section.deprecated.values()}
        special = [each for each in options if each.secret or each.multi or "[{}] {}".format(*each) in renamed]
        for option in self.random.sample(options, self.pick(5, 20, 60)) + self.random.sample(special, 4):
            for _ in range(self.pick(1, 1, 2, 3)):
                if (value := self.value(option)) is not None:
                    self.add(option.section, option.name, value)

    def value(self, option):
        kind, item = option.type, option.type.get("item_type", {"name": "String"})
        if choices := kind.get("choices") or item.get("choices"):
            return str(self.pick(*choices))
        if kind["name"] == "Integer":
            return str(int(min(kind.get("min", 0) + self.pick(0, 1, 50), kind.get("max", 10**6))))
        if "regex" in kind or item != {"name": "String"} or kind["name"] not in _BY_TYPE:
            return None
        if kind["name"] == "String" and option.secret:
            return self.literal(self.password())
        if kind["name"] == "String" and self.chance(0.4):
            return self.literal("".join(self.random.choices(_ODD, k=5)))
        # No option may refer to itself.
        return self.pick(*(value for value in _BY_TYPE[kind["name"]] if option.name not in value))

    def files(self, folder):
        """The lines, spread over the files that Neutron reads, beside a hidden one that it passes over."""
        names = ["neutron.conf", "other.ini", *self.pick([], [], ["neutron.conf.d/50.conf"], ["d/a.conf", "d/b.conf"])]
        texts = dict.fromkeys(names, "# made up\n")
        for section, name, value in self.lines:
            heading = section.upper() if self.chance(0.1) else section
            texts[self.pick(*names)] += f"[{heading}]\n{name}{self.pick(' = ', '=', ': ')}{value}\n"
        hidden = {f"{parent}/.old.conf": "[quotas]\nquota_port = 1\n" for parent in ("d", "neutron.conf.d")}
        for name, text in (texts | hidden).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return [folder / name for name in ("neutron.conf", "other.ini", *["d"] * ("d/a.conf" in names))]
