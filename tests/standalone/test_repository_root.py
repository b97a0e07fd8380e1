from tests.standalone.stack import Stack
from tests.support import examples


def test_the_repository_root_is_a_project_too(tmp_path, site):
    stack = Stack(tmp_path, site)
    stack.folder = examples.ROOT
    name = f"tests-{tmp_path.parent.name}"
    site.apply(examples.inputs())
    stack.declare(examples.agent())
    try:
        stack.pulumi("stack", "init", name)
        stack.pulumi("config", "set", "manifests", str(stack.manifests))
        stack.up()
    finally:
        (examples.ROOT / f"Pulumi.{name}.yaml").unlink(missing_ok=True)
    assert site.pod_starts() == ["agent-metadata-agent"] * 2
