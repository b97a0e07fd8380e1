# mypy: disable-error-code="import-not-found,import-untyped"
# ruff: noqa: BLE001
# Checks a cloud from beside its API, with the API's config. The arguments are the API's URL and the parts to check.
# It exits with 10 plus the place, among those, of the first part that failed.
import contextlib
import json
import logging
import os
import re
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import keystonemiddleware.auth_token  # noqa: F401  # it registers its options
import kombu
import oslo_messaging
import sqlalchemy
from keystoneauth1 import exceptions, loading, session
from neutron.common import config
from neutron.conf import service
from neutron.conf.agent.database import agents_db
from neutron.conf.plugins.ml2.drivers.ovn import ovn_conf
from oslo_config import cfg
from oslo_db import options as db_options

CONF = cfg.CONF
API, *WANTED = sys.argv[1:]
FOLDER, NAMES = os.environ["OS_NEUTRON_CONFIG_DIR"], os.environ["OS_NEUTRON_CONFIG_FILES"].split(";")
FILES = [word for name in NAMES for word in ("--config-file", str(Path(FOLDER, name)))]
# Not neutron-*, which in OVN marks the switch of a network.
NAME = "operator-check"
CALL_SECONDS, NORTHD_SECONDS, AGENT_SECONDS, PORT_SECONDS = 15, 25, 25, 75
# No run works on its network for this long, so an older one is a leftover.
LEFTOVER_SECONDS = PORT_SECONDS + 15
METADATA_KEYS = ("neutron:ovn-metadata-sb-cfg", "neutron:ovn-neutron-agent-sb-cfg")
found: dict[str, Any] = {}
secrets: set[str] = set()


class Result(NamedTuple):
    state: str
    text: str
    fix: str = ""


def ok(text: str) -> Result:
    return Result("ok", text)


def quoted(error: object) -> str:
    if isinstance(error, exceptions.ConnectionError) and (url := re.search(r"https?://[^/\s]+", str(error))):
        cause: BaseException = error
        while cause.__context__:
            cause = cause.__context__
        error = f"No answer from {url[0]}: {cause}"
    # oslo.config quotes the value that it could not read.
    text = "" if isinstance(error, cfg.Error) else " ".join(str(error).split())
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return text[:200] or type(error).__name__


def keep_secret(value: str | None) -> None:
    if value:
        secrets.update((value, " ".join(value.split()), quote(value, safe=""), unquote(value)))


def within(seconds: float, reached: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not reached():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.5)
    return True


def keystone() -> Result:
    own = CONF.keystone_authtoken
    loading.register_auth_conf_options(CONF, "keystone_authtoken")
    login = loading.load_auth_from_conf_options(CONF, "keystone_authtoken")
    given = CONF[own.auth_section] if own.auth_section else own
    held = [given[key] for key in ("password", "application_credential_secret") if key in given]
    for each in held:
        keep_secret(each)
    if held and not any(held):
        return Result("failed", "The service user's login is missing", "Provide the Secret of spec.serviceUser.")
    identity = (own.certfile, own.keyfile) if own.certfile and own.keyfile else own.certfile
    verify = not own.insecure and (own.cafile or True)
    found["session"] = session.Session(login, verify=verify, cert=identity, timeout=CALL_SECONDS - 2)
    try:
        found["session"].get_token()
    except exceptions.Unauthorized:
        fix = "Make Keystone and the Secret of spec.serviceUser agree, and give the user a role in its project."
        return Result("failed", "Keystone refuses the service user's login", fix)
    return ok("The service user logged in")


def query(statement: str) -> list[Any]:
    url = sqlalchemy.make_url(CONF.database.connection)
    keep_secret(url.password)
    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            return list(connection.exec_driver_sql(statement))
    except sqlalchemy.exc.DBAPIError as error:
        raise RuntimeError(": ".join(map(str, error.orig.args))) from None


def database() -> Result:
    [(read_only, _)] = query("SELECT @@global.read_only, (SELECT 1 FROM networks LIMIT 1)")
    if str(read_only) not in ("0", "OFF"):
        return Result("failed", "The server is read-only", "Point spec.database at the primary, or end the failover.")
    return ok("It answers, and takes writes")


