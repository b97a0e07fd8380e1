"""Rehearsals on the planner. `tests/long/test_rehearsal.py` runs their Job."""

import json

import pytest

from components.forecast import forecast
from components.neutron.database.backup.state import unfinished_request
from components.neutron.database.rehearsal import reports
from components.rollouts import health
from components.workloads.pod_states import JOB_NAME
from crds import admission
from crds.annotations import BACK_UP, INSPECT_BACKUPS, REHEARSE, approval_annotation
from crds.blocks.backup import BackupStatus
from crds.values import rehearsal_request
from kube.kinds import JOB, NETWORK_POLICY, POD, SECRET
from kube.objects import condition
from stacks.preview.risks import job_runs
from tests.planner.bench import ended
from tests.planner.dumps import backed_up
from tests.planner.test_refused_pods import QUOTA, refuse, without_pods
from tests.support import examples
from tests.support.examples import RELEASE_1, RELEASE_2, REPOSITORY

GATE, TRIAL = "neutron-db-rehearsal", "neutron-db-trial"
REQUIRED = {"backup": {"rehearseUpgrades": True}}
NEXT = {"openStackRelease": "2026.2", "image": {"repository": REPOSITORY, "tag": "2026.2"}}
PLUGINS = {"DEFAULT": {"service_plugins": "ovn-router,network_segment_range"}}


def ask(bench, given=None, mark="1"):
    return bench.annotate({REHEARSE: rehearsal_request.value(given or {}, mark)})


def containers(bench, job):
    pod = bench.pod(job, JOB)
    return [*pod["initContainers"], *pod["containers"]]


def steps(bench, job):
    return [(each["name"], each["image"].rpartition(":")[2]) for each in containers(bench, job)]


def end(bench, job, result, messages, **status):
    """Ends a Job that hangs. The last container that has a message fails with it, unless the Job is complete."""
    codes = {name: int(result == "Failed" and name == [*messages][-1]) for name in messages}
    states = [{"name": n, "state": {"terminated": {"exitCode": codes[n], "message": m}}} for n, m in messages.items()]
    bench.add_pod(job, {JOB_NAME: job}, "Failed" if result == "Failed" else "Succeeded", init=states)
    return bench.change(POD, job, status=status).change(JOB, job, status=ended(result, bench.view.now)).run()


def test_an_upgrade_dumps_and_rehearses_ahead_of_its_approval_and_dumps_again():
    bench = backed_up(**REQUIRED, approvals=["Expand"]).edit(**RELEASE_2)
    stages = forecast(bench.resource, bench.view, bench.settings).stages
    assert [run.name for stage in stages for run in job_runs(stage.plan, [])] == ["neutron-db-backup", GATE]

    assert bench.run().started() == ["backup", "rehearsal"] and bench.reason("DatabaseReady") == "AwaitingApproval"
    assert bench.writes.index(f"declare NetworkPolicy {GATE}") < bench.writes.index(f"declare Job {GATE}")
    assert steps(bench, GATE) == [
        *[("mariadb", "11.8"), ("load", "11.8"), ("expand", "2026.2")],
        *[("new-api", "2026.2"), ("old-api", "2026.1"), ("db-rehearsal", "2026.2")],
    ]
    del bench.resource["status"]
    assert bench.remove(JOB, GATE).run().started() == []
    bench.annotate({approval_annotation("Expand"): f"{REPOSITORY}:2026.2"}).run()
    assert bench.started()[:2] == ["backup", "expand"] and bench.ready and bench.run().writes == []


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        ({"image": {"tag": "2026.2-p1"}}, True),
        ({"extraConfig": PLUGINS}, True),
        ({"extraConfig": {"ml2_type_vlan": {"network_vlan_ranges": "a:1:9"}}}, True),
        ({"logging": {"debug": True}, "deployment": {"replicas": 5}, "backup": {"scratchSize": "9Gi"}}, False),
    ],
)
def test_a_pass_counts_only_for_the_change_that_it_tried(edit, again):
    bench = backed_up(**REQUIRED, approvals=["Expand"], **RELEASE_2)
    assert ("rehearsal" in bench.edit(**edit).run().started()) == again


def test_another_image_in_mid_upgrade_is_rehearsed_before_a_pod_gets_it():
    bench = backed_up(**REQUIRED, approvals=["Contract"], **RELEASE_2)
    bench.hang(GATE).edit(image={"tag": "2026.2-p1"}).run()
    assert bench.reason("DatabaseReady") == "RehearsalInProgress" and set(bench.running()) == {"2026.2"}


def test_a_failure_fails_a_rollout_and_waits_without_a_write():
    bench = backed_up(**REQUIRED).fail(GATE).edit(**RELEASE_2).run()
    assert health.failure(bench.resource)[0] == "RehearsalFailed" and bench.get(JOB, "neutron-db-expand") is None
    del bench.resource["status"]
    assert bench.run().writes == [] and bench.reason("DatabaseReady") == "RehearsalFailed"
    uid = bench.get(JOB, GATE)["metadata"]["uid"]
    assert forecast(bench.resource, bench.view, bench.settings, rerun={uid}).stop is None


