"""What a preview says of pods and Jobs."""

import pytest

from components.forecast import forecast
from components.masking import masked_manifest
from components.plan.settings import Settings
from stacks.preview import fields
from stacks.preview.admitting import review
from tests.planner.bench import neutron
from tests.planner.released import released
from tests.planner.test_agent_rollout import previewed


def test_the_rpc_servers_pods_start_and_stop_with_its_block_and_the_others_restart():
    bench = neutron(deployment={"replicas": 2}, workers={"deployment": {"replicas": 1}}).run()
    others = [("restart", 1), ("restart", 1), ("restart", 2)]
    assert sorted(previewed(bench.edit(rpc={"deployment": {"replicas": 4}}))) == [*others, ("start", 4)]
    assert sorted(previewed(bench.run().edit(rpc=None))) == [*others, ("stop", 4)]


def shown(bench, name=None):
    stages = forecast(bench.resource, bench.view, bench.settings).stages
    children = [child for stage in stages for child in stage.children if name in (None, child.id.name)]
    changes = [fields.shown(child, each) for child in children for each in fields.differences(child)]
    return changes, [masked_manifest(child.manifest) for child in children if child.manifest]


@pytest.mark.parametrize("install", [released, lambda bench: bench.run()])
def test_a_job_that_runs_again_shows_the_edit_and_no_guard(install):
    changes, _ = shown(install(neutron()).edit(image={"tag": "2026.1-p1"}), "neutron-db-sync")
    assert {each.path for each in changes if "volumes[config]" not in each.path} == {
        "spec.template.spec.containers[db-sync].image"
    }


def test_a_script_is_not_printed():
    changes, _ = shown(released(neutron(ovnDBSync={})), "neutron-ovn-db-sync")
    assert ["python3", "-c", "[script]"] in [each.after[:3] for each in changes if each.path.endswith("command")]


def test_nothing_depends_on_a_key_that_it_has_to_make_up():
    bench = released(neutron()).edit(extraConfig={"nova": {"passcode": "Tr0ub4dor"}})
    bench.view.objects = {key: obj for key, obj in bench.view.objects.items() if not key[3].startswith("key.")}
    first, bench.view.entropy = shown(bench), b"other"
    assert shown(bench) == first and "options-[secret].conf" in str(first[0])


def test_a_new_value_is_refused_only_where_a_webhook_would():
    resource = neutron(keystoneEndpoint="https://me:pw@keystone").resource
    assert [bool(review(resource, None, None, Settings(admitted=each)).faults) for each in (True, False)] == [
        True,
        False,
    ]
