"""`backup get` and `backup put`, through a real API server into a pod that really runs. No operator takes part."""

import gzip
import random
import time

import pytest
import yaml

from kube.kinds import CLAIM, JOB
from sandbox.real.cloud import NAME, manifest
from tests.support import examples
from tests.support.cli import neutronctl
from tests.targets.registering import grants, registration

pytestmark = pytest.mark.real

NAMESPACE, DUMP = "copying", "copying_neutron_20200101T000000Z.sql.gz"
BACKUP = {"claimName": "dumps", "image": {"repository": "registry.example.com/mariadb", "tag": "2026.1"}}
VOLUME = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def dump(size=0):
    """As release 0.1.0 wrote them, with no format line."""
    head = b"-- neutron-cloud: copying_neutron\n-- neutron-release: 2026.1\n"
    return gzip.compress(head + random.Random(size).randbytes(size) + b"\n-- Dump completed on 2020\n", 0, mtime=0)


def test_a_dump_goes_to_a_new_placed_clouds_claim_and_comes_back(real, tmp_path):
    placed = {"targetClusterRef": {"name": "north"}, "backup": BACKUP, "region": None}
    (tmp_path / "neutron.yaml").write_text(
        yaml.safe_dump(examples.neutron("minimal", {"namespace": NAMESPACE}, **placed))
    )
    real.apply([manifest(CLAIM, "dumps", spec=VOLUME)], NAMESPACE)
    real.apply([registration("north", real.kubeconfig_for("default", "north"))], NAMESPACE)
    real.apply(grants("north", NAMESPACE, privileged=False), NAMESPACE)
    claim, sent, received = real.claim_folder(NAMESPACE, "dumps"), tmp_path / DUMP, tmp_path / "received"
    sent.write_bytes(content := dump(20 << 20))
    received.mkdir()

    def backup(verb, *arguments, check=0, login=("--cluster-context", "north=real")):
        where = ("-f", tmp_path / "neutron.yaml", "--kubeconfig", real.kubeconfig, "--clusters-namespace", NAMESPACE)
        done = neutronctl("backup", verb, NAME, *arguments, *where, *login, check=check, timeout=120)
        return done.stdout + done.stderr

    said = backup("put", sent, check=1, login=())
    assert "get, create pods/exec" in said and "--cluster-context north=CONTEXT" in said

    assert "100% of 20.0 MiB" in backup("put", sent)
    assert (claim / DUMP).read_bytes() == content
    assert int((claim / f".{DUMP}.put").read_text()) > time.time() + 6 * 24 * 3600
    sent.write_bytes(dump())
    assert "has another file called" in backup("put", sent, check=1)

    assert "100% of 20.0 MiB" in backup("get", "-o", received)
    assert (received / DUMP).read_bytes() == content and (received / DUMP).stat().st_mode & 0o777 == 0o600
    (claim / "cut.sql.gz").write_bytes(dump(1000)[:-9])
    assert "cut.sql.gz is truncated" in backup("get", "cut.sql.gz", "-o", received, check=1)

    assert list(received.iterdir()) == [received / DUMP]
    assert {each.name for each in claim.iterdir()} == {f".{DUMP}.put", DUMP, "cut.sql.gz"}
    assert real.client.list(JOB, NAMESPACE) == []