@pytest.mark.parametrize(
    ("retry", "started"),
    [
        (lambda bench: bench.remove(JOB, GATE), ["backup", "rehearsal"]),
        (lambda bench: bench.edit(backup={"scratchSize": "9Gi"}), ["backup", "rehearsal"]),
        (lambda bench: bench.edit(**RELEASE_1).run().edit(**RELEASE_2), ["backup", "rehearsal"]),
        (ask, ["trial", "backup"]),
        (lambda bench: bench.edit(backup={"rehearseUpgrades": False}), ["backup", "expand"]),
    ],
)
def test_a_failed_one_can_be_tried_again(retry, started):
    bench = backed_up(**REQUIRED).fail(GATE).edit(**RELEASE_2).run().fail()
    assert retry(bench).run().started()[:2] == started
    assert bench.ready and bench.status["installedRelease"] == "2026.2"


def test_a_failed_job_that_expires_takes_no_dump_after_dump():
    bench = backed_up(**REQUIRED).hang(GATE).edit(**RELEASE_2).run()
    going = {"deletionTimestamp": "2027-01-01T00:00:00Z"}
    end(bench.change(JOB, GATE, metadata=going, spec={"ttlSecondsAfterFinished": 0}), GATE, "Failed", {})
    assert bench.remove(JOB, GATE).run().writes == [] and "neutronctl rehearse" in bench.says("DatabaseReady")[2]


def test_an_abort_ends_the_job():
    bench = backed_up(**REQUIRED).hang(GATE).edit(**RELEASE_2).run()
    assert bench.edit(**RELEASE_1).run().ready and bench.get(JOB, GATE) is None


def test_a_given_change_writes_nothing_of_the_cloud_and_counts_for_the_upgrade():
    bench = backed_up(**REQUIRED)
    revisions = bench.status["revisions"]
    assert ask(bench, NEXT).run().writes == [f"declare NetworkPolicy {GATE}", f"declare Job {TRIAL}"]
    assert bench.ready and bench.status["revisions"] == revisions and bench.reason("Rehearsed") == "RehearsalPassed"
    assert ask(bench, mark="drill").run().started() == ["trial"]
    assert steps(bench, TRIAL) == [("mariadb", "11.8"), ("load", "11.8"), ("db-trial", "2026.1")]
    assert "rehearsal" not in bench.edit(**RELEASE_2).run().started() and bench.status["installedRelease"] == "2026.2"


def test_a_later_failure_takes_a_pass_back():
    bench = ask(backed_up(**REQUIRED), NEXT).run()
    ask(bench.fail(TRIAL), NEXT, "2").run()
    assert bench.ready and health.failure(bench.resource) == ("", "")
    assert unfinished_request(bench.status).kind == "failed"
    assert "rehearsal" in bench.edit(**RELEASE_2).run().started()


def test_a_restore_takes_every_pass_back():
    bench = ask(backed_up(**REQUIRED).annotate({BACK_UP: "1"}), NEXT).run()
    assert bench.started() == ["backup", "trial"]
    assert "rehearsal" in bench.ask_for_restore().run().edit(**RELEASE_2).run().started()


def test_it_takes_the_held_edit_with_the_old_api_on_the_old_config():
    bench = backed_up(changePolicy="Held").edit(**RELEASE_2, extraConfig=PLUGINS).run()
    assert ask(bench).run().started() == ["trial"] and set(bench.running()) == {"2026.1"}
    with_plugin = [each["name"] for each in containers(bench, TRIAL) if "network_segment_range" in str(each["env"])]
    assert with_plugin == ["expand", "new-api", "db-trial"]


def test_a_suspended_resource_starts_none():
    bench = ask(backed_up(suspend=True), NEXT)
    assert bench.run().writes == [] and bench.edit(suspend=None).run().started() == ["trial"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("monday", 'write "#"'),
        ('{"database": {}}#1', "JSON object with"),
        ('{"image": 5}#1', "the spec would be refused: spec.image"),
        ('{"openStackRelease": "2026.2"}#1', "change the two together"),
        (json.dumps(NEXT | {"extraConfig": {"ml2": {"type_drivers": "a\n[database]"}}}), "the spec would be refused"),
    ],
)
def test_a_bad_request_says_why_and_starts_nothing(value, cause):
    bench = backed_up().annotate({REHEARSE: value}).run()
    assert bench.writes == [] and bench.ready and cause in bench.says("Rehearsed")[2]
    assert condition(bench.annotate({REHEARSE: None}).run().resource, "Rehearsed") is None


def test_without_the_block_it_fails_and_its_children_go():
    bench = ask(backed_up(), NEXT).run().edit(backup=None).run()
    assert bench.get(JOB, TRIAL) is None and bench.get(NETWORK_POLICY, GATE) is None
    assert "spec.backup is not set" in ask(bench, NEXT, "2").run().says("Rehearsed")[2]


