"""The options that a spec has fields for: the database, the broker, Keystone, OVN and Nova."""

import re
from urllib.parse import parse_qsl, unquote

from crds.faults import Fault, Node
from crds.rules import addresses
from crds.rules.option_conflicts import agent_settings
from crds.settings import Merged, Name, is_on, items_of
from kube.kinds import Json
from kube.objects import present
from neutronctl.importing.draft import Draft, Outcome

# Reserved never to resolve, so a manifest that still has it reaches nothing.
_UNKNOWN_HOST = "replace-me.invalid"
_AUTH = "keystone_authtoken"
_CONNECTION = ("database", "connection")
_TRANSPORT = ("DEFAULT", "transport_url")
_DATABASE_URL = re.compile(
    r"(?:mysql|mariadb)(?:\+\w+)?://(?P<user>[^:/]*?)(?::(?P<password>.*))?@"
    r"(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<host>[a-zA-Z0-9._-]+))(?::(?P<port>[0-9]{1,5}))?"
    r"/(?P<database>[A-Za-z0-9_]{1,64})(?:\?(?P<query>.*))?"
)
_ACCOUNT = {
    "username": "username",
    "projectName": "project_name",
    "userDomainName": "user_domain_name",
    "projectDomainName": "project_domain_name",
}
_OVN_FILES = {"tls.crt": "certificate", "tls.key": "private_key", "ca.crt": "ca_cert"}
_OVN_PORTS = {"nb": 6641, "sb": 6642}


def server(draft: Draft) -> None:
    northbound, southbound = _ovn_address(draft, "nb"), _ovn_address(draft, "sb")
    external = {
        "northbound": northbound,
        "southbound": southbound,
        **_ovn_identity(draft, nb=northbound, sb=southbound),
    }
    draft.spec |= {
        "requireSecretStore": False,
        "database": _database(draft),
        "cache": {"backend": "dogpile.cache.pymemcache", "servers": _memcached(draft)},
        "messaging": _messaging(draft),
        "ovn": {"external": external},
        "keystoneEndpoint": _url(draft, (_AUTH, "auth_url"))
        or _placeholder(draft, (_AUTH, "auth_url"), "spec.keystoneEndpoint", f"http://{_UNKNOWN_HOST}:5000/v3"),
        "serviceUser": _account(draft, _AUTH, "keystone"),
    }
    processes = _whole_number(draft, ("DEFAULT", "api_workers"), least=1)
    if processes:
        draft.note(
            Outcome.CHANGED, ("DEFAULT", "api_workers"), "it became spec.apiServer.uwsgi.processes, for each pod"
        )
    draft.spec |= present(
        keystonePublicEndpoint=_url(draft, (_AUTH, "www_authenticate_uri")),
        region=draft.take((_AUTH, "region_name")),
        nova=_nova(draft),
        apiServer=processes and {"uwsgi": {"processes": processes}},
        logging=_logging(draft),
    )
    if _has_agents(draft):
        draft.spec["rpc"] = {}


def agent(draft: Draft) -> None:
    southbound = _ovn_address(draft, "sb")
    draft.spec["chassis"] = {"southbound": southbound, **_ovn_identity(draft, sb=southbound)}
    draft.note(Outcome.CHECK, "spec.chassis.nodeSelector", "without one, the agent runs on every node")
    messaging = _messaging(draft) if draft.peek(_TRANSPORT) else None
    draft.spec |= present(messaging=messaging, novaMetadata=_nova_metadata(draft), logging=_logging(draft))
    if (workers := _whole_number(draft, ("DEFAULT", "metadata_workers"), least=0)) is not None:
        draft.spec["metadataWorkers"] = workers


def _placeholder(draft: Draft, name: Name, field: str, value: str) -> str:
    cause = "the spec cannot hold a value of this form" if draft.peek(name) else "the files do not set it"
    draft.note(Outcome.SUPPLY, name, f"{cause}; replace {_UNKNOWN_HOST} in {field}")
    draft.taken.add(name)
    return value


def _whole_number(draft: Draft, name: Name, least: int, most: int = 65535) -> int | None:
    fits = re.fullmatch("[0-9]{1,5}", draft.peek(name)) and least <= int(draft.peek(name)) <= most
    return int(text) if fits and (text := draft.take(name)) else None


def _url(draft: Draft, name: Name) -> str:
    valid = draft.peek(name).startswith(("http://", "https://")) and not any(
        addresses.http_url(Node(draft.peek(name)), Node(None))
    )
    return draft.take(name) if valid else ""


def _logging(draft: Draft) -> Json:
    return present(debug=is_on(draft.peek(("DEFAULT", "debug"))))


