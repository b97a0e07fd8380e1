"""Two replicas never run Pulumi for one resource at once."""

import asyncio
import signal
import time

import pytest

from kube.client import Client
from kube.kinds import DEPLOYMENT, LEASE
from reconcile_loop.runtime.lease import Lease, LeaseLostError
from sandbox.waiting import until
from tests.chaos.processes import command_line, end_workers, suspended_run
from tests.support import examples
from tests.support.cloud import Cloud

ELECTION = ("--leader-elect", "--leader-elect-lease-duration=6s")


def replica(sandbox, namespace):
    return Cloud(sandbox, namespace, *ELECTION, env={"POD_NAMESPACE": namespace})


def test_the_runs_of_a_leader_that_hangs_end_before_the_standby_leads(sandbox, namespace):
    with replica(sandbox, namespace) as leader:
        leader.install()
        with replica(sandbox, namespace) as standby:

            def holder():
                (lease,) = leader.list(LEASE)
                return lease["spec"]["holderIdentity"]

            first = holder()
            end_workers(leader.operator)
            leader.edit(deployment={"replicas": 3})
            run = suspended_run(leader.operator)
            leader.operator.process.send_signal(signal.SIGSTOP)
            try:
                assert standby.operator.runs() == 0
                until(lambda: holder() != first, "the standby to lead")
                assert not any(map(command_line, run.values()))
                standby.ready()
            finally:
                leader.operator.process.send_signal(signal.SIGCONT)

            assert standby.get(DEPLOYMENT)["spec"]["replicas"] == 3
            assert leader.operator.process.wait(60) == 1
            assert "leader election lost" in leader.operator.logs()


def test_a_leader_that_is_stopped_releases_its_lease_once_its_run_has_ended(sandbox, namespace):
    with replica(sandbox, namespace) as leader:

        def lease():
            return leader.list(LEASE)[0]["spec"]

        leader.apply(examples.inputs(), examples.neutron())
        run = suspended_run(leader.operator)
        leader.operator.process.terminate()
        until(lambda: leader.operator.records("stopping"), "the signal to arrive")
        held = lease()
        until(lambda: lease()["renewTime"] != held["renewTime"], "a renewal while the run lasts")
        assert lease()["holderIdentity"] == held["holderIdentity"] != ""

        run["cli"].resume()
        until(lambda: not lease().get("holderIdentity"), "the release")
        assert not any(map(command_line, run.values()))
        assert leader.operator.process.wait(60) == 0


async def test_a_busy_event_loop_keeps_the_lease_and_a_hung_one_loses_it(sandbox, namespace):
    def renewal():
        return sandbox.client.get(LEASE, namespace, "ours")["spec"]["renewTime"]

    def compute(seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            pass

    permits = []
    async with Client(sandbox.client.credentials) as client:
        lease = Lease(client, namespace, "ours", 3, permits.append)
        await lease.acquire()
        keeping = asyncio.create_task(lease.keep())
        await asyncio.sleep(0)
        compute(4)
        await asyncio.sleep(0.1)
        assert not keeping.done() and permits[-1] > time.monotonic()

        time.sleep(4 * 3 + 1)
        last = renewal()
        with pytest.raises(LeaseLostError):
            await asyncio.wait_for(keeping, 10)
        assert renewal() == last


@pytest.mark.long
def test_a_resource_with_as_many_options_as_a_spec_holds_is_installed_by_a_leader(sandbox, namespace):
    with replica(sandbox, namespace) as leader:
        leader.install(extraConfigSections=["plugin"], extraConfig={"plugin": {f"o{n}": "x" for n in range(19_000)}})
        assert leader.operator.process.poll() is None and "leader election lost" not in leader.operator.logs()


def test_each_shard_has_a_lease_of_its_own(sandbox, namespace):
    east, west = replica(sandbox, namespace), replica(sandbox, namespace)
    west.operator.flags.append("--shard-selector=tests/shard=none")
    with east, west:
        until(lambda: len(east.list(LEASE)) == 2, "two Leases")
        east.install()
        assert east.operator.runs() > west.operator.runs() == 0
