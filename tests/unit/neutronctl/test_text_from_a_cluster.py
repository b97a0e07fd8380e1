"""What a cluster's objects say stays text in a terminal and in Markdown."""

import logging

import pytest

from crds.annotations import COMMIT
from neutron_base.errors import UserError
from neutronctl import main
from neutronctl.preview import markdown
from neutronctl.rollout.progress import listing
from neutronctl.status import details, overview
from neutronctl.status.reading import Reading, Region
from reconcile_loop.runtime import logs
from tests.support import examples

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202e\rb"


def is_text(shown):
    return all(line.isprintable() for line in shown.split("\n")) and "title" in shown


def test_status_prints_no_control_character_forged_line_or_secret():
    entry = {"status": "False", "reason": HOSTILE, "observedGeneration": 1}
    said = {"message": f"{HOSTILE}\nReady {{'hmac_keys': 'hunter2'}}"}
    conditions = [entry | said | {"type": type_} for type_ in ("SecretsReady", "Serving", HOSTILE)]
    status = {"conditions": conditions, "endpoint": HOSTILE, "installedRelease": HOSTILE}
    metadata = {"generation": 1, "annotations": {COMMIT: HOSTILE}}
    resource = examples.neutron(metadata=metadata, targetClusterRef={"name": HOSTILE}) | {"status": status}
    reading = Reading(resource, HOSTILE, unread=HOSTILE, children=[[HOSTILE]])
    regions = [Region(HOSTILE, readings=[reading]), Region(HOSTILE, error=HOSTILE)]
    for shown in (details.draw(reading, 0).plain, overview.draw(regions, 0).plain):
        assert is_text(shown) and "hunter2" not in shown and "\nReady" not in shown


def test_a_rollouts_row_is_text():
    metadata = {"name": "a", "creationTimestamp": "2027-01-15T08:00:00Z"}
    status = dict.fromkeys(("phase", "message", "currentWave"), HOSTILE)
    assert is_text(listing([{"kind": "ClusterNeutronRollout", "metadata": metadata, "status": status}], 0).plain)


def test_a_pending_restart_is_printed_as_text():
    status = {"pendingRestarts": [{"kind": "Deployment", "name": "neutron", "changes": [HOSTILE]}]}
    assert is_text(details.draw(Reading(examples.neutron(metadata={"generation": 1}) | {"status": status}), 0).plain)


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
