# mypy: disable-error-code="import-not-found"
# Runs neutron-ovn-db-sync-util, with the arguments given, after a load and before the API starts. It runs in Neutron's
# image.
#
# The tool adds and removes objects, and leaves one that both sides have as it is. Neutron in turn drops every write
# whose revision is below OVN's. So each object that changed since the dump gets a higher revision, and is written anew.
import inspect
import logging
import re
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from neutron.cmd.ovn import neutron_ovn_db_sync_util as tool
from neutron.db.models.ovn import OVNRevisionNumbers
from neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb import ovn_db_sync
from neutron_lib import context
from neutron_lib.db import api as db_api
from neutron_lib.db.standard_attr import StandardAttribute

REPORT = Path("/dev/termination-log")
# Each kind comes after those that it refers to. Security groups and their rules have no revision in OVN to go by.
KINDS = ("networks", "address_groups", "subnets", "routers", "ports", "router_ports", "floatingips")
REVISION, GROUPS = "neutron:revision_number", "neutron:security_group_ids"
tool_sync = ovn_db_sync.OvnNbSynchronizer.do_sync


def revisions_in_ovn(northbound: Any) -> dict[str, set[int]]:
    found: dict[str, set[int]] = defaultdict(set)
    with northbound.ovsdb_connection.lock:
        for row in (row for table in northbound.tables.values() for row in table.rows.values()):
            ids = getattr(row, "external_ids", {})
            if REVISION in ids and "port_id" not in ids:
                named = ids.get("neutron:fip_id") or ids.get("neutron:address_group_id") or ids.get("subnet_id")
                found[named or re.sub("^(neutron|lrp)-", "", getattr(row, "name", ""))].add(int(ids[REVISION]))
    return found


def raise_revisions(admin: Any, in_ovn: dict[str, set[int]]) -> list[tuple[str, str]]:
    # Returns the kind and ID of each object that OVN has at another revision. The clock is the lower bound, also for
    # what OVN lacks, so that no revision that some other dump holds is used again for other content.
    changed, raised, now = [], {}, int(time.time())
    with db_api.CONTEXT_WRITER.using(admin):
        rows = admin.session.query(
            OVNRevisionNumbers.resource_type,
            OVNRevisionNumbers.resource_uuid,
            StandardAttribute.id,
            StandardAttribute.revision_number,
        ).filter(OVNRevisionNumbers.standard_attr_id == StandardAttribute.id)
        for kind, uuid, attribute, revision in rows.all():
            if kind in KINDS and (seen := in_ovn.get(uuid, set())) != {revision}:
                raised[attribute] = max(now, revision + 1, max(seen, default=0) + 1)
                changed += [(kind, uuid)] if seen else []
        table = StandardAttribute.__table__
        for attribute, revision in raised.items():
            admin.session.execute(table.update().where(table.c.id == attribute).values(revision_number=revision))
    return sorted(changed, key=lambda each: KINDS.index(each[0]))


def rewrite_port(client: Any, admin: Any, port: Any) -> None:
    # An update takes the port out of the groups that its row names, and fails on one that the tool has just deleted.
    northbound = client._nb_idl
    named = northbound.lookup("Logical_Switch_Port", port["id"]).external_ids.get(GROUPS, "").split()
    left = " ".join(group for group in named if northbound.get_port_group(group))
    northbound.db_set("Logical_Switch_Port", port["id"], ("external_ids", {GROUPS: left})).execute(check_error=True)
    client.update_port(admin, port)
    reset_qos = client._qos_driver.update_port
    first = [admin] if "context" in inspect.signature(reset_qos).parameters else []  # before 2026.1 it takes none
    with northbound.transaction(check_error=True) as transaction:
        reset_qos(*first, transaction, port, None, reset=True)


def rewrite(sync: Any, admin: Any, kind: str, uuid: str) -> None:
    client, core, l3 = sync._ovn_client, sync.core_plugin, sync.l3_plugin
    if kind == "networks":
        client.update_network(admin, core.get_network(admin, uuid))
    elif kind == "address_groups":
        client.update_address_group(admin, core.get_address_group(admin, uuid))
    elif kind == "subnets":
        subnet = core.get_subnet(admin, uuid)
        client.update_subnet(admin, subnet, core.get_network(admin, subnet["network_id"]))
    elif kind == "routers":
        client.update_router(admin, l3.get_router(admin, uuid))
    elif kind == "ports":
        rewrite_port(client, admin, core.get_port(admin, uuid))
    elif kind == "router_ports":
        client.update_router_port(admin, core.get_port(admin, uuid))
    else:
        client.update_floatingip(admin, l3.get_floatingip(admin, uuid))


def do_sync(sync: Any) -> None:
    admin, failed = context.get_admin_context(), []
    changed = raise_revisions(admin, revisions_in_ovn(sync._ovn_client._nb_idl))
    tool_sync(sync)
    for kind, uuid in changed:
        # One object must not keep the API down. The maintenance worker tries it again, since its revision is raised.
        try:
            rewrite(sync, admin, kind, uuid)
        except Exception:
            logging.exception("Could not write %s %s to OVN", kind, uuid)
            failed.append(f"difference|{kind} {uuid}\n")
    REPORT.write_text(f"{''.join(failed[:3])}total|{len(failed)}\n")


if __name__ == "__main__":
    del sys.argv[0]
    ovn_db_sync.OvnNbSynchronizer.do_sync = do_sync
    tool.main()
