# One step of a rehearsal, on the scratch database: a phase of the migrations, or an API that must read and write.
# An error may quote a row. So the log gets all of it, and the report only what is known to hold none.
import http.client
import importlib.util
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any, NoReturn

STEP, SOCKET = os.environ["STEP"], os.environ["WORK"] + "/server/socket"
FOLDER = Path(tempfile.mkdtemp(dir=os.environ["WORK"]))
# Kubernetes shares 12 KiB among the reports of a pod's containers.
MOST_MIGRATIONS, MOST_TABLES, LONGEST_ERROR = 10, 6, 300
API_SECONDS = 600
FULL = (1021, 1114)
CANNOT_CREATE, DUPLICATE = 1005, 1062
# The text of these errors names only tables, columns and keys.
WITHOUT_ROWS = {1005, 1048, 1050, 1054, 1060, 1061, 1071, 1091, 1118, 1138, 1146, 1264, 1265, 1267, 1273, 1364, 1406}
WITHOUT_ROWS |= {1451, 1452, 1832, 1833, 2003, 2006, 2013}
OF_THE_IMAGE = ("ImportError", "ModuleNotFoundError", "ConfigFileValueError", "CommandError", "NoMatches")
PASTE = """[composite:neutron]
use = egg:Paste#urlmap
/v2.0: api
[pipeline:api]
pipeline = project errors extensions app
[filter:project]
paste.filter_factory = neutron.auth:NoauthFakeProjectId.factory
[filter:errors]
paste.filter_factory = oslo_middleware:CatchErrors.factory
[filter:extensions]
paste.filter_factory = neutron.api.extensions:plugin_aware_extension_middleware_factory
[app:app]
paste.app_factory = neutron.api.v2.router:APIRouter.factory
"""
log: deque[str] = deque(maxlen=5000)


def report(*words: object) -> None:
    with Path(os.environ["REPORT"]).open("a") as file:
        print(*words, sep="|", file=file)


def cause() -> str:
    text = "".join(log)
    if errors := re.findall(r"pymysql\.err\.\w+[:)] \((\d+), \\?(['\"])(.*?)\\?\2\)", text):
        number, message = int(errors[-1][0]), errors[-1][2]
        if number in FULL or (number == CANNOT_CREATE and re.search(r"errno: (28|135) ", message)):
            report("full", "")
        key = re.search(r" for key \\?'([\w.]+)\\?'\Z", message) if number == DUPLICATE else None
        said = f"Duplicate entry for key {key[1]}" if key else message if number in WITHOUT_ROWS else ""
        return f"SQL error {number}" + (f": {said}" if said else "")
    text = re.sub(r"(?m)^.*? (ERROR|CRITICAL) \S+ ", "", text)
    if raised := re.findall(r"Traceback \(most recent call last\):\n(?:  .*\n)+([\w.]+)(.*)", text):
        name, message = raised[-1][0].rpartition(".")[2], raised[-1][1]
        return str(name + message if name in OF_THE_IMAGE else name)
    return "".join(re.findall(r"Can't locate revision identified by '\w+'", text)[-1:])


def fail(what: str) -> NoReturn:
    report("error", ": ".join(filter(None, (what, cause()))).encode("ascii", "replace").decode()[:LONGEST_ERROR])
    sys.exit(1)


def start(*command: str | Path) -> "subprocess.Popen[str]":
    env = os.environ | {"TMPDIR": str(FOLDER), "PYTHONUNBUFFERED": "1", "OS_NEUTRON_CONFIG_DIR": str(FOLDER)}
    env |= {"HOME": str(FOLDER), "OS_NEUTRON_CONFIG_FILES": "cloud.conf;scratch.conf"}
    if not shutil.which(command[0]):
        fail(f"the image has no {command[0]}")
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    return subprocess.Popen(command, env=env, text=True, **pipes)


def note(line: str) -> None:
    print(line, end="", flush=True)
    log.append(line[:2000].rstrip("\n") + "\n")


def configure(more: str = "") -> None:
    (FOLDER / "paste.ini").write_text(PASTE)
    (FOLDER / "cloud.conf").write_text(os.environ["CONFIG"])
    (FOLDER / "scratch.conf").write_text(
        f"[DEFAULT]\nauth_strategy = noauth\napi_paste_config = {FOLDER}/paste.ini\nstate_path = {FOLDER}\n"
        "transport_url = fake:/\nuse_stderr = true\nrpc_workers = 0\ndhcp_agent_notification = false\n"
        "notify_nova_on_port_data_changes = false\nnotify_nova_on_port_status_changes = false\n"
        f"[oslo_concurrency]\nlock_path = {FOLDER}\n[oslo_messaging_notifications]\ndriver = noop\n"
        f"[database]\nconnection = mysql+pymysql://root@localhost/neutron?charset=utf8&unix_socket={SOCKET}\n"
        f"max_retries = 1\n{more}"
    )


def count_rows() -> dict[str, int]:
    import pymysql

    counts = {}
    try:
        with pymysql.connect(unix_socket=SOCKET, user="root", database="neutron") as database:
            cursor = database.cursor()
            cursor.execute("SHOW FULL TABLES WHERE table_type = 'BASE TABLE'")
            for table, _ in cursor.fetchall():
                cursor.execute("SELECT COUNT(*) FROM `{}`".format(table.replace("`", "``")))
                counts[table] = cursor.fetchone()[0]
    except pymysql.MySQLError as error:
        fail(f"the scratch MariaDB ended, perhaps for lack of memory (SQL error {error.args[0]})")
    return {table: rows for table, rows in counts.items() if "alembic_version" not in table}


