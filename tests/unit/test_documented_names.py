"""A program that uses the names of the manual keeps working."""

import pkgutil
import re

import pytest

from tests.support.examples import ROOT

# What the page has shown in a release, in its table or its example. A name stays here when the page drops it.
RELEASED = """
components.forecast.forecast components.plan.memory.MemoryView components.plan.settings.Settings
components.planner.plan components.tree.Tree crds.admission.agent_spec crds.admission.default
crds.admission.neutron_spec crds.admission.review crds.admission.rollout_spec crds.agent.AgentSpec crds.documents.load
crds.neutron.NeutronSpec crds.rollout.RolloutSpec crds.shared neutron_base.errors.UserError neutronctl.main.main
sandbox.Sandbox stacks.live_view.LiveView stacks.preview.applying.as_stored stacks.preview.previewer.preview
stacks.standalone.program.main stacks.toolchain.ensure stacks.toolchain.installed
"""


def test_every_name_of_the_api_page_imports():
    rows = [line.split("|")[1] for line in (ROOT / "docs/api.md").read_text().splitlines() if line.startswith("| `")]
    names = [name for row in rows for name in re.findall("`(.+?)`", row)]
    assert len(names) > 12 and all(map(pkgutil.resolve_name, names))


@pytest.mark.parametrize("name", RELEASED.split())
def test_a_name_that_the_api_page_has_shown_imports_from_the_same_path(name):
    assert pkgutil.resolve_name(name)
