"""A stack that an earlier release stored opens with no change.

`stored/` holds, for each format, the checkpoint, the stack's settings and the objects that were on the cluster.
`uv run python -m tests.standalone.test_stored_stack NAME` adds one.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from components.plan.fields import FIELD_MANAGER, owned_part
from kube.kinds import CONFIG_MAP, SECRET
from sandbox import Sandbox
from sandbox.waiting import until
from tests.standalone.stack import NAME, Site, Stack
from tests.support import examples
from tests.support.cloud import is_record

STORED = Path(__file__).with_name("stored")
NAMESPACE = "stored-stack"
CHECKPOINT, SETTINGS = f".pulumi/stacks/cloud/{NAME}.json", f"Pulumi.{NAME}.yaml"


def prepared(sandbox, folder):
    site = Site(sandbox, sandbox.create_namespace(NAMESPACE))
    site.apply(examples.inputs("cobaltcore"))
    return site, Stack(folder, site).create()


def restored(sandbox, folder, stored):
    site, stack = prepared(sandbox, folder)
    checkpoint = (stored / "checkpoint.json").read_text()
    for uid, obj in json.loads((stored / "objects.json").read_text()).items():
        checkpoint = checkpoint.replace(uid, site.client.apply(obj, FIELD_MANAGER)["metadata"]["uid"])
    (stack.backend / CHECKPOINT).write_text(checkpoint)
    shutil.copy(stored / SETTINGS, stack.folder)
    shutil.copy(stored / "cloud.yaml", stack.folder)
    until(lambda: len(site.pod_starts()) == 7, "the pods")
    return site, stack


@pytest.mark.parametrize("stored", list(STORED.glob("*")) or [STORED], ids=lambda path: path.name)
def test_an_update_changes_nothing(sandbox, tmp_path, stored):
    site, stack = restored(sandbox, tmp_path, stored)
    written = site.writes()

    # The provider's version is one of its inputs, so a newer pin is an update of each provider and of nothing else.
    changes = set(re.findall(r"^ [-+~]+ +(\S+) \S+ (\w+)", stack.pulumi("up", "--yes", "--skip-preview"), re.MULTILINE))
    assert changes <= {("pulumi:providers:kubernetes", "updating"), ("pulumi:providers:kubernetes", "updated")}
    stack.pulumi("preview", "--expect-no-changes")
    assert (site.writes(), len(site.pod_starts())) == (written, 7)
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