def broker() -> Result:
    # Neither connects. They register the options.
    oslo_messaging.get_rpc_transport(CONF)
    oslo_messaging.get_notification_transport(CONF)
    notifications, rabbit = CONF.oslo_messaging_notifications, CONF.oslo_messaging_rabbit
    urls = {CONF.transport_url} if CONF.rpc_workers != 0 else set()
    if {"messaging", "messagingv2", "routing"} & set(notifications.driver):
        urls.add(notifications.transport_url or CONF.transport_url)
    parsed = [url for each in urls if (url := oslo_messaging.TransportURL.parse(CONF, each)).transport == "rabbit"]
    files = {"ca_certs": rabbit.ssl_ca_file, "certfile": rabbit.ssl_cert_file, "keyfile": rabbit.ssl_key_file}
    tls = rabbit.ssl and ({key: path for key, path in files.items() if path} or True)
    for url in parsed:
        errors = []
        for host in url.hosts:
            keep_secret(host.password)
            address = (host.hostname, host.username, host.password, url.virtual_host or "/", host.port)
            try:
                with kombu.Connection(*address, ssl=tls, connect_timeout=5) as connection:
                    connection.ensure_connection(max_retries=0)
                break
            except Exception as error:
                errors.append(f"{host.hostname}: {error}")
        else:
            raise RuntimeError("; ".join(errors))
    return ok("It takes the login") if parsed else Result("not used", "Neither RPC nor notifications go to RabbitMQ")


def call(method: str, path: str, **options: Any) -> Any:
    answer = found["session"].request(f"{API}/v2.0/{path}", method, **options)
    return answer.json() if answer.content else None


def api() -> Result:
    if not API:
        return Result("not checked", "The NetworkPolicy admits a check after the API's next restart")
    try:
        own = {"name": NAME, "project_id": found["session"].get_project_id()}
        found["networks"] = call("GET", "networks", params=own)["networks"]
    except exceptions.ServiceUnavailable as error:
        if "Keystone" not in str(error):
            raise
        fix = "Check the catalog's internal identity endpoint, and that the pods have the current password."
        return Result("failed", "Its pods cannot check a token, though Keystone gives one", fix)
    return ok("It lists networks")


def transact(side: str, *operations: dict[str, Any]) -> list[Any]:
    servers = CONF.ovn[f"ovn_{side}_connection"]
    servers = (servers if isinstance(servers, str) else ",".join(servers)).replace(" ", "")
    files = {"-p": "private_key", "-c": "certificate", "-C": "ca_cert"}
    tls = [word for flag, key in files.items() if (path := CONF.ovn[f"ovn_{side}_{key}"]) for word in (flag, path)]
    request = json.dumps([{"nb": "OVN_Northbound", "sb": "OVN_Southbound"}[side], *operations])
    command = ["ovsdb-client", "--no-leader-only", "-vsyslog:off", *tls, "transact", servers, request]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=CALL_SECONDS - 2, check=False)
    except subprocess.TimeoutExpired:
        raise RuntimeError(f"No answer from {servers}") from None
    if done.returncode:
        raise RuntimeError(done.stderr.strip().rpartition("\n")[2])
    answers: list[Any] = json.loads(done.stdout)
    if refused := next((answer for answer in answers if answer and "error" in answer), None):
        raise RuntimeError(f"{refused['error']}: {refused.get('details', '')}")
    return answers


def select(table: str, columns: list[str], *where: list[Any]) -> dict[str, Any]:
    return {"op": "select", "table": table, "where": where, "columns": columns}


def rows(side: str, table: str, columns: list[str], *where: list[Any]) -> list[Any]:
    return list(transact(side, select(table, columns, *where))[0]["rows"])


def northbound() -> Result:
    # As Neutron pings its agents: ovn-northd copies the number to the southbound database, and each agent repeats it.
    ping = {"op": "mutate", "table": "NB_Global", "where": [], "mutations": [["nb_cfg", "+=", 1]]}
    if not (pinged := transact("nb", ping, select("NB_Global", ["nb_cfg"]))[1]["rows"]):
        return Result("failed", "It has no NB_Global row", "Start ovn-northd, or run `ovn-nbctl init`.")
    found["ping"] = pinged[0]["nb_cfg"]
    return ok("It takes writes")


def southbound() -> Result:
    rows("sb", "SB_Global", ["nb_cfg"])
    return ok("It answers")


