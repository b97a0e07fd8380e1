"""The options that a spec has fields for: the broker, Keystone, OVN and Nova."""

import re

from crds import releases
from crds.agent import EXTENSIONS, OVN_AGENT
from crds.config.settings import Merged, Name, is_on, items_of
from crds.faults import Fault, Node
from crds.rules import addresses
from crds.rules.options.conflicts import agent_settings
from kube.kinds import Json
from kube.objects import present
from neutronctl.importing import logins
from neutronctl.importing.database import database
from neutronctl.importing.draft import OPEN_REFERENCE, UNKNOWN_HOST, Draft, Outcome

DNS_SERVERS = ("ovn", "dns_servers")

_LOGIN_IN_URL = re.compile(r"(?<=://)[^/]*@")
_AUTH = "keystone_authtoken"
_TRANSPORT = ("DEFAULT", "transport_url")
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
        "database": database(draft),
        "cache": {"backend": "dogpile.cache.pymemcache", "servers": _memcached(draft)},
        "messaging": _messaging(draft),
        "ovn": {"external": external},
        "keystoneEndpoint": _url(draft, (_AUTH, "auth_url"))
        or _placeholder(draft, (_AUTH, "auth_url"), "spec.keystoneEndpoint", f"http://{UNKNOWN_HOST}:5000/v3"),
        "serviceUser": logins.account(draft, _AUTH, "keystone"),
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
    if not (resolvers := items_of(draft.peek(DNS_SERVERS))):
        cause = "subnets with no name servers got those of the server's /etc/resolv.conf, and now get none"
        draft.note(Outcome.CHECK, DNS_SERVERS, f"{cause}; set it in spec.extraConfig")
    elif all(":" in address for address in resolvers):
        draft.note(Outcome.CHECK, DNS_SERVERS, "IPv4 subnets get the pod's resolver; add an IPv4 address, or 0.0.0.0")
    if _has_agents(draft):
        draft.spec["rpc"] = {}


def agent(draft: Draft) -> None:
    southbound = _ovn_address(draft, "sb")
    draft.spec["chassis"] = {"southbound": southbound, **_ovn_identity(draft, sb=southbound)}
    draft.note(Outcome.CHECK, "spec.chassis.nodeSelector", "without one, the agent runs on every node")
    draft.spec |= present(novaMetadata=_nova_metadata(draft), logging=_logging(draft))
    if (workers := _whole_number(draft, ("DEFAULT", "metadata_workers"), least=0)) is not None:
        draft.spec["metadataWorkers"] = workers
    _program(draft)


def _program(draft: Draft) -> None:
    extensions = items_of(draft.peek(EXTENSIONS))
    if "metadata" not in extensions or draft.is_open(EXTENSIONS):
        return
    draft.taken.add(EXTENSIONS)
    if OVN_AGENT not in releases.facts(draft.spec["openStackRelease"]).agent_programs:
        draft.note(Outcome.DROPPED, EXTENSIONS, f"this release's {OVN_AGENT} is not fit, so the metadata agent runs")
        return
    draft.spec["program"] = OVN_AGENT
    if others := [name for name in extensions if name != "metadata"]:
        draft.write(EXTENSIONS, [",".join(others)])


def _placeholder(draft: Draft, name: Name, field: str, value: str) -> str:
    cause = "the spec cannot hold a value of this form" if draft.peek(name) else "the files do not set it"
    draft.note(
        Outcome.SUPPLY, name, f"{OPEN_REFERENCE if draft.is_open(name) else cause}; replace {UNKNOWN_HOST} in {field}"
    )
    draft.taken.add(name)
    return value


def _whole_number(draft: Draft, name: Name, least: int, most: int = 65535) -> int | None:
    fits = re.fullmatch("[0-9]{1,5}", draft.peek(name)) and least <= int(draft.peek(name)) <= most
    return int(text) if fits and (text := draft.take(name)) else None


def _url(draft: Draft, name: Name) -> str:
    """No field may hold a login. A URL that has one is also left to be carried, which puts it into a Secret."""
    bare = _LOGIN_IN_URL.sub("", draft.peek(name), count=1)
    if not bare.startswith(("http://", "https://")) or any(addresses.http_url(Node(bare), Node(None))):
        return ""
    if bare == draft.peek(name):
        return draft.take(name)
    return "" if draft.is_open(name) or "@" in bare else bare


def _logging(draft: Draft) -> Json:
    return present(debug=is_on(draft.peek(("DEFAULT", "debug"))))


def _memcached(draft: Draft) -> list[str]:
    name = (_AUTH, "memcached_servers")
    return items_of(draft.take(name)) or [_placeholder(draft, name, "spec.cache.servers", f"{UNKNOWN_HOST}:11211")]


def _messaging(draft: Draft) -> Json:
    url, authority = draft.take_address(_TRANSPORT), ("oslo_messaging_rabbit", "ssl_ca_file")
    if url.startswith("rabbit://") and url.isprintable() and not draft.is_open(_TRANSPORT):
        messaging = {"secretRef": draft.secret("broker", transport_url=url)}
    else:
        cause = OPEN_REFERENCE if draft.is_open(_TRANSPORT) else "the files hold no rabbit:// URL on one line"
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
    return _placeholder(draft, name, "the OVN address", f"tcp:{UNKNOWN_HOST}:{_OVN_PORTS[database]}")


def _ovn_identity(draft: Draft, **remotes: str) -> Json:
    """The pods have one identity for both databases."""
    with_tls = [db for db, listed in remotes.items() if any(each.startswith("ssl:") for each in items_of(listed))]
    if not with_tls:
        return {}
    names = {key: ("ovn", f"ovn_{with_tls[0]}_{option}") for key, option in _OVN_FILES.items()}
    paths = {key: draft.take(name) for key, name in names.items()}
    reference = draft.secret_of_files("ovn-tls", ("ovn", f"ovn_{with_tls[0]}_connection"), paths)
    for name in (("ovn", f"ovn_{db}_{option}") for db in remotes for option in _OVN_FILES.values()):
        draft.taken.add(name)
        draft.note(Outcome.CHANGED, name, f"the pods read this file from the Secret {reference['name']}")
    return {"clientSecretRef": reference}


def _nova(draft: Draft) -> Json:
    if not logins.has_field(draft, "nova"):
        return {}
    return present(region=draft.take(("nova", "region_name")), serviceUser=logins.account(draft, "nova", "nova"))


def _nova_metadata(draft: Draft) -> Json:
    shared, authority = ("DEFAULT", "metadata_proxy_shared_secret"), ("DEFAULT", "auth_ca_cert")
    https = draft.peek(("DEFAULT", "nova_metadata_protocol")) == "https"
    path = draft.take(authority) if https else ""
    return present(
        host=draft.take(("DEFAULT", "nova_metadata_host")),
        port=_whole_number(draft, ("DEFAULT", "nova_metadata_port"), least=1),
        protocol="https" if https else "",
        sharedSecretRef=draft.peek(shared) and draft.secret_from("shared-secret", {"shared_secret": shared}),
        caBundleSecretRef=path and draft.secret_of_files("nova-ca", authority, {"ca.crt": path}),
    )


def _has_agents(draft: Draft) -> bool:
    config: Json = {}
    for (section, key), value in draft.values.items():
        config.setdefault(section, {})[key] = value.last
    return any(agent_settings(Merged(Node({**draft.spec, "extraConfig": config}))))