def _database(draft: Draft) -> Json:
    url = _DATABASE_URL.fullmatch(draft.peek(_CONNECTION))
    if not url:
        host = _placeholder(draft, _CONNECTION, "spec.database.host", _UNKNOWN_HOST)
        form = "it must have the form mysql+pymysql://USER:PASSWORD@HOST/SCHEMA"
        secret = draft.await_secret("db", ["username", "password"], _CONNECTION, form)
        return {"host": host, "database": "neutron", "secretRef": secret}
    draft.take_address(_CONNECTION)
    query = dict(parse_qsl(url["query"] or ""))
    database = present(
        host=url["host"] or url["ipv6"],
        port=int(url["port"] or 0),
        database=url["database"],
        secretRef=draft.secret("db", username=unquote(url["user"]), password=unquote(url["password"] or "")),
        tls=_database_tls(draft, query),
    )
    lost = [key for key, value in query.items() if (key, value) != ("charset", "utf8") and key.isidentifier()]
    without = f", and without its {', '.join(lost)}" if lost else ""
    draft.note(Outcome.CHANGED, _CONNECTION, f"the URL is built anew from spec.database, with charset=utf8{without}")
    return database


def _database_tls(draft: Draft, query: dict[str, str]) -> Json:
    """Takes the parameters that it carries out of the query."""
    if "ssl_ca" not in query:
        return {}
    tls = {
        "mode": "verify-full" if is_on(query.pop("ssl_check_hostname", "true")) else "verify-ca",
        "caBundleSecretRef": draft.secret_of_files("db-ca", _CONNECTION, {"ca.crt": query.pop("ssl_ca")}),
    }
    if "ssl_cert" in query and "ssl_key" in query:
        files = {"tls.crt": query.pop("ssl_cert"), "tls.key": query.pop("ssl_key")}
        tls["clientCertSecretRef"] = draft.secret_of_files("db-client", _CONNECTION, files)
    return tls


def _memcached(draft: Draft) -> list[str]:
    name = (_AUTH, "memcached_servers")
    return items_of(draft.take(name)) or [_placeholder(draft, name, "spec.cache.servers", f"{_UNKNOWN_HOST}:11211")]


def _messaging(draft: Draft) -> Json:
    url, authority = draft.take_address(_TRANSPORT), ("oslo_messaging_rabbit", "ssl_ca_file")
    if url.startswith("rabbit://") and url.isprintable():
        messaging = {"secretRef": draft.secret("broker", transport_url=url)}
    else:
        cause = "the files hold no rabbit:// URL on one line"
        messaging = {"secretRef": draft.await_secret("broker", ["transport_url"], _TRANSPORT, cause)}
    if is_on(draft.peek(("oslo_messaging_rabbit", "ssl"))) and (path := draft.take(authority)):
        messaging["tls"] = {"caBundleSecretRef": draft.secret_of_files("broker-ca", authority, {"ca.crt": path})}
    return messaging


def _ovn_address(draft: Draft, database: str) -> str:
    name = ("ovn", f"ovn_{database}_connection")
    remotes = ",".join(items_of(draft.peek(name)))
    if (
        remotes
        and not any(isinstance(each, Fault) for each in addresses.ovn_remotes(Node(remotes)))
        and draft.take(name)
    ):
        return remotes
    return _placeholder(draft, name, "the OVN address", f"tcp:{_UNKNOWN_HOST}:{_OVN_PORTS[database]}")


def _ovn_identity(draft: Draft, **remotes: str) -> Json:
    """The pods have one identity for both databases."""
    with_tls = [db for db, listed in remotes.items() if any(each.startswith("ssl:") for each in items_of(listed))]
    if not with_tls:
        return {}
    names = {key: ("ovn", f"ovn_{with_tls[0]}_{option}") for key, option in _OVN_FILES.items()}
    paths = {key: draft.take(name) for key, name in names.items()}
    reference = draft.secret_of_files("ovn-tls", ("ovn", f"ovn_{with_tls[0]}_connection"), paths)
    for name in (("ovn", f"ovn_{database}_{option}") for database in remotes for option in _OVN_FILES.values()):
        draft.taken.add(name)
        draft.note(Outcome.CHANGED, name, f"the pods read this file from the Secret {reference['name']}")
    return {"clientSecretRef": reference}


def _account(draft: Draft, section: str, suffix: str) -> Json:
    names = present(**{field: draft.take((section, option)) for field, option in _ACCOUNT.items()})
    return {**names, "secretRef": draft.secret_from(suffix, "password", (section, "password"))}


def _nova(draft: Draft) -> Json:
    if ("nova", "password") not in draft.values:
        return {}
    return present(region=draft.take(("nova", "region_name")), serviceUser=_account(draft, "nova", "nova"))


def _nova_metadata(draft: Draft) -> Json:
    shared, authority = ("DEFAULT", "metadata_proxy_shared_secret"), ("DEFAULT", "auth_ca_cert")
    https = draft.peek(("DEFAULT", "nova_metadata_protocol")) == "https"
    path = draft.take(authority) if https else ""
    return present(
        host=draft.take(("DEFAULT", "nova_metadata_host")),
        port=_whole_number(draft, ("DEFAULT", "nova_metadata_port"), least=1),
        protocol="https" if https else "",
        sharedSecretRef=draft.peek(shared) and draft.secret_from("shared-secret", "shared_secret", shared),
        caBundleSecretRef=path and draft.secret_of_files("nova-ca", authority, {"ca.crt": path}),
    )


def _has_agents(draft: Draft) -> bool:
    config: Json = {}
    for (section, key), value in draft.values.items():
        config.setdefault(section, {})[key] = value.last
    return any(agent_settings(Merged(Node({**draft.spec, "extraConfig": config}))))
