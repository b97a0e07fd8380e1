"""The check's Job, its schedule, and what its result does to the conditions."""

import pytest

from components.neutron.check import job as check
from components.plan.child import pod_spec, pod_template
from components.workloads.pod_states import JOB_NAME
from crds.annotations import CHECK_LABEL
from kube.kinds import CRON_JOB, DEPLOYMENT, JOB, NETWORK_POLICY, PDB, POD, SECRET, SERVICE
from kube.objects import condition, timestamp
from tests.planner.bench import ended, neutron
from tests.planner.dumps import backed_up
from tests.planner.released import released
from tests.support.examples import RELEASE_2, patched
from tests.support.kstatus import verdict

SCHEDULE = {"checkSchedule": "*/5 * * * *"}
POLICY = {"networkPolicy": {"ingress": [{"namespaceSelector": {"matchLabels": {"team": "other"}}}]}}


def scheduled(**spec):
    return neutron(**SCHEDULE, **spec).run()


def end_a_run(bench, name, part=None, labels=None):
    """It passes, or fails at that part."""
    bench.view.now += 300
    status = ended("Failed" if part else "Complete", bench.view.now)
    if part in check.PARTS:
        status["conditions"][0]["message"] = f"Container check failed with exit code {10 + check.PARTS.index(part)} of"
        state = {"terminated": {"message": f"keystone    ok     Fine\n{part}  failed  It is stuck\nFix {part}: Do so."}}
        bench.add_pod(name, {JOB_NAME: name}, "Failed", [{"name": "check", "state": state}])
    metadata = {"name": name, "uid": name, "labels": labels or {}, "creationTimestamp": timestamp(bench.view.now)}
    run = check.single_run(bench.get(CRON_JOB, "neutron-check")["spec"]["jobTemplate"], metadata, 60)
    return bench.put(run | {"status": status}).run()


def test_a_schedule_restarts_nothing_and_takes_all_along_when_it_goes():
    bench = neutron().run().edit(**SCHEDULE).run()
    assert bench.writes == ["declare CronJob neutron-check"] and bench.says("CheckPassed")[0] == "Unknown"
    assert end_a_run(bench, "one", "port").edit(checkSchedule=None).run().writes == ["drop CronJob neutron-check"]
    assert not condition(bench.resource, "CheckPassed") and "lastCheck" not in bench.status
    assert bench.reason("Serving") == "Serving"


@pytest.mark.parametrize("part", [*check.PARTS, "a deadline"])
def test_a_failure_is_an_outage_only_if_no_port_reaches_ovn_and_never_holds_an_edit_up(part):
    bench = end_a_run(scheduled(), "one", part)
    assert bench.says("CheckPassed")[:2] == ("False", "CheckFailed") and verdict(bench.resource) == "Current"
    assert (f"{part}: It is stuck" if part in check.PARTS else "no result") in bench.says("CheckPassed")[2]
    assert bench.reason("Serving") == ("CheckFailed" if part in check.PORT_PARTS else "Serving")
    assert "declare Deployment neutron" in bench.edit(logging={"debug": True}).run().writes and bench.ready
    assert end_a_run(bench, "two").reason("CheckPassed") == "CheckPassed" and bench.reason("Serving") == "Serving"


def test_the_newest_whole_check_counts_also_while_suspended_and_after_its_job_has_gone():
    bench = end_a_run(scheduled().edit(suspend=True), "one", "northd")
    assert end_a_run(bench, "of-a-wave", labels={CHECK_LABEL: "built-in"}).reason("Serving") == "CheckFailed"
    before = bench.status
    assert bench.remove(POD, "one").run().status == before
    assert end_a_run(bench, "by-hand").remove(JOB, "by-hand").run().reason("Serving") == "Serving"


def image_of_the_check(bench):
    return pod_spec(bench.get(CRON_JOB, "neutron-check"))["containers"][0]["image"].rpartition(":")[2]


def test_it_runs_the_image_in_force():
    bench = scheduled(approvals=["Expand"]).edit(**RELEASE_2).run()
    assert bench.reason("DatabaseReady") == "AwaitingApproval" and image_of_the_check(bench) == "2026.1"
    assert bench.remove(CRON_JOB, "neutron-check").run().writes == ["declare CronJob neutron-check"]
    assert image_of_the_check(bench) == "2026.1"
    assert image_of_the_check(bench.edit(approvals=None).run()) == "2026.2"
    assert bench.remove(SECRET, "neutron-keystone").run().writes == []


def test_a_restore_pauses_it():
    bench = backed_up(**SCHEDULE).edit(**RELEASE_2).run().edit(openStackRelease="2026.1", image={"tag": "2026.1"})
    assert bench.hang("neutron-db-restore").ask_for_restore().run().get(CRON_JOB, "neutron-check")["spec"]["suspend"]
    assert bench.hang().run().ready and not bench.get(CRON_JOB, "neutron-check")["spec"]["suspend"]


def test_its_pod_passes_the_policy_and_is_neither_served_nor_budgeted():
    bench = neutron(**POLICY).run()
    job = check.job_template(bench.get(DEPLOYMENT))
    labels, policy = pod_template(job)["metadata"]["labels"].items(), bench.get(NETWORK_POLICY)["spec"]
    assert policy["podSelector"]["matchLabels"].items() <= labels
    assert policy["ingress"][-1]["from"][0]["podSelector"]["matchLabels"].items() <= labels
    assert policy["egress"][-1]["to"][0]["podSelector"]["matchLabels"] == bench.get(SERVICE)["spec"]["selector"]
    assert not bench.get(SERVICE)["spec"]["selector"].items() <= labels
    assert not bench.get(PDB)["spec"]["selector"]["matchLabels"].items() <= labels


def test_an_earlier_policy_stays_until_a_schedule_needs_more():
    bench = released(neutron(**POLICY), 2).run()
    assert not check.admits_checks(bench.get(NETWORK_POLICY)) and check.admits_checks(None)
    assert check.admits_checks(bench.edit(**SCHEDULE).run().get(NETWORK_POLICY))
    assert not any("Deployment" in write for write in bench.writes)


def test_the_job_takes_no_sidecar_along_and_can_write_to_tmp():
    api = released(neutron()).get(DEPLOYMENT)
    pod = pod_spec(api)
    injected = {"containers": [{"name": "mesh"}, *pod["containers"]], "volumes": [{"name": "mesh"}, *pod["volumes"]]}
    made = pod_spec(check.job_template(patched(api, {"spec": {"template": {"spec": injected}}})))
    (main,) = made["containers"]
    assert main["image"] == pod["containers"][0]["image"] and "$" not in main["command"][2]
    assert [mount["name"] for mount in main["volumeMounts"]] == [volume["name"] for volume in made["volumes"]]
    assert main["volumeMounts"][-1]["mountPath"] == "/tmp"
