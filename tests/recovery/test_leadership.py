"""Two replicas never run Pulumi for one resource at once."""

import signal

from kube.kinds import DEPLOYMENT, LEASE
from sandbox.waiting import until
from tests.chaos.processes import command_line, suspended_run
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


def test_each_shard_has_a_lease_of_its_own(sandbox, namespace):
    east, west = replica(sandbox, namespace), replica(sandbox, namespace)
    west.operator.flags.append("--shard-selector=tests/shard=none")
    with east, west:
        until(lambda: len(east.list(LEASE)) == 2, "two Leases")
        east.install()
        assert east.operator.runs() > west.operator.runs() == 0