def northd() -> Result:
    if not within(NORTHD_SECONDS, lambda: rows("sb", "SB_Global", ["nb_cfg"], ["nb_cfg", ">=", found["ping"]])):
        raise RuntimeError(f"A change did not reach the southbound database within {NORTHD_SECONDS} s")
    return ok("A change reached the southbound database")


def follow(port_id: str) -> None:
    if not within(NORTHD_SECONDS, lambda: rows("sb", "Port_Binding", ["_uuid"], ["logical_port", "==", port_id])):
        raise RuntimeError(f"A new port did not reach the southbound database within {NORTHD_SECONDS} s")


def remove_network(network_id: str) -> None:
    with contextlib.suppress(exceptions.NotFound):
        for each in call("GET", "ports", params={"network_id": network_id, "name": NAME})["ports"]:
            call("DELETE", f"ports/{each['id']}")
        call("DELETE", f"networks/{network_id}")


def remove_switch(row: list[str]) -> None:
    transact("nb", {"op": "delete", "table": "Logical_Switch", "where": [["_uuid", "==", row]]})


def sweep() -> None:
    oldest = time.time() - LEFTOVER_SECONDS
    for network in found.get("networks", ()):
        if datetime.fromisoformat(network["created_at"].replace("Z", "+00:00")).timestamp() < oldest:
            with contextlib.suppress(exceptions.Conflict, exceptions.Forbidden):
                remove_network(network["id"])
    for switch in rows("nb", "Logical_Switch", ["_uuid", "external_ids"], ["name", "==", NAME]):
        if float(dict(switch["external_ids"][1]).get(NAME, "inf")) < oldest:
            remove_switch(switch["_uuid"])


def port_in_ovn() -> None:
    name, made = f"{NAME}-{uuid.uuid4()}", ["map", [[NAME, str(time.time())]]]
    switch = {"name": NAME, "ports": ["named-uuid", "port"], "external_ids": made}
    _, inserted = transact(
        "nb",
        {"op": "insert", "table": "Logical_Switch_Port", "row": {"name": name}, "uuid-name": "port"},
        {"op": "insert", "table": "Logical_Switch", "row": switch},
    )
    try:
        follow(name)
    finally:
        remove_switch(inserted["uuid"])


def port() -> Result:
    sweep()
    direct = "A port made in OVN itself reached the southbound database"
    if not API:
        port_in_ovn()
        return ok(direct)
    try:
        network = call("POST", "networks", json={"network": {"name": NAME}})["network"]["id"]
    except (exceptions.Forbidden, exceptions.Conflict):
        port_in_ovn()
        fix = "To try the API's writes too, give the service user the role member, and quota for a network."
        return Result("warning", f"{direct}; the service user may not create a network", fix)
    try:
        follow(call("POST", "ports", json={"port": {"name": NAME, "network_id": network}})["port"]["id"])
    finally:
        remove_network(network)
    return ok("A new network's port reached the southbound database, and both are removed")


def ovn_agents() -> dict[str, bool]:
    private = select("Chassis_Private", ["name", "nb_cfg", "external_ids"])
    answers = transact("sb", select("Chassis", ["name", "hostname"]), private)
    hosts, alive = {row["name"]: row["hostname"] for row in answers[0]["rows"]}, dict[str, bool]()
    for row in answers[1]["rows"]:
        host, notes = hosts.get(row["name"]) or row["name"], dict(row["external_ids"][1])
        alive[f"ovn-controller on {host}"] = row["nb_cfg"] >= found["ping"]
        # After a switch from one program to the other, either may answer.
        if repeated := [int(notes[key]) for key in METADATA_KEYS if key in notes]:
            alive[f"the metadata agent on {host}"] = max(repeated) >= found["ping"]
    return alive


def agents() -> Result:
    deadline = time.monotonic() + AGENT_SECONDS
    while not all((alive := ovn_agents()).values()) and time.monotonic() < deadline:
        time.sleep(2)
    if CONF.rpc_workers != 0 and results["database"].result().state == "ok":
        silence = "TIMESTAMPDIFF(SECOND, heartbeat_timestamp, UTC_TIMESTAMP())"
        for program, host, seconds in query(f"SELECT agents.binary, host, {silence} FROM agents WHERE admin_state_up"):
            alive[f"{program} on {host}"] = seconds <= CONF.agent_down_time
    if dead := sorted(name for name in alive if not alive[name]):
        more = f", and {len(dead) - 8} more" if len(dead) > 8 else ""
        fix = "Look at those nodes and their pods. Deleting an OVN agent through the API deletes its node's chassis."
        return Result("failed", f"{len(dead)} of {len(alive)} are dead: {', '.join(dead[:8])}{more}", fix)
    return ok(f"{len(alive)} of {len(alive)} are alive")


