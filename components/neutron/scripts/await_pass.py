# Waits until OVN says that the maintenance worker of RELEASE has finished a pass. It writes nothing.
# The arguments are those of `ovsdb-client query` for the Northbound database, without the query.
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

KEY, NO_PASS = "pulumi-neutron:maintenance-pass", 15
QUERY = json.dumps(["OVN_Northbound", {"op": "select", "table": "NB_Global", "where": [], "columns": ["external_ids"]}])
release, deadline = os.environ["RELEASE"], time.monotonic() + float(os.environ["PATIENCE_SECONDS"])
# Process 1 would ignore it, and a migration's pod has long to end.
signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))


def obstacle() -> str:
    result = subprocess.run(
        ["ovsdb-client", "--timeout=20", *sys.argv[1:], QUERY], capture_output=True, text=True, check=False
    )
    if result.returncode:
        return "OVN cannot be asked: " + result.stderr.strip().rpartition("\n")[2]
    rows = json.loads(result.stdout)[0].get("rows", [])
    noted = dict(pair for row in rows for pair in row["external_ids"][1]).get(KEY)
    if not noted:
        return "OVN has no note of one"
    return "" if noted == release else f"the last one noted in OVN is of {noted}"


while said := obstacle():
    print(said, flush=True)
    if time.monotonic() > deadline:
        Path("/dev/termination-log").write_text(said)
        sys.exit(NO_PASS)
    time.sleep(2)
print(f"The maintenance worker of {release} has finished a pass.")
