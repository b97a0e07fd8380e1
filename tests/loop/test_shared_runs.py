"""Many resources that need a write at once share runs, and are none the worse for it."""

import base64

from kube.kinds import DEPLOYMENT, NEUTRON, SECRET
from sandbox.waiting import until
from tests.chaos.processes import suspended_run
from tests.support import examples, policy
from tests.support.cloud import Cloud

NAMES = [f"n{number}" for number in range(6)]
PROBE = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "n3-probe"}}


def test_resources_share_runs_through_installs_a_refusal_a_rotation_and_an_edit(sandbox, namespace):
    with Cloud(sandbox, namespace, "--max-concurrent-reconciles=1") as cloud:
        probe = examples.patched(PROBE, {"metadata": {"namespace": namespace}})
        with policy.refusing(
            cloud,
            "configmaps",
            "object.metadata.name.startsWith('n3-')",
            lambda: cloud.client.create(probe, dry_run=True),
            group="",
            operation="CREATE",
        ):
            neutrons = [examples.neutron(metadata={"name": name}, database={"database": name}) for name in NAMES]
            cloud.apply(examples.inputs(), neutrons[0])
            run = suspended_run(cloud.operator)
            cloud.apply(neutrons[1:])
            until(lambda: all(cloud.status(name=name) for name in NAMES[1:]), "the others to wait for the worker")
            run["cli"].resume()
            for name in set(NAMES) - {"n3"}:
                cloud.ready(name=name)
            assert any(policy.MESSAGE in each["message"] for each in cloud.status(name="n3")["conditions"])
        cloud.ready(name="n3")
        cloud.quiet()
        assert cloud.operator.records("a run for"), "no shared run met the refusal"
        blamed = {record["resource"] for record in cloud.operator.records() if record["level"] == "error"}
        assert blamed == {f"{namespace}/n3"}

        uids, runs, starts = cloud.uids(), cloud.operator.runs(), len(cloud.pod_starts())
        before = {each["metadata"]["name"]: each["metadata"]["generation"] for each in cloud.list(DEPLOYMENT)}
        cloud.patch(SECRET, "neutron-keystone", {"stringData": {"password": "a-rotated-password"}})
        rolled = {name: generation + 1 for name, generation in before.items()}

        def generations():
            return {each["metadata"]["name"]: each["metadata"]["generation"] for each in cloud.list(DEPLOYMENT)}

        until(lambda: generations() == rolled, "each Deployment to be written once")
        for name in NAMES:
            cloud.ready(name=name)
        cloud.quiet()
        assert cloud.operator.runs() - runs < len(NAMES)
        assert len(cloud.pod_starts()) == 2 * starts - len(NAMES)  # all but the Jobs' pods

        stored = [path for top in (cloud.operator.scratch, cloud.operator.state_dir) for path in top.rglob("*.json")]
        assert any(path.name.startswith("shared-") for path in stored)
        values = [form for text in examples.SECRET_VALUES for form in (text.encode(), base64.b64encode(text.encode()))]
        assert not [path for path in stored for value in values if value in path.read_bytes()]

        # Its own stack is outdated now, or was never made.
        strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 3, "maxUnavailable": 0}}
        cloud.edit(NEUTRON, "n5", deployment={"strategy": strategy})
        cloud.ready(name="n5")
        cloud.quiet()
        assert (cloud.uids(), generations()) == (uids, rolled | {"n5": rolled["n5"] + 1})
