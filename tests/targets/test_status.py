"""`status` and `doctor` across contexts and targets, while pods are refused and while a cluster is down."""

import json
import signal
import subprocess
import sys
import time

import yaml

from kube import rbac
from kube.kinds import AGENT, DEPLOYMENT, EVENT, JOB, POD, Kind
from sandbox.waiting import until
from tests.support import examples
from tests.support.cli import neutronctl
from tests.targets.placing import PLACED

QUOTA = Kind("v1", "ResourceQuota", "resourcequotas")
ROLE = Kind("rbac.authorization.k8s.io/v1", "Role", "roles")


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored


def with_contexts(path, **clusters):
    """None of them has the target's name, so `status` reaches that through its registration."""
    merged = {"clusters": [], "users": [], "contexts": [], "current-context": next(iter(clusters))}
    for name, cluster in clusters.items():
        own = yaml.safe_load(cluster.kubeconfig.read_text())
        merged["clusters"].append(own["clusters"][0] | {"name": name})
        merged["users"].append(own["users"][0] | {"name": name})
        merged["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
    path.write_text(yaml.safe_dump(merged))
    return path


def test_refused_pods_an_outage_and_a_frozen_region(placing, tmp_path):
    cloud, target, namespace = placing, placing.target, placing.namespace
    kubeconfig = with_contexts(tmp_path / "kubeconfig", north=cloud.sandbox, south=target)
    where = ["-n", namespace, "--kubeconfig", kubeconfig, "--clusters-namespace", namespace]
    metadata = {"name": "none"}
    no_pods = {"apiVersion": "v1", "kind": QUOTA.name, "metadata": metadata, "spec": {"hard": {"pods": "0"}}}

    def refuse_pods():
        cloud.there.apply(no_pods)
        until(lambda: cloud.there.status(QUOTA, "none").get("used"), "the quota to count")

    refuse_pods()
    cloud.apply(examples.neutron(**PLACED))
    until(lambda: "FailedCreate" in str(cloud.there.list(EVENT)), "the Job's event")
    own_login = neutronctl("status", "neutron", *where, "--cluster-context", "site-b=south").stdout
    assert "refuses the pods of Job neutron-db-sync: exceeded quota" in own_login

    role = f"{namespace}-first"  # so far it may list neither pods nor events
    rules = rbac.rules(rbac.TARGET_NAMESPACE + rbac.TARGET_PRIVILEGED + rbac.PROVIDER + rbac.PODS)
    cloud.there.patch(ROLE, role, {"rules": rules})
    cloud.apply(examples.agent(**PLACED))
    cloud.says("DaemonSetReady", "refuses the pods of DaemonSet agent-metadata-agent: exceeded quota", AGENT)
    cloud.there.delete(QUOTA, "none")
    cloud.delete(AGENT)
    cloud.there.delete(JOB, "neutron-db-sync")  # a new one has no back-off to sit out
    cloud.ready()

    refuse_pods()
    for pod in cloud.there.list(POD):
        cloud.there.delete(POD, pod["metadata"]["name"], grace=0)
    until(lambda: not cloud.there.status(DEPLOYMENT).get("readyReplicas"), "the API's pods to go")
    cloud.says("DeploymentReady", "refuses the pods of Deployment neutron: exceeded quota")
    said = neutronctl("status", "neutron", *where).stdout
    print(said)
    assert said.startswith(f"Neutron {namespace}/neutron on site-b DOES NOT SERVE, with 0 of 2 API pods ready, since")
    assert "exceeded quota" in said and "Could not" not in said
    assert f"FAIL  serving: Neutron {namespace}/neutron does not serve" in neutronctl("doctor", *where, check=1).stdout

    output, both = tmp_path / "watched", [*where, "--context", "north", "--context", "south"]
    with output.open("w") as file:
        command = [sys.executable, "-m", "neutronctl", "status", "--watch", "--json", *map(str, both)]
        watching = subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)

    def watched():
        lines = output.read_text().split("\n")[:-1]
        return json.loads(lines[-1])["resources"][0] if lines else {}

    try:
        until(lambda: watched().get("pods") == {"ready": 0, "wanted": 2}, "the first line")
        target.freeze()
        try:
            started = time.monotonic()
            table = neutronctl("status", *both).stdout
            print(table)
            assert time.monotonic() - started < 14  # one call's own timeout is 15 s
            north, south = table.splitlines()[1:3]
            assert north.split()[:3] == ["north", namespace, "neutron"] and " ? " in north
            assert south.startswith("south") and " Unknown " in south and south.endswith("did not answer in time")
            until(lambda: watched()["podsError"], "the watch to show the outage")
        finally:
            target.thaw()
        until(lambda: watched()["pods"], "the watch to read the target again")
    finally:
        watching.send_signal(signal.SIGINT)
        errors = watching.communicate(timeout=20)[1]
        cloud.there.delete(QUOTA, "none")
    assert (watching.returncode, errors.strip()) == (130, "")
