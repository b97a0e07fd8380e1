# Runs the command in its arguments, which is `neutron-db-manage`, so that it never waits long for a lock.
# While a migration waits for a table, every other use of that table waits behind it.
import os
import re
import runpy
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy

LOCK_SECONDS, PAUSE_SECONDS, PATIENCE_SECONDS = 2, 5, 3600
LOCK_WAIT_TIMEOUT, GAVE_UP = 1205, 14
deadline = float(os.environ.setdefault("LOCK_DEADLINE", str(time.time() + PATIENCE_SECONDS)))


def limit_waits(connection: Any, record: Any) -> None:
    connection.cursor().execute(f"SET lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}")


def patiently(cursor: Any, statement: str, execute: Callable[[], object]) -> bool:
    while True:
        try:
            execute()
            return True
        except cursor.connection.OperationalError as error:
            if error.args[0] != LOCK_WAIT_TIMEOUT:
                raise
        waiting = f"another session holds a lock that this needs: {' '.join(statement.split())[:200]}"
        print(waiting, file=sys.stderr, flush=True)
        if time.time() > deadline:
            Path("/dev/termination-log").write_text(waiting)
            os._exit(GAVE_UP)
        # A change of a table is tried again by itself, since a revision that is half done may not run twice.
        # Any other statement may hold locks of its own, so its transaction ends and the command starts again.
        alters = re.match(r"\s*(ALTER|CREATE|DROP|RENAME|TRUNCATE)\b", statement, re.IGNORECASE)
        if not alters:
            cursor.connection.rollback()
        time.sleep(PAUSE_SECONDS)
        if not alters:
            os.execv(sys.executable, sys.orig_argv)


def execute(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    return patiently(cursor, statement, lambda: cursor.execute(statement, parameters))


def execute_many(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    return patiently(cursor, statement, lambda: cursor.executemany(statement, parameters))


def execute_plain(cursor: Any, statement: str, context: Any) -> bool:
    return patiently(cursor, statement, lambda: cursor.execute(statement))


sqlalchemy.event.listen(sqlalchemy.pool.Pool, "connect", limit_waits)
sqlalchemy.event.listen(sqlalchemy.Engine, "do_execute", execute)
sqlalchemy.event.listen(sqlalchemy.Engine, "do_executemany", execute_many)
sqlalchemy.event.listen(sqlalchemy.Engine, "do_execute_no_params", execute_plain)
del sys.argv[0]
runpy.run_path(shutil.which(sys.argv[0]) or sys.argv[0], run_name="__main__")
