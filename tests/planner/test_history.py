"""The history is a timeline that only grows, up to its limits."""

import base64
import json
from random import Random

import pytest

from components.revisions import timeline
from kube.kinds import CONFIG_MAP
from neutron_base.errors import UserError
from neutronctl.revisions import history, undo
from tests.planner.bench import neutron
from tests.planner.test_held_changes import DEBUG, accept, held, pointer, quota, records
from tests.support.examples import RELEASE_2


def described(bench):
    return list(history.described(bench.resource, records(bench)))


def test_an_upgrade_that_fails_once_an_edit_and_an_undo_leave_the_past_as_it_was():
    bench, seen = held(), []
    for happen in (
        lambda: bench.fail("neutron-db-expand").edit(**RELEASE_2).run(),
        lambda: accept(bench),
        lambda: bench.fail().remove(*next(c for c in bench.plan().children if c.name == "neutron-db-expand")).run(),
        lambda: bench.edit(**DEBUG).run(),
        lambda: accept(bench),
        lambda: accept(bench, undo.chosen(bench.resource, records(bench), None), "#undo"),
    ):
        bench.view.now += 60
        happen()
        now = [entry | {"roles": None} for entry in described(bench.run())]
        assert now[:-1] == seen or not seen
        seen = now
    upgrade, debug = ["spec.image.tag", "spec.openStackRelease"], ["spec.logging.debug"]
    assert [(entry["result"], [change["path"] for change in entry["changes"] or ()]) for entry in seen] == [
        ("RolledOut", []),
        ("Held", upgrade),
        ("ExpandFailed", upgrade),
        ("RolledOut", []),
        ("Held", debug),
        ("RolledOut", debug),
        ("RolledOut", debug),
    ]
    assert [entry["time"] for entry in seen] == sorted({entry["time"] for entry in seen})
    assert [entry["roles"] for entry in described(bench)] == [*[[]] * 5, ["requested"], ["inForce", "accepted"]]


def test_a_record_of_an_earlier_operator_is_read_and_goes_on():
    bench = neutron("minimal", **quota(0)).run().edit(**quota(1)).run()
    content = json.loads(bench.get(CONFIG_MAP, "record.neutron.neutron")["data"]["record"])
    content["history"] = [{key: entry[key] for key in ("revision", "time", "result")} for entry in content["history"]]
    bench.change(CONFIG_MAP, "record.neutron.neutron", data={"record": json.dumps(content)})
    assert records(bench.run().edit(**quota(2)).run()).history[:2] == content["history"]
    assert [entry["changes"][0]["after"] for entry in described(bench)[1:]] == ["1", "2"]


def test_going_back_and_forth_stays_within_the_limit_and_forgets_no_way_back():
    bench = neutron("minimal").run()
    first = pointer(bench, "accepted")
    for number in range(timeline.KEPT_ENTRIES + 2):
        bench.edit(podDisruptionBudget={"maxUnavailable": 1 + number % 2}).run()
    assert len(described(bench)) == timeline.KEPT_ENTRIES
    assert undo.chosen(bench.resource, records(bench), first) == first


@pytest.mark.parametrize(
    "private",
    [
        {"designate": {"password": "hunter2", "url": "https://me:hunter2@dns"}},
        {"cache": {"backend_argument": ["auth:hunter2"]}, "nova": {"passcode": "hunter2"}},
        {"placement": {"code": "hunter2"}, "ironic": {"passcode": "hunter2"}},
    ],
)
def test_credentials_are_masked(private):
    bench = held().edit(extraConfig=private).run()
    assert len(described(bench)[-1]["changes"]) == 2
    accept(bench).edit(extraConfig=dict.fromkeys(private)).run()
    assert len(described(bench)[-1]["changes"]) == 2 and "hunter2" not in json.dumps(described(bench))


def test_a_large_spec_keeps_what_fits_and_says_what_does_not():
    bundle = base64.b64encode(Random(0).randbytes(360_000)).decode()
    bench = neutron("minimal", extraConfig={"plugin": {"bundle": bundle}}, extraConfigSections=["plugin"]).run()
    first = pointer(bench, "accepted")
    assert undo.chosen(bench.edit(**quota(1)).run().resource, records(bench), None) == first
    bench.edit(**quota(2)).run()
    (warning,) = (event.message for event in bench.events if event.reason == "RevisionNotKept")
    assert first in warning and "1000 KiB" in warning
    with pytest.raises(UserError, match="1000 KiB"):
        undo.chosen(bench.resource, records(bench), first)
