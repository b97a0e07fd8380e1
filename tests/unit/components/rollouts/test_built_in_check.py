"""A wave's check that needs no CronJob."""

from components.neutron.check.job import SERVER_PARTS
from components.plan.child import pod_spec
from kube.kinds import DEPLOYMENT
from tests.planner.bench import neutron
from tests.rollouts.held_fleet import HeldFleet, Played, quota
from tests.rollouts.rollouts import CANARY, REST

WAVES = [CANARY | {"checks": [{"builtIn": True}]}, REST]


class WithApi(Played):
    def get(self, kind, name):
        if kind == DEPLOYMENT:
            return neutron("minimal", {"name": name}).run().get(kind, name)
        return super().get(kind, name) if kind.name == "Secret" else None


def test_it_runs_from_the_targets_deployment_after_the_change_and_a_fix_gets_past_its_failure():
    fleet = HeldFleet(WithApi, waves=WAVES).commit(**quota(1))
    fleet.cron_jobs, fleet.failing = {}, {"a"}
    assert "failed the check built-in" in fleet.run().message and fleet.targets["b"].number() == 0
    (job,) = fleet.jobs.values()
    assert pod_spec(job)["containers"][0]["command"][3:] == ["http://a.openstack.svc:9696", *SERVER_PARTS]

    fleet.failing = set()
    fleet.commit(**quota(2)).run()
    assert fleet.numbers() == [2, 2, 2]
