# Reads the schema ahead of a migration, whose command follows as the arguments. It writes nothing.
# It passes at the image's heads, and on the findings in ACCEPTS. Any other finding has an exit code of its own.
import os
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

import sqlalchemy
from alembic.runtime.environment import EnvironmentContext
from alembic.script import ScriptDirectory
from neutron.common import config as common_config
from neutron.db.migration import cli

CODES = {"Empty": 10, "Older": 11, "Newer": 12, "NoTLS": 13}
SSL_CONNECTION_ERROR = 2026
signal.signal(signal.SIGTERM, lambda number, frame: os._exit(128 + number))


def end(finding: str, detail: str) -> NoReturn:
    print(detail)
    if finding in os.environ["ACCEPTS"].split(","):
        sys.exit(0)
    Path("/dev/termination-log").write_text(detail)
    sys.exit(CODES[finding])


def connect() -> Any:
    wants_tls = os.environ["TLS"] == "true"
    try:
        connection = sqlalchemy.create_engine(cli.CONF.database.connection).connect()
    except sqlalchemy.exc.OperationalError as error:
        if wants_tls and error.orig.args[0] == SSL_CONNECTION_ERROR:
            end("NoTLS", str(error.orig.args[-1]))
        raise
    if wants_tls and not connection.exec_driver_sql("SHOW SESSION STATUS LIKE 'Ssl_cipher'").one()[1]:
        end("NoTLS", "the connection is in plain text")
    return connection


def revisions(config: Any, scripts: Any) -> set[str]:
    # Each project's own environment knows its version table.
    found: set[str] = set()

    def note(current: tuple[str, ...], context: Any) -> list[Any]:
        found.update(current)
        return []

    with EnvironmentContext(config, scripts, fn=note, dont_mutate=True):
        scripts.run_env()
    return found


del sys.argv[0]
common_config.register_common_config_options()
cli.CONF(project="neutron")
with connect() as database:
    has_tables = sqlalchemy.inspect(database).has_table("networks")
behind = []
for project in cli.get_alembic_configs():
    name, directory = project.get_main_option("neutron_project"), ScriptDirectory.from_config(project)
    current, heads = revisions(project, directory), set(directory.get_heads())
    if unknown := current - {script.revision for script in directory.walk_revisions()}:
        end("Newer", f"{name} is at revision {', '.join(sorted(unknown))}")
    if current != heads:
        at = f"is at revision {', '.join(sorted(current))}" if current else "has no revision"
        behind.append(f"{name} {at}, and the image has {', '.join(sorted(heads))}")
if not has_tables:
    end("Empty", "it has no table of networks")
if behind:
    end("Older", "; ".join(behind))
print("The schema is at the image's revision.")
