"""What a cluster's objects say stays text in a terminal and in Markdown."""

import logging

import pytest

from neutron_base.errors import UserError
from neutronctl import main
from neutronctl.preview import markdown
from neutronctl.status import steps
from reconcile_loop.runtime import logs
from tests.support import examples

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202e\rb"


def is_text(shown):
    return all(line.isprintable() for line in shown.split("\n")) and "title" in shown


def test_status_prints_no_control_character_forged_line_or_secret():
    entry = {"type": "SecretsReady", "status": "False", "reason": HOSTILE, "observedGeneration": 1}
    said = {"message": f"{HOSTILE}\nReady {{'hmac_keys': 'hunter2'}}"}
    status = {"conditions": [entry | said], "endpoint": HOSTILE, "installedRelease": HOSTILE}
    resource = examples.neutron(metadata={"generation": 1}, targetClusterRef={"name": HOSTILE}) | {"status": status}
    details = steps.details(resource).plain
    assert is_text(details) and is_text(steps.overview([resource]).plain)
    assert "hunter2" not in details and "\nReady" not in details


def test_a_pending_restart_is_printed_as_text():
    status = {"pendingRestarts": [{"kind": "Deployment", "name": "neutron", "changes": [HOSTILE]}]}
    assert is_text(steps.details(examples.neutron(metadata={"generation": 1}) | {"status": status}).plain)


def test_an_error_is_printed_as_text(monkeypatch, capsys):
    def refuse(**options):
        raise UserError(f"the server said:\n  {HOSTILE}")

    monkeypatch.setattr(main.cli, "main", refuse)
    with pytest.raises(SystemExit):
        main.main()
    assert is_text(capsys.readouterr().err)


def test_a_plain_log_line_stays_one_line_of_text():
    line = logs._Formatter(console=True).format(logging.makeLogRecord({"name": "kube", "msg": f"{HOSTILE}\nforged"}))
    assert is_text(line.replace("\t", " ")) and "\n" not in line


def test_a_markdown_preview_escapes_markup_mentions_and_links():
    shown = markdown.of_all([], [f"{HOSTILE}\n# <img src=x> [a](b) @team https://example.org $x$"])
    assert is_text(shown)
    assert r"\# \<img src=x\> \[a\](b) \@team https\://example.org \$x\$" in shown
