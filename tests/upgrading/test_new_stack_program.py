"""Today's program, on a standalone stack that a release stored."""

import json

import yaml

from crds.annotations import RESTART
from kube.kinds import DEPLOYMENT
from tests.standalone.test_stored_stack import STORED, restored
from tests.support.examples import patched

DRAINS = "unix_signal:15 gracefully_kill_them_all"


def test_an_update_restarts_nothing_until_the_annotation_asks(sandbox, tmp_path):
    site, stack = restored(sandbox, tmp_path, STORED / "0.1.0")
    manifests = stack.folder / "cloud.yaml"

    said = stack.up()
    assert "requests in flight finish when a pod stops" in said
    assert len(site.pod_starts()) == 7 and DRAINS not in json.dumps(site.get(DEPLOYMENT))

    asking = {"metadata": {"annotations": {RESTART: "now"}}}
    manifests.write_text(
        yaml.safe_dump_all(patched(each, asking) for each in yaml.safe_load_all(manifests.read_text()))
    )
    stack.up()
    assert sorted(site.pod_starts()[7:]) == sorted(pod for pod in site.pod_starts()[:7] if pod != "neutron-db-sync")
    assert DRAINS in json.dumps(site.get(DEPLOYMENT))
