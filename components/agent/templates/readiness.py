"""Exits with 0 if the agent has a live haproxy for each network that needs one. Takes the agent's config files."""

import contextlib
import errno
import json
import os
import socket
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

DEADLINE = time.monotonic() + 6
# Each query scans a table of the whole cloud, so a pod that serves every network it knows of asks less often.
REUSE_SECONDS = 30
MEMORY = Path(os.environ.get("TMPDIR", "/tmp"), "readiness.json")
LAST_ERROR = MEMORY.with_name("last-error")
options = {
    "DEFAULT.metadata_proxy_socket": "${state_path}/metadata_proxy",
    "DEFAULT.external_pids": "${state_path}/external/pids",
}


class UnknownError(Exception):
    pass


def read_config(path: str) -> None:
    section = ""
    for line in Path(path).read_bytes().decode().split("\n"):
        if line.startswith("["):
            section = line.strip()[1:-1]
            section = section if section == "DEFAULT" else section.lower()
        elif not line[:1].isspace():
            key, _, value = (part.strip() for part in line.partition("="))
            options[f"{section}.{key}"] = value[1:-1] if value[:1] + value[-1:] in ('""', "''") else value


@cache
def option(name: str) -> str:
    value = Template(options.get(name, ""))
    names = {found["named"] or found["braced"] for found in value.pattern.finditer(value.template)} - {None}
    return value.safe_substitute({each: option(f"DEFAULT.{each}") for each in names})


def select(database: str, table: str, wheres: list[Any], *columns: str) -> list[Any]:
    """The rows that match any of the `wheres`."""
    command = ["ovsdb-client", "--no-leader-only", "transact", option("ovs.ovsdb_connection")]
    if database == "OVN_Southbound":
        command[-1] = option("ovn.ovn_sb_connection")
        files = {"-p": "private_key", "-c": "certificate", "-C": "ca_cert"}
        command[1:1] = [flag + path for flag, name in files.items() if (path := option(f"ovn.ovn_sb_{name}"))]
    rows = []
    for start in range(0, len(wheres), 500):  # Linux limits the length of an argument
        selects = [{"op": "select", "table": table, "where": w, "columns": columns} for w in wheres[start:][:500]]
        query, left = json.dumps([database, *selects]), DEADLINE - time.monotonic()
        try:
            done = subprocess.run([*command, query], capture_output=True, text=True, timeout=left, check=False)
            rows += [row for result in json.loads(done.stdout) for row in result["rows"]]
        except subprocess.TimeoutExpired:
            raise UnknownError(f"{database} does not answer") from None
        except (ValueError, KeyError, TypeError):
            raise UnknownError(f"cannot read {database}: {(done.stderr or done.stdout).strip()[-200:]}") from None
    return rows


def addresses(port: Any) -> list[str]:
    """Its MAC, then its IP addresses."""
    entries = [port["mac"]] if isinstance(port["mac"], str) else port["mac"][1]
    return entries[0].split() if entries and ":" in entries[0] else []


def look() -> tuple[list[str], list[str]]:
    """The networks that are served, and those that are missing. The agent skips all others."""
    local = select("Open_vSwitch", "Open_vSwitch", [[]], "external_ids")
    name = dict(local[0]["external_ids"][1] if local else ()).get("system-id", "")
    if not (chassis := select("OVN_Southbound", "Chassis", [[["name", "==", name]]], "_uuid")):
        raise UnknownError(f"OVN_Southbound has no chassis {name!r}")
    bound = [["chassis", "==", chassis[0]["_uuid"]]]
    ports = select("OVN_Southbound", "Port_Binding", [bound], "type", "mac", "datapath")
    used = {p["datapath"][1] for p in ports if p["type"] in ("", "external", "localport") and addresses(p)[1:]}
    by_id = [[["_uuid", "==", ["uuid", each]]] for each in used]
    networks = {
        row["_uuid"][1]: dict(row["external_ids"][1]).get("name", "").removeprefix("neutron-")
        for row in select("OVN_Southbound", "Datapath_Binding", by_id, "_uuid", "external_ids")
    }
    unserved = {datapath for datapath, network in networks.items() if not has_haproxy(network)}
    owner = ["map", [["neutron:device_owner", "network:distributed"]]]
    metadata = [[["type", "==", "localport"], ["external_ids", "includes", owner]]] if unserved else []
    ports = select("OVN_Southbound", "Port_Binding", metadata, "mac", "datapath")
    missing = unserved & {port["datapath"][1] for port in ports if addresses(port)}
    return [networks[each] for each in networks.keys() - unserved], [networks[each] for each in missing]


def has_haproxy(network: str) -> bool:
    """Another pod's haproxy is in another PID namespace, and one that has ended has no command line.

    One whose network namespace was removed lives on, and nothing reaches it.
    """
    with contextlib.suppress(OSError, ValueError):
        pid = int(Path(option("DEFAULT.external_pids"), f"{network}.pid.haproxy").read_text())
        alive = network.encode() in Path(f"/proc/{pid}/cmdline").read_bytes()
        return alive and Path(f"/proc/{pid}/ns/net").samefile(f"/run/netns/ovnmeta-{network}")
    return False


def missing_networks() -> list[str]:
    """While OVN cannot be read, the last answer stands, less the networks that the agent has torn down since."""
    try:
        asked, served, missing = json.loads(MEMORY.read_text())
    except (OSError, ValueError):
        asked, served, missing = None, [], []
    lost = [network for network in served if not has_haproxy(network)]
    if asked is not None and not (lost or missing) and 0 <= time.time() - asked < REUSE_SECONDS:
        return []
    try:
        served, missing = look()
    except UnknownError:
        if asked is None:
            raise
        folder = Path(option("DEFAULT.state_path"), "ovn-metadata-proxy")
        crashed = [network for network in lost if (folder / f"{network}.conf").exists()]
        return crashed + [network for network in missing if not has_haproxy(network)]
    with contextlib.suppress(OSError):
        MEMORY.with_suffix(".new").write_text(json.dumps([time.time(), served, missing]))
        MEMORY.with_suffix(".new").replace(MEMORY)
    return missing


def is_open(path: str) -> bool:
    """The file outlasts the agent. A socket of the wrong type tells, without a connection for the agent to log."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as other:
        return other.connect_ex(path) == errno.EPROTOTYPE


def fault() -> str:
    if not is_open(path := option("DEFAULT.metadata_proxy_socket")):
        return f"the agent has not opened {path}"
    try:
        missing = sorted(missing_networks())
    except UnknownError as error:
        return f"the networks of this chassis are not known yet: {error}"
    more = f" and {len(missing) - 20} more" if missing[20:] else ""
    cause = f"; the agent's last error: {LAST_ERROR.read_text()[:200]}" if LAST_ERROR.exists() else ""
    return f"no haproxy for the networks {', '.join(missing[:20])}{more}{cause}" if missing else ""


for file in sys.argv[1:]:
    read_config(file)
if found := fault():
    print(found)
    sys.exit(1)