def upgrade() -> Result:
    command = ["neutron-status", *FILES, "upgrade", "check", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    report = next((line for line in done.stdout.splitlines() if line.startswith('{"name"')), "")
    if not report:
        last = (done.stdout.strip() or done.stderr.strip()).rpartition("\n")[2]
        raise RuntimeError(f"neutron-status ended with {done.returncode}: {last}")
    # That one takes rpc_workers = 0, which is right with OVN, for an option that was left out.
    checks = [each for each in json.loads(report)["checks"] if each["check"] != "Worker counts configured"]
    if not (worst := max(each["result"] for each in checks)):
        return ok(f"neutron-status passed {len(checks)} checks")
    said = quoted("; ".join(each["check"] for each in checks if each["result"] == worst))
    return Result("warning" if worst == 1 else "failed", f"neutron-status: {said}", PARTS["upgrade"].fix)


class Part(NamedTuple):
    run: Callable[[], Result]
    seconds: int
    needs: tuple[str, ...]
    fix: str


OVN = ("northbound", "southbound")
PARTS = {
    "keystone": Part(keystone, 30, (), "Start Keystone, or correct spec.keystoneEndpoint and the way to it."),
    "database": Part(database, 15, (), "Start the database, or correct spec.database and its Secret."),
    "broker": Part(broker, 30, (), "Start RabbitMQ, or correct spec.messaging and its Secret."),
    "api": Part(api, 15, ("keystone", "database"), "`neutronctl status` shows the API's pods, and why one fails."),
    "northbound": Part(northbound, 15, (), "Restart OVN's northbound server, or correct spec.ovn and its Secret."),
    "southbound": Part(southbound, 15, (), "Restart OVN's southbound server, or correct spec.ovn and its Secret."),
    "northd": Part(northd, NORTHD_SECONDS + 15, OVN, "Start or resume ovn-northd; its log tells if it is overloaded."),
    "port": Part(port, PORT_SECONDS, ("api", "northd"), "Read the log of the API's pods."),
    "agents": Part(agents, AGENT_SECONDS + 30, ("northd",), "Look at the load of OVN's southbound server."),
    "upgrade": Part(upgrade, 120, ("database", *OVN), "Run `neutron-status upgrade check` in an API pod for details."),
}
pool = ThreadPoolExecutor(2 * len(PARTS))
results: dict[str, Future[Result]] = {}


def failed_before(part: Part) -> list[str]:
    direct = [name for name in part.needs if results[name].result().state == "failed"]
    return direct or [name for need in part.needs for name in failed_before(PARTS[need])]


def outcome(part: Part) -> Result:
    if failed := failed_before(part):
        return Result("not checked", f"It needs {failed[0]}")
    running = pool.submit(part.run)
    if not wait([running], part.seconds).done:
        return Result("failed", f"No answer within {part.seconds} s", part.fix)
    error = running.exception()
    return Result("failed", quoted(error), part.fix) if error else running.result()


logging.disable()
config.register_common_config_options()
service.register_service_opts(service.SERVICE_OPTS)
agents_db.register_db_agents_opts()
ovn_conf.register_opts()
db_options.set_defaults(CONF)
CONF(FILES, project="neutron", default_config_files=[])
for name in (name for name in PARTS if name in WANTED):
    results[name] = pool.submit(outcome, PARTS[name])
ended = {name: result.result() for name, result in results.items()}
lines = [f"{name:<11} {result.state:<12} {result.text[:400]}" for name, result in ended.items()]
faults_last = sorted(ended.items(), key=lambda item: item[1].state == "failed")
lines += [f"Fix {name}: {result.fix}" for name, result in faults_last if result.fix]
print(*lines, sep="\n", flush=True)
Path("/dev/termination-log").write_text("\n".join(lines))
# Without waiting for the thread of a part that hangs.
os._exit(next((10 + at for at, name in enumerate(WANTED) if ended[name].state == "failed"), 0))
