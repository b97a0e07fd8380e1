"""Resources as earlier releases left them."""

import contextlib
from pathlib import Path
from unittest import mock

import yaml

from components.neutron import ovn_db_sync
from components.plan.child import pod_spec
from crds.annotations import CREDENTIALS_HASH

GOLDEN = Path(__file__).with_name("golden")
_AGENT = next(c for c in yaml.safe_load((GOLDEN / "minimal-agent.yaml").read_text()).values() if pod_spec(c))


def _plain_credentials(ctx):
    return ctx.digests[CREDENTIALS_HASH]


def _plain_sync(*arguments, make=ovn_db_sync._cron_job):
    """The CronJob with no script around the tool. That change waits for nothing, since it restarts no pod."""
    cron_job = make(*arguments)
    del cron_job["spec"]["startingDeadlineSeconds"], cron_job["spec"]["jobTemplate"]["spec"]["podReplacementPolicy"]
    del pod_spec(cron_job)["containers"][0]["command"][:3]
    return cron_job


@contextlib.contextmanager
def as_released(number=1):
    with contextlib.ExitStack() as stack:
        for module in ("workloads.rendering", "inputs.config_maps", "neutron.database.migrations"):
            stack.enter_context(mock.patch(f"components.{module}.NEWEST", number))
        stack.enter_context(
            mock.patch("components.neutron.database.migrations.guarded", lambda ctx, job, *_, **__: job)
        )
        stack.enter_context(mock.patch("components.neutron.database.migrations.credentials", _plain_credentials))
        stack.enter_context(mock.patch.object(ovn_db_sync, "_cron_job", _plain_sync))
        script = pod_spec(_AGENT)["initContainers"][0]["command"][2]
        if number == 1:
            stack.enter_context(mock.patch("components.agent.daemon_set.gate_script", lambda **_: script))
        yield


def released(bench, rendering=1):
    """Runs it as the operator did whose newest rendering that was."""
    with as_released(rendering):
        return bench.run()
