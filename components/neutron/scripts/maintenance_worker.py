# Runs the OVN maintenance worker, and notes in OVN when each of its tasks has run once.
# The arguments are the release, and then the worker's command.
# Neutron has no such record. An image whose Neutron is built in another way runs its worker unchanged.
import contextlib
import functools
import os
import runpy
import shutil
import sys
import threading
import time
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

KEY = "pulumi-neutron:maintenance-pass"
release, sys.argv = sys.argv[1], sys.argv[2:]
program = shutil.which(sys.argv[0]) or sys.argv[0]
try:
    compile(Path(program).read_bytes(), program, "exec")  # fails for a wrapper that is not Python
    # This comes first: it picks threads or eventlet.
    metadata.entry_points(group="console_scripts")[sys.argv[0]].load()
    maintenance: Any = import_module("neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb.maintenance")
    plain_start, of_neutron = maintenance.MaintenanceThread.start, maintenance.DBInconsistenciesPeriodics
    never_again, log = maintenance.periodics.NeverAgain, maintenance.LOG
except (AttributeError, ImportError, KeyError, SyntaxError, ValueError) as error:
    print(f"No pass of this worker will be noted in OVN: {error!r}", file=sys.stderr, flush=True)
    os.execv(program, sys.argv)


def watched(task: Any, idl: Any, pending: set[Any]) -> Any:
    @functools.wraps(task)
    def run() -> None:
        had_lock, last = idl.has_lock, None
        try:
            task()
        except never_again as signal:
            last = signal
        if had_lock and idl.has_lock:
            pending.discard(task)
        if last:
            raise last

    return run


def ask_again(northbound: Any) -> None:
    # Neutron 27 asks for the lock beside the connection's thread, which drops an answer that comes at once.
    # The worker then holds the lock without knowing it, and no maintenance runs anywhere.
    with contextlib.suppress(AssertionError, AttributeError), northbound.ovsdb_connection.lock:
        idl = northbound.idl
        if (name := idl.lock_name) and not (idl.has_lock or idl.is_lock_contended):
            idl.set_lock(None)
            idl.set_lock(name)


def follow(thread: Any, northbound: Any, pending: set[Any]) -> None:
    # Without the lock Neutron skips a task, and tries some again only a day later.
    # In a rollout the old pod has the lock for longer than the new one takes to start.
    while not northbound.idl.has_lock:
        ask_again(northbound)
        time.sleep(1)
    plain_start(thread)
    while pending:
        time.sleep(1)
    while True:
        try:
            northbound.db_set("NB_Global", ".", ("external_ids", {KEY: release})).execute(check_error=True)
        except Exception:
            log.exception("The maintenance pass could not be noted in OVN")
            time.sleep(10)
        else:
            log.info("The maintenance pass of %s has finished", release)
            return


def start(thread: Any) -> None:
    try:
        tasks = [task for task, _, _ in thread._callables]
        northbound = next(task.__self__ for task in tasks if isinstance(task.__self__, of_neutron))._nb_idl
        pending = {task for task in tasks if task._periodic_run_immediately}
        thread._callables = [(watched(task, northbound.idl, pending), (), {}) for task in tasks]
    except (AttributeError, StopIteration, ValueError):
        plain_start(thread)
    else:
        threading.Thread(target=follow, args=(thread, northbound, pending), daemon=True).start()


maintenance.MaintenanceThread.start = start
runpy.run_path(program, run_name="__main__")