def test_the_pod_has_no_credential_no_address_and_no_way_out():
    options = {
        "DEFAULT": {"external_dns_driver": "designate", "dns_domain": "$(WORK).example."},
        "designate": {"url": "https://dns.hidden.example", "password": "hidden"},
        "database": {"slave_connection": "mysql+pymysql://a:hidden@db/neutron"},
        "ml2_vendor": {"switch": "hidden.example"},
    }
    bench = backed_up().put(
        {"apiVersion": "v1", "kind": SECRET.name, "metadata": {"name": "s"}, "stringData": {"k": "v"}}
    )
    bench.edit(
        extraConfig=options,
        extraConfigSections=["ml2_vendor"],
        extraConfigFrom=[{"section": "ironic", "option": "password", "secretKeyRef": {"name": "s", "key": "k"}}],
        extraMounts=[{"mountPath": "/etc/hidden", "secretRef": {"name": "s"}}],
        podAnnotations={"k8s.v1.cni.cncf.io/networks": "hidden"},
        networkPolicy={"ingress": [{"namespaceSelector": {}}], "additionalEgress": [{}]},
    )
    template = ask(bench.run(), NEXT).run().get(JOB, TRIAL)["spec"]["template"]
    pod, labels = template["spec"], template["metadata"]["labels"]
    text = json.dumps([template["metadata"], pod["volumes"], [each["env"] for each in containers(bench, TRIAL)]])
    for word in ("hidden", "designate", "ecret", "configMap", "valueFrom", "connection", "keystone", "ssl:"):
        assert word not in text
    assert "$$(WORK)" in text and pod["automountServiceAccountToken"] is False
    assert [volume.get("emptyDir") for volume in pod["volumes"]] == [{"sizeLimit": "4Gi"}, None]
    mounts = [(c["name"], m.get("readOnly")) for c in containers(bench, TRIAL) for m in c["volumeMounts"][1:]]
    assert mounts == [("load", True)]
    policies = [bench.get(NETWORK_POLICY, name)["spec"] for name in bench.children(NETWORK_POLICY)]
    (own,) = (each for each in policies if each["podSelector"]["matchLabels"].items() <= labels.items())
    assert len(policies) == 2 and own == {"podSelector": own["podSelector"], "policyTypes": ["Ingress", "Egress"]}


def test_no_job_starts_without_its_policy_and_the_cloud_stays_ready():
    bench = ask(backed_up().refuse(NETWORK_POLICY), NEXT).run()
    assert bench.get(JOB, TRIAL) is None and bench.ready and "write refused" in bench.says("Rehearsed")[2]


def test_a_refused_pod_is_named_also_for_a_look_at_the_claim():
    bench = ask(backed_up().hang(TRIAL, "neutron-db-dumps").annotate({INSPECT_BACKUPS: "#1"})).run()
    for job in (TRIAL, "neutron-db-dumps"):
        refuse(without_pods(bench, job), JOB, job).run()
    assert QUOTA in bench.says("Rehearsed")[2] and QUOTA in bench.status["backup"]["inspection"]["error"]


def test_the_report_has_each_step_and_names_the_one_that_failed():
    messages = {
        "load": "step|Load\ndump|a.sql.gz||2026.1||9|\npassed|30\n",
        "expand": "step|Expand\nmigration|abc|1.25\nlost|tags|2\nlost|ports|nan\npassed|5.50\n",
        "new-api": "step|New API\nerror|the API does not start: SQL error 1048\x1b\n",
    }
    bench = end(ask(backed_up().hang(TRIAL), NEXT).run(), TRIAL, "Failed", messages)
    assert list(reports.lines(BackupStatus.parse(bench.status["backup"]).rehearsal)) == [
        *("Load      passed in 30.00 s", "Expand    passed in 5.50 s", "  migration abc took 1.25 s"),
        *("  table tags lost 2 of its rows", "  table ports lost 0 of its rows", "New API   FAILED"),
    ]
    assert bench.says("Rehearsed")[2] == (
        f"The rehearsal of {REPOSITORY}:2026.2 on a.sql.gz failed: New API: the API does not start: SQL error 1048; "
        f"see `kubectl logs -n openstack job/{TRIAL} -c new-api`"
    )


@pytest.mark.parametrize(
    ("messages", "status"),
    [
        ({"load": "step|Load\nfull|\nerror|the load failed: ERROR 1114"}, {}),
        ({}, {"reason": "Evicted", "message": 'Usage of EmptyDir volume "scratch" exceeds the limit "4Gi". '}),
    ],
)
def test_too_little_scratch_space_names_the_field(messages, status):
    bench = end(ask(backed_up().hang(TRIAL)).run(), TRIAL, "Failed", messages, **status)
    assert "the scratch space of 4Gi is too small; raise spec.backup.scratchSize" in bench.says("Rehearsed")[2]


@pytest.mark.parametrize("size", ["1Mi", "-4Gi", "lots", 0, "1e99"])
def test_a_scratch_size_that_cannot_work_is_refused(size):
    block = {"claimName": "dumps", "image": {"repository": "mariadb", "tag": "11.8"}, "scratchSize": size}
    (fault,) = admission.review(examples.neutron("minimal", backup=block)).faults
    assert fault.path == "spec.backup.scratchSize"