def migrate(phase: str) -> float:
    configure()
    before, started = count_rows(), time.monotonic()
    files = (f"--config-file={FOLDER}/{name}.conf" for name in ("cloud", "scratch"))
    process = start("neutron-db-manage", *files, "upgrade", phase)
    times: dict[str, float] = {}
    revision, since = "", started
    for line in process.stdout or ():
        note(line)
        begins = re.search(r"Running upgrade .*?-> (\w+)", line)
        if begins or line.strip() == "OK":
            times |= {revision: time.monotonic() - since} if revision else {}
            revision, since = begins[1][:40] if begins else "", time.monotonic()
    status, seconds = process.wait(), time.monotonic() - started
    slowest = sorted(times, key=times.__getitem__, reverse=True)[:MOST_MIGRATIONS]
    for each, took in times.items():
        print(f"{each} took {took:.2f} s")
        if each in slowest:
            report("migration", each, f"{took:.2f}")
    if status:
        fail(f"migration {revision} failed" if revision else f"neutron-db-manage ended with status {status}")
    after = count_rows()
    lost = sorted(((rows - after.get(table, 0), table) for table, rows in before.items()), reverse=True)
    lost = [(rows, table) for rows, table in lost if rows > 0]
    for number, (rows, table) in enumerate(lost):
        print(f"{table} lost {rows} rows")
        if number < MOST_TABLES:
            report("lost", re.sub(r"\W", "_", table, flags=re.ASCII), rows)
    if len(times) > MOST_MIGRATIONS or len(lost) > MOST_TABLES:
        report("note", f"{STEP} ran {len(times)} migrations, and {len(lost)} tables lost rows; the log has all")
    return seconds


def scratch_ovn() -> str:
    # Neutron's own tests bring the schemas, for an image without OVN's.
    neutron = importlib.util.find_spec("neutron")
    tests = Path((neutron and neutron.origin) or "").parent / "tests/unit/plugins/ml2/drivers/ovn/mech_driver/ovsdb"
    folders = [each for each in (Path("/usr/share/ovn"), tests / "schemas") if (each / "ovn-nb.ovsschema").exists()]
    if not (folders and shutil.which("ovsdb-server") and shutil.which("ovsdb-tool")):
        report("note", f"{STEP} ran without the OVN driver: its image lacks ovsdb-server or OVN's schemas")
        return os.environ["WITHOUT_OVN"]
    for side, name in (("nb", "OVN_Northbound"), ("sb", "OVN_Southbound")):
        file, first = FOLDER / f"{side}.db", [name, {"op": "insert", "table": f"{side.upper()}_Global", "row": {}}]
        subprocess.run(["ovsdb-tool", "create", file, folders[0] / f"ovn-{side}.ovsschema"], check=True)
        subprocess.run(["ovsdb-tool", "transact", file, json.dumps(first)], check=True, stdout=subprocess.DEVNULL)
        servers.append(subprocess.Popen(["ovsdb-server", file, f"--remote=punix:{file}.sock", "--unixctl=none"]))
        while servers[-1].poll() is None and not Path(f"{file}.sock").exists():
            time.sleep(0.05)
    return f"[ovn]\novn_nb_connection = unix:{FOLDER}/nb.db.sock\novn_sb_connection = unix:{FOLDER}/sb.db.sock\n"


def call(method: str, path: str, body: object = None) -> tuple[int, Any]:
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.settimeout(API_SECONDS)
    try:
        connection.sock.connect(str(FOLDER / "api.sock"))
        headers = {"Content-Type": "application/json"}
        connection.request(method, f"/v2.0/{path}", json.dumps(body) if body else None, headers)
        answer = connection.getresponse()
        return answer.status, json.loads(answer.read())
    except (OSError, ValueError, http.client.HTTPException):
        return 0, None
    finally:
        connection.close()


def serve() -> float:
    started = time.monotonic()
    configure(scratch_ovn())
    options = ("--master", "--lazy-apps", "--need-app", "--enable-threads", "--set", f"start-time={int(time.time())}")
    api = start("uwsgi", "--http-socket", FOLDER / "api.sock", "--module", "neutron.wsgi.api", *options)
    servers.append(api)
    reader = threading.Thread(target=lambda: list(map(note, api.stdout or ())), daemon=True)
    reader.start()
    while not any(re.search(r"WSGI app 0 .* ready", line) for line in list(log)):
        if api.poll() is not None or time.monotonic() > started + API_SECONDS:
            reader.join(2)
            fail("the API does not start")
        time.sleep(0.2)

    def ask(method: str, path: str, body: object = None, unless: str = "") -> Any:
        log.clear()
        status, answer = call(method, path, body)
        if status in (200, 201) or (unless and unless in str(answer)):
            return answer
        reader.join(2)
        fail(f"{method} /v2.0/{re.split('[/?]', path)[0]} " + (f"answers {status}" if status else "gets no answer"))

    for collection in ("networks", "subnets", "ports", "security-groups"):
        ask("GET", f"{collection}?limit=5")
    own = {"name": "rehearsal", "project_id": os.urandom(16).hex()}
    ask("POST", "security-groups", {"security_group": own})
    # A cloud may have no segment to give to a project.
    if network := ask("POST", "networks", {"network": own}, unless="NoNetworkAvailable").get("network"):
        own["network_id"] = network["id"]
        ask("POST", "subnets", {"subnet": own | {"cidr": "192.0.2.0/24", "ip_version": 4}})
        ask("GET", "ports/" + ask("POST", "ports", {"port": own})["port"]["id"])
    return time.monotonic() - started


signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
servers: list["subprocess.Popen[Any]"] = []
report("step", STEP)
try:
    report("passed", f"{migrate(sys.argv[1]) if sys.argv[1:] else serve():.2f}")
finally:
    for server in servers:
        server.kill()
