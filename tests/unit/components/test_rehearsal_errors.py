"""What a rehearsal's report keeps of an error. A program that prints a log and ends stands for an API that fails."""

import subprocess
import sys

import pytest

from components.neutron.pods import python_command

FRAMES = "Traceback (most recent call last):\n" + '  File "a.py",  line 1\n    call(a,  b)\n' * 40
LOGGED = "".join(f"2026-01-01 7 ERROR neutron.manager {line}\n" for line in FRAMES.splitlines())
NULL = "(pymysql.err.IntegrityError) (1048, \"Column 'name' cannot be null\")"


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (f"DBError('{NULL} [parameters: (\"row\")]')", ": SQL error 1048: Column 'name' cannot be null"),
        (
            "pymysql.err.IntegrityError: (1062, \"Duplicate entry 'row' for key 'row' for key 'PRIMARY'\")",
            ": SQL error 1062: Duplicate entry for key PRIMARY",
        ),
        ("pymysql.err.DataError: (1366, \"Incorrect string value: 'row' for column 'a'\")", ": SQL error 1366"),
        (f"{FRAMES}ValueError: a  row\nrow", ": ValueError"),
        (f"{LOGGED}2026-01-01 7 ERROR neutron.manager KeyError: 'row'", ": KeyError"),
        (f"{FRAMES}ModuleNotFoundError: No module named 'x'", ": ModuleNotFoundError: No module named 'x'"),
        (FRAMES, ""),
    ],
    ids=range(7),
)
def test_the_report_names_the_cause_and_quotes_no_row(tmp_path, log, cause):
    (tmp_path / "uwsgi").write_text('#!/bin/sh\nprintf "%s\\n" "$LOG"; exit 1\n')
    (tmp_path / "uwsgi").chmod(0o755)
    env = {"PATH": tmp_path, "WORK": tmp_path, "REPORT": tmp_path / "report", "LOG": log}
    env |= {"STEP": "Old API", "CONFIG": "", "WITHOUT_OVN": ""}

    done = subprocess.run([sys.executable, *python_command("rehearse")[1:]], env=env, capture_output=True, timeout=30)

    step, note, error = (tmp_path / "report").read_text().splitlines()
    assert (done.returncode, step, error) == (1, "step|Old API", f"error|the API does not start{cause}")
    assert "without the OVN driver" in note and log.encode() in done.stdout
