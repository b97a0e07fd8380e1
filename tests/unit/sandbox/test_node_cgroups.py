"""Where the node tier puts its cgroups, on each layout that a machine may have."""

import pytest

from sandbox.errors import SandboxError
from tests.node.machine.cgroups import hierarchies


def parents(membership, root):
    return [str(hierarchy.parent().relative_to(root)) for hierarchy in hierarchies(membership, root)]


def version_2(root, at_root, in_slice=""):
    (root / "slice/service").mkdir(parents=True)
    (root / "cgroup.controllers").touch()
    for folder, delegated in ((".", at_root), ("slice", in_slice), ("slice/service", "")):
        (root / folder / "cgroup.subtree_control").write_text(delegated)


@pytest.mark.parametrize("second", [[], ["unified"]], ids=["alone", "hybrid"])
def test_version_1_goes_below_the_callers_own_groups(tmp_path, second):
    for name in ("cpu,cpuacct", "systemd", *second):
        (tmp_path / name).mkdir()
    membership = "2:cpu,cpuacct:/job\n1:name=systemd:/\n0::/\n"
    assert parents(membership, tmp_path) == ["cpu,cpuacct/job", "systemd", *second]


@pytest.mark.parametrize(("in_slice", "parent"), [("cpu io memory pids", "slice"), ("memory pids", ".")])
def test_version_2_goes_below_the_nearest_group_that_hands_down_controllers(tmp_path, in_slice, parent):
    version_2(tmp_path, "cpuset cpu memory pids", in_slice)
    assert parents("0::/slice/service\n", tmp_path) == [parent]


def test_version_2_without_such_a_group_is_refused(tmp_path):
    version_2(tmp_path, "memory")
    with pytest.raises(SandboxError, match="enables cpu, memory, pids for its children"):
        parents("0::/slice/service\n", tmp_path)
