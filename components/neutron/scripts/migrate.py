# Runs the command in its arguments, which is `neutron-db-manage`, so that it never waits long for a lock.
# While a migration waits for a table, every other use of that table waits behind it.
# Asked to stop, as by a drain, it finishes first. Only a wait for a lock ends early, if no revision is half done.
import os
import re
import runpy
import shutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy

LOCK_SECONDS, PAUSE_SECONDS, PATIENCE_SECONDS = 2, 5, 3600
LOCK_WAIT_TIMEOUT, GAVE_UP = 1205, 14
deadline = float(os.environ.setdefault("LOCK_DEADLINE", str(time.time() + PATIENCE_SECONDS)))
signals: list[int] = []
half_done = False
"""A revision has changed a table, which no rollback undoes, and is not recorded yet. It may not run twice."""


def limit_waits(connection: Any, record: Any) -> None:
    connection.cursor().execute(f"SET lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}")


def patiently(cursor: Any, statement: str, execute: Callable[[], object]) -> bool:
    global half_done
    alters = bool(re.match(r"\s*(ALTER|CREATE|DROP|RENAME|TRUNCATE)\b", statement, re.IGNORECASE))
    while True:
        try:
            execute()
            half_done = half_done or alters
            if re.match(r"(INSERT INTO|UPDATE|DELETE FROM) alembic_version", statement):
                cursor.connection.commit()
                half_done = False
            return True
        except cursor.connection.OperationalError as error:
            if error.args[0] != LOCK_WAIT_TIMEOUT:
                raise
        waiting = f"another session holds a lock that this needs: {' '.join(statement.split())[:200]}"
        print(waiting, file=sys.stderr, flush=True)
        if time.time() > deadline:
            Path("/dev/termination-log").write_text(waiting)
            os._exit(GAVE_UP)
        if signals and not half_done:
            os._exit(128 + signal.SIGTERM)
        # Rows that were written hold locks too. So where it can, the transaction ends and the command starts again.
        restarts = not (alters or half_done)
        if restarts:
            cursor.connection.rollback()
        time.sleep(PAUSE_SECONDS)
        if restarts and not signals:
            os.execv(sys.executable, sys.orig_argv)
        if restarts:
            os._exit(128 + signal.SIGTERM)


def execute(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    return patiently(cursor, statement, lambda: cursor.execute(statement, parameters))


def execute_many(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    return patiently(cursor, statement, lambda: cursor.executemany(statement, parameters))


def execute_plain(cursor: Any, statement: str, context: Any) -> bool:
    return patiently(cursor, statement, lambda: cursor.execute(statement))


signal.signal(signal.SIGTERM, lambda number, frame: signals.append(number))
sqlalchemy.event.listen(sqlalchemy.pool.Pool, "connect", limit_waits)
sqlalchemy.event.listen(sqlalchemy.Engine, "do_execute", execute)
sqlalchemy.event.listen(sqlalchemy.Engine, "do_executemany", execute_many)
sqlalchemy.event.listen(sqlalchemy.Engine, "do_execute_no_params", execute_plain)
del sys.argv[0]
runpy.run_path(shutil.which(sys.argv[0]) or sys.argv[0], run_name="__main__")
