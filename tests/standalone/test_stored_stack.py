"""A stack that an earlier release stored opens, and restarts nothing.

`stored/` holds, for each format, the checkpoint, the stack's settings and the objects that were on the cluster.
`uv run python -m tests.standalone.test_stored_stack NAME` adds one.
"""

import json
import re
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

import pytest

from kube.kinds import CONFIG_MAP, SECRET, SQL_KINDS
from kube.managed_fields import FIELD_MANAGER, owned_part
from sandbox import Sandbox
from sandbox.waiting import until
from tests.standalone.stack import NAME, Site, Stack
from tests.support import examples
from tests.support.cloud import is_record

STORED = Path(__file__).with_name("stored")
NAMESPACE = "stored-stack"
SQL = [kind.name for kind in SQL_KINDS]
CHECKPOINT, SETTINGS = f".pulumi/stacks/cloud/{NAME}.json", f"Pulumi.{NAME}.yaml"


def prepared(sandbox, folder):
    site = Site(sandbox, sandbox.create_namespace(NAMESPACE))
    site.apply(examples.inputs("cobaltcore"))
    return site, Stack(folder, site).create()


def restored(sandbox, folder, stored):
    site, stack = prepared(sandbox, folder)
    checkpoint, new_uids = (stored / "checkpoint.json").read_text(), {}
    for uid, obj in json.loads((stored / "objects.json").read_text()).items():
        for owner in obj["metadata"].get("ownerReferences", ()):
            owner["uid"] = new_uids[owner["uid"]]
        new_uids[uid] = site.client.apply(obj, FIELD_MANAGER)["metadata"]["uid"]
        checkpoint = checkpoint.replace(uid, new_uids[uid])
    (stack.backend / CHECKPOINT).write_text(checkpoint)
    shutil.copy(stored / SETTINGS, stack.folder)
    shutil.copy(stored / "cloud.yaml", stack.folder)
    until(lambda: len(site.pod_starts()) == 7, "the pods")
    return site, stack


@pytest.mark.parametrize("stored", list(STORED.glob("*")) or [STORED], ids=lambda path: path.name)
def test_an_update_changes_only_the_cleanup_policy(tmp_path, stored):
    with Sandbox("stored") as sandbox:  # the recordings have the same namespace
        check_update(*restored(sandbox, tmp_path, stored))


def writes_but_the_policy(site):
    return {key: write[0] if key[0] in SQL else write for key, write in site.writes().items()}


def check_update(site, stack):
    written = writes_but_the_policy(site)
    # The provider's version is one of its inputs, so a newer pin is an update of each provider.
    said = stack.pulumi("up", "--yes", "--skip-preview")
    changes = {(type_.rpartition(":")[2], op) for type_, op in re.findall(r"(?m)^ [-+~]+ +(\S+) \S+ (\w+)", said)}
    assert changes <= set(product(("kubernetes", *SQL), ("updating", "updated")))
    stack.pulumi("preview", "--expect-no-changes")
    assert (writes_but_the_policy(site), len(site.pod_starts())) == (written, 7)
    assert [site.get(kind)["spec"]["cleanupPolicy"] for kind in SQL_KINDS] == ["Skip"] * 3
    assert not [entry for entry in stack.state() if entry.get("protect")]
    assert "spec" not in site.record()
    assert stack.outputs()["neutrons"][f"{NAMESPACE}/neutron"]["release"] == "2026.1"


def store(target):
    with Sandbox("tests") as sandbox, tempfile.TemporaryDirectory() as folder:
        site, stack = prepared(sandbox, Path(folder))
        stack.manifests = stack.folder / "cloud.yaml"
        stack.configure(manifests="./cloud.yaml")
        stack.declare(examples.neutron("cobaltcore", {"annotations": None}), examples.agent("cobaltcore"))
        stack.up()
        objects = {obj["metadata"]["uid"]: owned_part(obj) for obj in site.children().values()}
        for record in (obj for obj in site.list(CONFIG_MAP) if obj["metadata"]["name"].startswith("stack-record")):
            objects[record["metadata"]["uid"]] = owned_part(record) | {"data": record["data"]}
        for record in filter(is_record, (*site.list(CONFIG_MAP), *site.list(SECRET))):
            objects[record["metadata"]["uid"]] = owned_part(record)
        checkpoint = json.loads((stack.backend / CHECKPOINT).read_text())
        for resource in checkpoint["checkpoint"]["latest"]["resources"]:
            for place_in_source in ("sourcePosition", "stackTrace"):
                resource.pop(place_in_source, None)
        target.mkdir(parents=True)
        (target / "objects.json").write_text(json.dumps(objects) + "\n")
        (target / "checkpoint.json").write_text(json.dumps(checkpoint) + "\n")
        for name in (SETTINGS, "cloud.yaml"):
            shutil.copy(stack.folder / name, target)


if __name__ == "__main__":
    store(STORED / sys.argv[1])
