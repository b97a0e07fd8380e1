"""Records what a release leaves on a cluster. Run it in a checkout of that release, whose modules it imports:

PYTHONPATH=. uv run python PATH/TO/record.py PATH/TO/stored/RELEASE
"""

import json
import sys
from pathlib import Path

from kube.kinds import AGENT, CHILD_KINDS, INPUT_KINDS, MANAGEMENT_INPUT_KINDS, NEUTRON
from sandbox import Sandbox
from sandbox.waiting import until
from tests.support import examples
from tests.support.cloud import Cloud
from tests.support.examples import RELEASE_2, secret

NAMESPACE = "released"
KINDS = dict.fromkeys(
    (NEUTRON, AGENT, *INPUT_KINDS, *MANAGEMENT_INPUT_KINDS, *CHILD_KINDS[NEUTRON], *CHILD_KINDS[AGENT])
)

OPTIONS = {
    "region": "RegionOne",
    "nova": {"serviceUser": {"secretRef": {"name": "neutron-nova"}}},
    "database": {
        "tls": {
            "mode": "verify-full",
            "caBundleSecretRef": {"name": "db-ca"},
            "clientCertSecretRef": {"name": "db-client"},
        }
    },
    "messaging": {"tls": {"caBundleSecretRef": {"name": "broker-ca"}}},
    "apiServer": {"uwsgi": {"processes": 4, "harakiri": 20, "httpKeepAliveTimeout": 5}},
    "autoscaling": {"minReplicas": 2, "maxReplicas": 5, "targetCPUUtilization": 80},
    "ovnDBSync": {"syncMode": "repair", "schedule": "0 0 29 2 *"},
    "gateway": {"hostname": "neutron.example.com", "parentRef": {"name": "edge", "namespace": "ingress"}},
    "networkPolicy": {"ingress": [{"namespaceSelector": {}}]},
    "logging": {"format": "json"},
    "extraConfig": {
        "quotas": {"quota_network": "200"},
        "ovn": {"enable_distributed_floating_ip": "true"},
        "designate": {"password": "example-inline-password"},
    },
    "extraConfigFrom": [
        {"section": "placement", "option": "password", "secretKeyRef": {"name": "neutron-nova", "key": "password"}}
    ],
}
INPUTS = [
    secret("neutron-nova", password="example-nova-password"),
    *(secret(name, **{"ca.crt": "example-authority"}) for name in ("db-ca", "broker-ca")),
    secret("db-client", **{"tls.crt": "example-certificate", "tls.key": "example-key"}),
]


def park(cloud, migration):
    """A Neutron called `before-MIGRATION`, whose upgrade waits there for approval."""
    name = f"before-{migration.lower()}"
    cloud.apply(examples.neutron("minimal", {"name": name}, database={"host": f"{name}.svc"}, approvals=[migration]))
    cloud.ready(NEUTRON, name)
    cloud.edit(NEUTRON, name, **RELEASE_2)
    cloud.shows("DatabaseReady", "AwaitingApproval", NEUTRON, name)


def hold_an_edit(cloud):
    """A Neutron called `held`, with two revisions."""
    cloud.apply(examples.neutron("minimal", {"name": "held"}, database={"host": "held.svc"}, changePolicy="Held"))
    cloud.ready(NEUTRON, "held")
    cloud.edit(NEUTRON, "held", logging={"debug": True})
    cloud.shows("RolledOut", "ChangeHeld", NEUTRON, "held")


def record(target):
    with Sandbox("record") as sandbox, Cloud(sandbox, sandbox.create_namespace(NAMESPACE)) as cloud:
        cloud.apply(examples.inputs(), INPUTS)
        cloud.install("cobaltcore", agent=True, metadata={"annotations": None}, **OPTIONS)
        for migration in ("Expand", "Contract"):
            park(cloud, migration)
        until(lambda: cloud.status(NEUTRON, "before-contract")["upgradePhase"] == "Contracting", "the last phase")
        hold_an_edit(cloud)
        cloud.quiet()
        objects = [obj for kind in KINDS for obj in sandbox.client.list(kind, NAMESPACE if kind.namespaced else None)]
    lines = (json.dumps(obj) for obj in objects if obj["metadata"]["name"] != "kube-root-ca.crt")
    target.mkdir(parents=True)
    (target / "objects.jsonl").write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
