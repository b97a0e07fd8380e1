"""The script around `neutron-db-manage`, when its pod is deleted while a statement waits for a lock."""

import itertools
import subprocess

import pytest

from components.neutron.pods import python_command
from sandbox.real.network import ENVIRONMENT
from sandbox.real.virtualenvs import virtualenv
from tests.real.test_backup_scripts import server

__all__ = ["server"]
pytestmark = pytest.mark.real

MANAGE = """
import sqlalchemy, sys
with sqlalchemy.create_engine(sys.argv[1]).begin() as connection:
    for statement in sys.argv[2:]:
        connection.exec_driver_sql(statement)
"""
FREE, RECORD = "ALTER TABLE networks ADD added INT", "UPDATE alembic_version SET version_num = version_num + 1"
_numbers = itertools.count()


@pytest.mark.parametrize("locked", ["ALTER TABLE ports ADD added INT", "UPDATE ports SET id = 2"])
@pytest.mark.parametrize("half_done", [True, False], ids=["within a revision", "between two"])
def test_it_leaves_no_revision_half_done(server, tmp_path, locked, half_done):
    (network, database), schema = server, f"stopped{next(_numbers)}"
    database.create_database(schema, schema, "plain")
    tables = {"networks": "id", "ports": "id", "alembic_version": "version_num"}
    database.sql(*(f"CREATE TABLE {schema}.{table} SELECT 0 AS {column}" for table, column in tables.items()))
    (tmp_path / "manage").write_text(MANAGE)
    statements = [FREE, locked, RECORD] if half_done else [FREE, RECORD, locked, RECORD]
    url = f"mysql+pymysql://{schema}:plain@{database.address}/{schema}"
    python = virtualenv("neutron-2026.1") / "bin/python"
    command = network.hub.enter([python, *python_command("migrate")[1:], tmp_path / "manage", url, *statements])

    with database.locking(f"SELECT 'row' FROM {schema}.ports"):
        migration = subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True)
        assert "holds a lock" in migration.stderr.readline()
        migration.terminate()
        if half_done:
            assert "holds a lock" in migration.stderr.readline()
        else:
            migration.wait(60)
    migration.communicate(timeout=60)
    assert migration.returncode == (0 if half_done else 143)
    assert database.sql(f"SELECT * FROM {schema}.alembic_version") == [["1"]]
