"""What a preview says, whom it can be run by, and that it changes nothing."""

import pytest

from crds.annotations import ACCEPT
from kube.kinds import DEPLOYMENT, EVENT, NEUTRON, SECRET, SERVICE
from sandbox.waiting import until
from tests.chaos.processes import end_workers, suspended_run
from tests.support import examples, manual
from tests.support.cli import neutronctl
from tests.support.cloud import ALL_CHILD_KINDS
from tests.support.examples import RELEASE_2, secret


@pytest.fixture(scope="module", autouse=True)
def installed(cloud):
    cloud.apply(examples.inputs())
    cloud.kubectl("apply", *cloud.write(examples.neutron()))
    cloud.ready()
    cloud.quiet()


def versions(cloud):
    objects = (obj for kind in (*ALL_CHILD_KINDS, NEUTRON, EVENT) for obj in cloud.list(kind))
    return {obj["metadata"]["uid"]: obj["metadata"]["resourceVersion"] for obj in objects}


def test_an_upgrade_with_a_rotation_tells_its_whole_story_and_changes_nothing(cloud):
    before = versions(cloud)
    config = {"quotas": {"quota_network": "200"}}
    files = cloud.write(
        examples.neutron(extraConfig=config, **RELEASE_2), secret("neutron-keystone", password="brand-new")
    )
    said = cloud.preview(*files)

    assert versions(cloud) == before
    for text in (
        "Stage 2 (Expanding)\n    + create Job neutron-db-expand",
        '.image: "ghcr.io/c5c3/neutron:2026.1" → "ghcr.io/c5c3/neutron:2026.2"',
        "  neutron.conf\n    + [quotas]\n    + quota_network = 200\n",
        "Deployment neutron: 2 pods restart for a change of the service user's password",
        "cannot be undone: once Contract has started",
        "Data: The Contract migration drops",
        "4 pod restarts",
    ):
        assert text in said
    assert "brand-new" not in said and "\x1b" not in said
    assert "| 4 | Expand, Migrate, Contract, DBSync | **no** |" in cloud.preview("--markdown", *files)


def test_the_json_has_the_documented_keys(cloud):
    def keys(value):
        if isinstance(value, dict):
            yield from value
            value = [below for key, below in value.items() if key not in ("before", "after", "pulumi")]
        for item in value if isinstance(value, list) else ():
            yield from keys(item)

    report = cloud.report(*cloud.write(examples.neutron(approvals=["Contract"], logging={"debug": True}, **RELEASE_2)))
    assert report["resources"][0]["pulumi"] == {"create": 3, "update": 3}
    assert {key for key in keys(report) if f"`{key}`" not in manual.page("docs/preview.md")} == set()


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        ({"keystoneEndpoint": "http://"}, "new.yaml:"),
        (
            {"openStackRelease": "2027.1", "image": {"tag": "2027.1"}},
            "Stops at DatabaseReady=False, UpgradePathInvalid",
        ),
        ({"serviceUser": {"secretRef": {"name": "absent"}}}, "/absent is neither in the cluster nor in the files"),
        (
            {
                "deployment": {
                    "affinity": {
                        "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "a b"}]}
                    }
                }
            },
            "topologyKey: Invalid value",
        ),
    ],
    ids=["admission", "release gate", "missing input", "API server"],
)
def test_a_preview_names_where_a_change_would_stop(cloud, spec, text):
    assert text in cloud.preview(*cloud.write(examples.neutron(**spec)), check=1)


def test_a_preview_without_files_shows_drift(cloud):
    assert "no changes" in cloud.preview(check=0)
    cloud.operator.stop()
    try:
        cloud.kubectl("scale", "deployment/neutron", "--replicas=5")
        cloud.delete(SERVICE)
        cloud.patch(SECRET, "neutron-ovn-client", {"stringData": {"tls.key": "edited-by-hand"}})
        said = cloud.preview()
    finally:
        cloud.operator.start()
    cloud.quiet()
    cloud.ready()
    for text in ("update Deployment neutron (drift)", "spec.replicas: 5 → 2", "create Service neutron", "[secret]"):
        assert text in said
    assert "edited-by-hand" not in said


def test_a_preview_works_while_the_operator_is_in_a_run(cloud):
    cloud.quiet()
    end_workers(cloud.operator)
    cloud.edit(deployment={"preStopSleepSeconds": 7})
    run = suspended_run(cloud.operator)
    try:
        said = cloud.preview(*cloud.write(examples.neutron(deployment={"replicas": 3})))
    finally:
        run["cli"].resume()
    assert "spec.replicas: 2 → 3" in said
    cloud.ready()
    assert cloud.get(DEPLOYMENT)["spec"]["replicas"] == 2


def test_the_documented_role_suffices(cloud, tmp_path):
    (role,) = manual.documents("docs/preview.md", "Role")
    subjects = [{"kind": "ServiceAccount", "name": "ci", "namespace": cloud.namespace}]
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role["metadata"]["name"]}
    binding = {key: role[key] for key in ("apiVersion", "metadata")}
    cloud.apply(role, binding | {"kind": "RoleBinding", "roleRef": reference, "subjects": subjects})
    (tmp_path / "ci").write_text(cloud.sandbox.kubeconfig_for(cloud.namespace, "ci"))

    said = cloud.preview(*cloud.write(examples.neutron(deployment={"replicas": 3})), kubeconfig=tmp_path / "ci")
    assert "spec.replicas: 2 → 3" in said
    assert "validation was skipped, since you may not patch them: Deployment neutron" in said


def test_accept_and_undo_say_that_they_move_the_database_and_need_a_yes(cloud):
    def ctl(verb, *flags, **options):
        return neutronctl(
            verb, "neutron", *flags, "-n", cloud.namespace, "--kubeconfig", cloud.sandbox.kubeconfig, **options
        )

    old = cloud.status()["schema"]["database"]
    cloud.edit(changePolicy="Held", database={"host": "new"})
    cloud.shows("RolledOut", "ChangeHeld")
    for verb, goal, yes in (("accept", "new:3306/neutron", ["--yes"]), ("undo", old, [])):
        before = cloud.get(NEUTRON)["metadata"]["annotations"].get(ACCEPT)
        refused = ctl(verb, input="", check=1)
        assert f" to {goal}." in refused.stdout and "--yes" in refused.stderr
        assert cloud.get(NEUTRON)["metadata"]["annotations"].get(ACCEPT) == before
        ctl(verb, *yes, input="" if yes else "y\n")
        until(lambda goal=goal: cloud.status()["schema"]["database"] == goal, f"the move to {goal}")
        if verb == "accept":
            cloud.ready()
