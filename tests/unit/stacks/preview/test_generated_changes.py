"""Previews come true under the planner, over seeded chains of changes, and each has the risk of what then happens."""

from random import Random

import pytest

from components.plan.view import MANAGEMENT
from crds import admission
from crds.annotations import ACCEPT, BACK_UP, OPERATOR_SETTINGS, ORPHAN, RESTORE
from kube.kinds import DAEMON_SET, DEPLOYMENT
from neutronctl.preview import markdown, text
from stacks.preview import report
from stacks.preview.deletion import preview_deletion
from stacks.preview.previewer import preview
from tests.planner.bench import agent, neutron
from tests.planner.dumps import BACKUP, backed_up, claim
from tests.support.examples import RELEASE_2, patched, secret

OPTION = {"section": "DEFAULT", "option": "host", "secretKeyRef": {"name": "option", "key": "value"}}
# Each makes a patch of the spec from a number. Zero takes an optional block away.
OF_BOTH = [
    lambda n: {"logging": {"debug": bool(n % 2)}},
    lambda n: {"podLabels": {"team": f"t{n}"} if n else None},
    lambda n: {"podAnnotations": {"note": f"n{n}"} if n else None},
    lambda n: {"extraConfigFrom": [OPTION] if n else None},
    lambda n: {"imagePullSecrets": [{"name": f"registry-{n}"}] if n else None},
    lambda n: {"image": {"tag": f"2026.1-p{n}"}},
    lambda n: {"changePolicy": "Held" if n % 2 else "Immediate"},
]
CHANGES = {
    neutron: [
        *OF_BOTH,
        lambda n: {"deployment": {"replicas": n + 1}},
        lambda n: {"extraConfig": {"quotas": {"quota_port": n}}},
        lambda n: {"rpc": {"deployment": {"replicas": n}} if n else None},
        lambda n: {"backup": BACKUP | {"keep": n, "schedule": "0 2 * * *" if n > 1 else None} if n else None},
        lambda n: {"ovnDBSync": {"schedule": f"{n} 3 * * *"} if n else None},
    ],
    agent: [
        *OF_BOTH,
        lambda n: {"metadataWorkers": n},
        lambda n: {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": n}} if n else None},
    ],
}


def installed(make, example="minimal", **spec):
    return (
        make(example, **spec).put(secret("option", value="private"), claim()).annotate({OPERATOR_SETTINGS: "{}"}).run()
    )


def previewed(bench, spec, annotations=None, **options):
    bench.view.add([bench.resource], MANAGEMENT)
    wanted = patched(bench.resource, {"spec": spec, "metadata": {"annotations": annotations or {}}})
    (result,) = preview([wanted], bench.view, dry_run=False, **options)
    return result


def templates(bench):
    found = (obj for key, obj in bench.view.objects.items() if key[1] in (DEPLOYMENT, DAEMON_SET))
    return {obj["metadata"]["name"]: obj["spec"]["template"] for obj in found}


def comes_true(bench, spec, *, accepted):
    """Whether the edit was held. One that is not accepted stays so, and is part of the next preview."""
    if daemons := bench.get(DAEMON_SET, "agent-metadata-agent"):
        counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
        daemons["status"] |= dict.fromkeys(counts, 2)
    result, before, image = previewed(bench, spec), templates(bench), bench.status["installedImage"]
    assert not result.stop, (spec, result.stop)
    writes = bench.edit(**spec).run().writes
    assert result.held == (bench.reason("RolledOut") == "ChangeHeld"), spec
    if result.held:
        assert bool(writes) == any("never held" in each for each in result.warnings), spec
        assert templates(bench) == before and result.edits
        result = previewed(bench, {}) if writes else result
        if not accepted:
            return True
        writes = bench.annotate({ACCEPT: f"{bench.status['revisions']['requested']}#{len(bench.plans)}"}).run().writes
    assert bench.ready

    named = [(change.action, f"{change.kind} {change.name}") for stage in result.stages for change in stage.objects]
    assert [(action == "delete", name) for action, name in named] == [
        (write.startswith("drop"), write.partition(" ")[2]) for write in writes
    ], spec
    restarted = {name for name, template in templates(bench).items() if before.get(name, template) != template}
    assert {pods.name for stage in result.stages for pods in stage.pods if pods.action == "restart"} == restarted, spec
    migrated = bench.resource["kind"] == "Neutron" and bench.status["installedImage"] != image
    assert (result.risk == "schema") == migrated, spec
    assert result.risk != "none" or not (restarted or before.keys() - templates(bench).keys()), spec
    return result.held


@pytest.mark.parametrize(("make", "seed"), [*((neutron, seed) for seed in range(6)), (agent, 0), (agent, 1)])
def test_26_changes_in_a_row_and_then_an_upgrade(make, seed):
    random, bench = Random(seed), installed(make, changePolicy="Held")
    held = 0
    for _ in range(26):
        spec = {}
        for change in random.sample(CHANGES[make], random.choice([1, 1, 2])):
            spec |= change(random.randrange(4))
        assert not admission.review(patched(bench.resource, {"spec": spec})).faults
        held += comes_true(bench, spec, accepted=random.random() < 0.7)
    comes_true(bench, RELEASE_2 | ({"backup": BACKUP} if make is neutron else {}), accepted=True)
    assert held


@pytest.mark.parametrize(
    ("spec", "risk"),
    [
        ({}, "none"),
        ({"deployment": {"replicas": 5}}, "none"),
        ({"deployment": {"replicas": 1}}, "restart"),
        ({"logging": {"debug": True}}, "restart"),
        (RELEASE_2, "schema"),
        (RELEASE_2 | {"approvals": ["Expand"]}, "schema"),
        ({"ovnDBSync": {"syncMode": "repair"}}, "data-loss"),
        ({"database": {"port": 3307}}, "data-loss"),
        ({"database": {"port": 3307}, "approvals": ["DBSync"]}, "data-loss"),
        ({"ovn": {"external": {"northbound": "tcp:192.0.2.99:6641"}}}, "data-loss"),
        ({"extraConfig": {"DEFAULT": {"service_plugins": "qos"}}}, "data-loss"),
    ],
)
@pytest.mark.parametrize("policy", ["Immediate", "Held"])
def test_each_edit_has_its_risk_and_exit_status(spec, risk, policy):
    results = [previewed(installed(neutron, changePolicy=policy), spec)]
    assert report.as_json(results, [])["risk"] == risk
    assert all(f"Risk: {risk}" in form.of_all(results, []) for form in (text, markdown))
    assert risk != "data-loss" or "undoes it" not in text.of_all(results, [])
    failing = report.RISKS[: report.RISKS.index(risk) + 1]
    assert [report.exit_status(results, level) for level in report.RISKS] == [3 * (r in failing) for r in report.RISKS]
    assert report.exit_status(results) == (2 if spec else 0)


def test_a_restore_risks_data_and_a_backup_does_not():
    bench = backed_up().annotate({OPERATOR_SETTINGS: "{}"})
    assert previewed(bench, {}, {BACK_UP: "1"}).risk == "none"
    bench.annotate({BACK_UP: "1"}).run()
    assert previewed(bench, {}, {RESTORE: "dump-1#1"}).risk == "data-loss"


def test_a_refused_edit_exits_with_1_at_any_risk_level():
    assert report.exit_status([previewed(installed(neutron), {"openStackRelease": "2027.1"})], "data-loss") == 1


@pytest.mark.parametrize("approved", [False, True])
def test_an_undo_stands_in_a_preview_until_the_spec_is_edited(approved):
    bench = installed(neutron, approvals=["Contract"])
    first = bench.status["revisions"]["accepted"]
    bench.edit(logging={"debug": True}).run().annotate({ACCEPT: f"{first}#1"}).run()
    assert previewed(bench, {}, approved=approved).outcome == "unchanged"
    assert "spec.logging.debug" in previewed(bench, {"region": "other"}, approved=approved).edits


@pytest.mark.parametrize("policy", ["Immediate", "Held"])
def test_an_accept_annotation_is_previewed_as_the_way_to_its_revision(policy):
    bench = installed(neutron, changePolicy=policy)
    back = {ACCEPT: f"{bench.status['revisions']['accepted']}#back"}
    comes_true(bench, {"logging": {"debug": True}}, accepted=True)
    result = previewed(bench, {}, back)
    assert (result.risk, result.held) == ("restart", False) and "spec.logging.debug" in result.edits
    assert previewed(bench, {"database": {"host": "new"}}, back).risk == "data-loss"
    named = [f"{change.kind} {change.name}" for stage in result.stages for change in stage.objects]
    assert named == [write.partition(" ")[2] for write in bench.annotate(back).run().writes]


def test_a_move_counts_from_the_revision_in_force():
    bench = installed(neutron)
    first = bench.status["revisions"]["accepted"]
    bench.edit(database={"host": "new"}).run()
    unasked, asked = (previewed(bench, {}, {ACCEPT: f"{first}#{mark}"}) for mark in ("1", "yes"))
    assert (unasked.risk, unasked.outcome, unasked.stages) == ("data-loss", "refused", [])
    assert (asked.risk, asked.outcome) == ("data-loss", "changes") and "first reads it" in text.of_one(asked)
    bench.annotate({ACCEPT: f"{first}#yes"}).run()
    assert previewed(bench, {}).risk == "none"
    again = previewed(bench, {"logging": {"debug": True}})
    assert again.held and "to new:3306" in again.data_risks[0]


def test_what_follows_an_approval_is_shown():
    bench, spec = installed(neutron), RELEASE_2 | {"approvals": ["Expand", "Contract"]}
    result, whole = previewed(bench, spec), previewed(bench, spec, approved=True)
    assert result.stop.type == "approval" and not whole.stop and not any(stage.jobs for stage in result.stages)
    assert [job for stage in result.once_approved for job in stage.jobs] == [j for s in whole.stages for j in s.jobs]
    for form in (text, markdown):
        said = form.of_all([result], [])
        assert all(words in said for words in ("4 pod restarts", "(Contracting), once approved", "cannot be undone"))
        assert "no child changes" not in said


@pytest.mark.parametrize(
    ("example", "annotations", "risk"),
    [
        ("cobaltcore", {}, "irreversible"),
        ("minimal", {}, "irreversible"),
        ("cobaltcore", {ORPHAN: "true"}, "none"),
    ],
)
def test_the_preview_of_a_deletion_names_its_risk_and_what_is_deleted(example, annotations, risk):
    bench = installed(neutron, example).annotate(annotations).run()
    result = preview_deletion(bench.resource, bench.view)
    assert (result.risk, result.outcome) == (risk, "changes") and "deleted, " in text.of_one(result)
    assert ("the schema neutron stays" in text.of_one(result)) == ((example, risk) == ("cobaltcore", "irreversible"))
    deleted = sorted(change.name for stage in result.stages for change in stage.objects)
    assert deleted == ([] if risk == "none" else bench.children())
