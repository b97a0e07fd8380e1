# mypy: disable-error-code="import-not-found"
# Runs neutron-ovn-db-sync-util, with the arguments given, beside an API that serves. It runs in Neutron's image.
#
# The tool reads Neutron first and OVN afterwards, so what is made in between looks like a leftover in OVN. Here a
# difference counts only if two looks agree on it, and a repair deletes only rows that were there before the first.
import logging
import sys
import time
from pathlib import Path
from typing import Any

from neutron.cmd.ovn import neutron_ovn_db_sync_util as tool
from neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb import ovn_db_sync
from neutron_lib import context
from ovs.db.idl import Row

REPORT = Path("/dev/termination-log")
SECONDS_BETWEEN_LOOKS = 3
ATTEMPTS = 3
DEFAULT_ACLS = 2
tool_sync = ovn_db_sync.OvnNbSynchronizer.do_sync


class Findings(logging.Handler):
    def __init__(self, has_rules: bool) -> None:
        super().__init__(logging.WARNING)
        self.has_rules = has_rules
        self.lines: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # The tool calls every QoS policy missing, without looking.
        if record.funcName in ("sync_port_qos_policies", "sync_fip_qos_policies"):
            return
        # Of ACLs only its totals are right, and without any rule it takes the default ACLs for wrong.
        if record.funcName == "sync_acls":
            totals = record.args if isinstance(record.args, dict) else {}
            if "add" not in totals or (not self.has_rules and totals["add"] == totals["remove"] == DEFAULT_ACLS):
                return
        self.lines.add(" ".join(record.getMessage().split()))


def run_tool(sync: Any, mode: str) -> None:
    # An object that comes or goes between two of its reads can make it raise.
    sync.mode = mode
    for attempt in range(1, ATTEMPTS + 1):
        try:
            tool_sync(sync)
            return
        except Exception:
            if attempt == ATTEMPTS:
                raise
            logging.exception("Trying again")


def look(sync: Any) -> set[str]:
    findings = Findings(bool(sync.core_plugin.get_security_group_rules_count(context.get_admin_context())))
    logger = logging.getLogger(ovn_db_sync.__name__)
    logger.setLevel(min(logger.getEffectiveLevel(), logging.WARNING))
    logger.addHandler(findings)
    try:
        run_tool(sync, "log")
    finally:
        logger.removeHandler(findings)
    return findings.lines


def refuse_a_foreign_schema(sync: Any, northbound: Any) -> None:
    def switches() -> set[str]:
        return {row.name for row in northbound.ls_list().execute(check_error=True) if row.name.startswith("neutron-")}

    before = switches()
    networks = sync.core_plugin.get_networks(context.get_admin_context(), fields=["id"])
    if before.isdisjoint(f"neutron-{network['id']}" for network in networks) and (left := before & switches()):
        cause = f"the database has none of the networks of OVN's {len(left)} switches, so a repair would empty OVN"
        REPORT.write_text(f"error|{cause}\n")
        sys.exit(cause)


def spare_rows_made_from_now_on(northbound: Any) -> None:
    # Neutron commits before it writes to OVN. So a row of now that a later read of Neutron lacks is a leftover.
    with northbound.ovsdb_connection.lock:
        known = {row.uuid for table in northbound.tables.values() for row in table.rows.values()}
    delete, delvalue = Row.delete, Row.delvalue

    def is_new(row: Any) -> bool:
        return isinstance(row, Row) and row._idl is northbound.idl and row.uuid not in known

    def delete_unless_new(row: Any) -> None:
        if is_new(row):
            logging.warning("Keeping %s %s after all: it was made during this run", row._table.name, row.uuid)
        else:
            delete(row)

    def unlink_unless_new(row: Any, column: str, value: Any) -> None:
        if not is_new(value):
            delvalue(row, column, value)

    Row.delete, Row.delvalue = delete_unless_new, unlink_unless_new


def do_sync(sync: Any) -> None:
    northbound, repairs = sync._ovn_client._nb_idl, sync.mode == "repair"
    spare_rows_made_from_now_on(northbound)
    if repairs:
        refuse_a_foreign_schema(sync, northbound)
    if found := look(sync):
        time.sleep(SECONDS_BETWEEN_LOOKS)
        found &= look(sync)
    if found and repairs:
        run_tool(sync, "repair")
        found &= look(sync)
    examples = "".join(f"difference|{line[:200]}\n" for line in sorted(found)[:3])
    REPORT.write_text(f"{examples}total|{len(found)}\n")


if __name__ == "__main__":
    del sys.argv[0]
    ovn_db_sync.OvnNbSynchronizer.do_sync = do_sync
    tool.main()
