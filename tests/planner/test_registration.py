"""When the Jobs of `keystoneRegistration` run, and what waits for them. tests/long has what they do in Keystone."""

import json

import pytest

from components.forecast import forecast
from components.plan.child import mounted
from components.plan.view import Probe
from crds import admission
from kube.kinds import DEPLOYMENT, JOB, SECRET
from tests.planner.accidents import lose_status
from tests.planner.bench import ended, neutron
from tests.planner.scenarios import ADMIN, API, REGISTRATION, registering
from tests.planner.test_spec_in_force import STOPS, digests, rotate
from tests.support.examples import RELEASE_2, patched, secret

USERS, ENDPOINTS = "neutron-keystone-users", "neutron-keystone-endpoints"
PASSWORD = "neutron.c5c3.io/authtoken-hash"


def runs(bench):
    return [write.split()[2] for write in bench.writes if "keystone-" in write and not write.startswith("drop")]


def asked(bench, job):
    return json.loads(bench.pod(job, JOB)["containers"][0]["env"][0]["value"])


def new_password(bench):
    return bench.put(secret("neutron-keystone", password="the next")).run()


def test_the_users_come_before_the_api_and_the_endpoints_once_it_answers():
    bench = registering(nova={"serviceUser": {"secretRef": {"name": "neutron-keystone"}}}).hang(USERS).run()
    assert not bench.get(*API) and [user["username"] for user in asked(bench, USERS)["users"]] == [
        "neutron",
        "neutron-nova",
    ]
    bench.view.api_root = Probe(503)
    assert bench.hang().run().get(*API) and not bench.get(JOB, ENDPOINTS)
    bench.view.api_root = Probe(200)
    assert bench.run().ready and bench.run().writes == []
    assert asked(bench, ENDPOINTS)["endpoints"] == {"public": "https://a.example", "internal": bench.status["endpoint"]}


def test_only_these_jobs_get_the_administrators_secret():
    bench = registering(ovnDBSync={}, rpc={}).run()
    readers = [key[3] for key, obj in bench.view.objects.items() if (SECRET, "admin") in mounted(obj)]
    assert sorted(readers) == [ENDPOINTS, USERS]
    assert [key[3] for key, obj in bench.view.objects.items() if "YWRtaW4tcGFzc3dvcmQ" in str(obj)] == ["admin"]


def test_a_job_runs_again_only_for_what_it_registers():
    bench = registering().run()
    assert runs(bench.edit(**RELEASE_2, logging={"debug": True}).run()) == []
    assert runs(lose_status(bench).remove(SECRET, "admin").run()) == [] and bench.ready
    assert runs(bench.put(ADMIN).edit(keystoneRegistration={"publicEndpoint": "https://b.example"}).run()) == [
        ENDPOINTS
    ]
    assert runs(bench.remove(JOB, USERS).run()) == [USERS]
    assert runs(bench.change(JOB, USERS, spec={"ttlSecondsAfterFinished": 0}).run().remove(JOB, USERS).run()) == []
    assert bench.edit(keystoneRegistration=None).run().writes == [f"drop Job {ENDPOINTS}"]
    assert "registered" not in bench.status


def test_adding_it_to_a_running_cloud_restarts_nothing():
    bench = neutron("minimal", region="one").run().put(ADMIN).edit(**REGISTRATION)
    foreseen = [child.id.name for child in forecast(bench.resource, bench.view, bench.settings).net_writes]
    assert foreseen == [write.split()[2] for write in bench.run().writes] == [USERS, ENDPOINTS]


@pytest.mark.parametrize("stop", [None, "parked", "invalid", "missing input"])
def test_a_new_password_rolls_the_pods_only_once_keystone_has_it(stop):
    bench = registering().run()
    before = digests(STOPS[stop](bench).run() if stop else bench, "neutron")
    assert runs(new_password(bench.fail(USERS))) == [USERS] and digests(bench, "neutron") == before
    assert bench.reason("SecretsReady") == "RegistrationFailed" and not bench.ready

    after = digests(rotate(bench).remove(DEPLOYMENT, "neutron-periodic-workers").run(), "neutron")
    assert after != before and after[PASSWORD] == before[PASSWORD] and bench.get(DEPLOYMENT, "neutron-periodic-workers")

    assert runs(bench.fail().put(secret("admin", password="corrected")).run()) == [USERS]
    assert digests(bench, "neutron")[PASSWORD] != before[PASSWORD] and bench.run().writes == []
    said = [event.reason for event in bench.events]
    assert (said.count("Rotated"), said.count("RegistrationFailed")) == (2, 1)


@pytest.mark.parametrize(("old", "new"), [("plain", "with$sign"), ("with$sign", "plain")])
def test_a_password_that_needs_another_escaping_waits_too(old, new):
    bench = registering().put(secret("neutron-keystone", password=old)).run()
    pod = bench.pod()
    assert bench.fail(USERS).put(secret("neutron-keystone", password=new)).run().pod() == pod
    assert bench.fail().put(secret("admin", password="corrected")).run().ready and bench.pod() != pod


def test_a_password_that_was_set_by_hand_needs_no_administrator():
    bench = new_password(registering().run().remove(SECRET, "admin"))
    assert runs(bench) == [USERS] and bench.ready and "declare Deployment neutron" in bench.writes


def test_a_job_is_tried_again_unless_keystone_has_refused_it():
    bench = registering().fail(USERS).run()
    assert bench.plan().after <= 300
    bench.view.now += 300
    assert runs(bench.run()) == [USERS]
    (failed,) = ended("Failed", bench.view.now)["conditions"]
    bench.change(JOB, USERS, status={"conditions": [failed | {"reason": "PodFailurePolicy"}]})
    state = {"terminated": {"exitCode": 10, "message": "the user neutron is disabled"}}
    bench.add_pod(
        "try", {"batch.kubernetes.io/job-name": USERS}, "Failed", [{"name": "keystone-users", "state": state}]
    )
    bench.view.now += 3000
    assert bench.run().writes == [] and bench.says("SecretsReady")[2].endswith("the user neutron is disabled")


def test_an_application_credential_is_not_registered_and_can_register():
    credential = {"secretRef": None, "applicationCredentialSecretRef": {"name": "credential"}}
    bench = registering(serviceUser=credential).edit(
        keystoneRegistration={"admin": credential}, region="$(ADMIN_SECRET)"
    )
    assert runs(bench.put(secret("credential", id="a", secret="b")).run()) == [ENDPOINTS]
    env = bench.pod(ENDPOINTS, JOB)["containers"][0]["env"]
    assert [each["name"] for each in env[1:]] == ["ADMIN_ID", "ADMIN_SECRET"] and "$" not in env[0]["value"]
    assert asked(bench, ENDPOINTS)["region"] == "$(ADMIN_SECRET)"


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        ({"region": None}, "spec.region"),
        ({"keystoneRegistration": {"publicEndpoint": "https://me:pw@a.example"}}, "publicEndpoint"),
        ({"keystoneRegistration": {"internalEndpoint": "http://"}}, "internalEndpoint"),
        ({"keystoneRegistration": {"admin": {"secretRef": None}}}, "admin.secretRef"),
        ({"extraMounts": [{"mountPath": "/etc/a", "secretRef": {"name": "admin"}}]}, "extraMounts[0].secretRef.name"),
    ],
)
def test_admission_names_the_field(edit, field):
    (fault,) = admission.review(patched(registering().resource, {"spec": edit})).faults
    assert fault.path.endswith(field)
