"""The manual's commands run, and its links lead somewhere."""

import re

import pytest

from components.neutron.ovn import refused_by
from kube.kinds import AGENT, DEPLOYMENT, NEUTRON, OVN_CENTRAL
from neutronctl.main import COMMANDS
from sandbox import Sandbox
from sandbox.waiting import until
from tests.support import examples, kstatus, manual
from tests.support.cloud import Cloud

# Every heading with a shell block, and where that is run.
RUN_BY = {
    "README.md": {"pulumi-neutron": "tests/delivery/test_installed_elsewhere.py, and this suite itself"},
    "docs/install.md": {
        **dict.fromkeys(("The command line", "With no network"), "tests/delivery/test_installed_elsewhere.py"),
        **dict.fromkeys(("The operator", "Add a cluster"), "tests/delivery/conftest.py"),
        **dict.fromkeys(("Upgrade this operator", "Uninstall"), "tests/delivery/test_upgrading_and_uninstalling.py"),
        "Rotate its token": "tests/delivery/test_operator_in_its_pod.py",
        "The image": "tests/node, with buildah",
    },
    "docs/first-cloud.md": dict.fromkeys(
        ("Your site", "The database", "The Secrets", "The Neutron", "A network"), "tests/long/test_first_cloud.py"
    ),
    "docs/agents.md": {"Switch to `neutron-ovn-agent`": "this file"},
    "docs/images.md": {"Build it": "tests/node, with buildah"},
    "docs/moving-in.md": dict.fromkeys(
        ("Import the config", "Start the pods beside the old servers", "The way back"), "tests/long/test_moving_in.py"
    ),
    "docs/recovery.md": dict.fromkeys(("Take a backup", "Copy a dump", "Restore"), "tests/long"),
    "docs/rehearsals.md": {"Rehearsals": "tests/long/test_rehearsal.py"},
    "docs/standalone.md": dict.fromkeys(("Start", "Destroy"), "tests/delivery/test_installed_elsewhere.py"),
    "docs/trust.md": {"Another namespace's OVN": "this file"},
    "docs/component.md": dict.fromkeys(("Start", "Move a standalone stack"), "tests/component"),
    "docs/rollouts.md": {"Run one": "this file", "With Flux or Argo CD": "tests/rollouts"},
}
RUN_WHOLE = ("docs/tasks.md", "docs/preview.md")


@pytest.fixture(scope="module")
def cloud():
    with (
        Sandbox("manual", neighbour_crds=False) as sandbox,
        Cloud(sandbox, "openstack", "--shard-selector=") as running,
    ):
        yield running


def test_the_tasks_in_their_order(cloud):
    def pod():
        return cloud.get(DEPLOYMENT)["spec"]["template"]

    said = {}
    for heading, language, script in manual.all_blocks("docs/tasks.md"):
        if heading == "Delete":
            assert kstatus.verdict(cloud.get(NEUTRON)) == "Current"
        if language == "sh":
            before = cloud.get(DEPLOYMENT) and pod()
            said[heading] = cloud.shell(script)
            if heading.startswith(("Rotate", "Upgrade", "Restart", "Add files")):
                until(lambda before=before: pod() != before, f"new pods after {heading}")
            if heading != "Delete":
                cloud.ready()
    assert "Approved Expand" in said["Upgrade Neutron"]
    until(lambda: not cloud.children(), "the children to go")


def test_allowing_another_namespace(sandbox):
    cloud = Cloud(sandbox, sandbox.create_namespace("ovn"))
    central = {"apiVersion": OVN_CENTRAL.api_version, "kind": OVN_CENTRAL.name, "metadata": {"name": "ovn"}, "spec": {}}
    cloud.apply(central)
    cloud.shell(manual.blocks("docs/trust.md", "sh")[0])
    assert not refused_by(cloud.client.get(OVN_CENTRAL, "ovn", "ovn"), "openstack")


def test_switching_the_agents_program(sandbox):
    cloud = Cloud(sandbox, sandbox.create_namespace("switch"))
    cloud.apply(examples.agent())
    cloud.shell(manual.blocks("docs/agents.md", "sh")[0])
    assert cloud.get(AGENT)["spec"]["program"] == "neutron-ovn-agent"


def test_a_preview_and_then_a_rollout(cloud, tmp_path):
    install, drift = manual.blocks("docs/preview.md", "sh")[0].splitlines()
    cloud.sandbox.create_namespace("openstack")
    assert "Neutron openstack/neutron: new" in cloud.shell(install, check=2)
    cloud.install(agent=True)
    assert "2 unchanged" in cloud.shell(drift)

    example = (examples.EXAMPLES / "rollout" / "to-2026-2.yaml").read_text()
    (tmp_path / "to-2026-2.yaml").write_text(example.replace("soak: 10m", "soak: 1s"))
    script = manual.blocks("docs/rollouts.md", "sh", "Run one")[0].replace("examples/rollout", str(tmp_path))
    assert "to-2026-2: Succeeded" in cloud.shell(script)
    assert all(cloud.status(kind)["installedImage"].endswith(":2026.2") for kind in (NEUTRON, AGENT))


@pytest.mark.fast
@pytest.mark.parametrize("page", sorted(set(manual.PAGES) - set(RUN_WHOLE)))
def test_no_shell_block_is_unaccounted_for(page):
    headings = {heading for heading, language, _ in manual.all_blocks(page) if language == "sh"}
    assert headings == set(RUN_BY.get(page, ()))


@pytest.mark.fast
def test_every_command_and_every_page_is_listed():
    assert [name for name in COMMANDS if f"`{name}`" not in manual.page("docs/commands.md")] == []
    assert [page for page in manual.PAGES[1:] if f"]({page})" not in manual.page("README.md")] == []


@pytest.mark.fast
@pytest.mark.parametrize("page", [*manual.PAGES, "examples/README.md"])
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]+`", "", manual.page(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = (examples.ROOT / page).parent / path if path else examples.ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}, link
