import pytest

from components.workloads.pod_states import JOB_NAME
from kube.kinds import POD
from tests.planner import accidents
from tests.planner.bench import neutron


def ran(bench, name, end, report):
    status = {"name": "ovn-db-sync", "state": {"terminated": {"message": report}}}
    phase = "Succeeded" if end == "Complete" else "Failed"
    return bench.add_pod(name, {JOB_NAME: name}, phase, [status]).start_ovn_sync(name, end).run()


@pytest.mark.parametrize("suspend", [False, True])
def test_differences_show_until_a_run_finds_none(suspend):
    bench = ran(neutron(ovnDBSync={"suspend": suspend}).run(), "first", "Complete", "difference|port \x1b1\ntotal|4\n")
    for _ in range(2):
        assert bench.says("OVNDBSyncReady")[:2] == ("True", "OVNDBSyncFoundDifferences")
        assert (
            "Job first found differences between OVN and Neutron, which remain: port 1; and 3 more"
            in (bench.says("OVNDBSyncReady")[2])
        )
        accidents.lose_status(bench).run()
    assert [event.reason for event in bench.events].count("OVNDBSyncFoundDifferences") == 1
    assert ran(bench, "second", "Complete", "total|0\n").reason("OVNDBSyncReady") != "OVNDBSyncFoundDifferences"


def test_a_run_that_found_nothing_costs_no_further_list_of_pods():
    bench, asked = ran(neutron(ovnDBSync={}).run(), "first", "Complete", "total|0\n"), []
    listed = bench.view.listed
    bench.view.listed = lambda cluster, kind, *rest: asked.append(kind) or listed(cluster, kind, *rest)
    assert bench.run().ready and POD not in asked


def test_a_refused_repair_says_why():
    bench = ran(neutron(ovnDBSync={"syncMode": "repair"}).run(), "first", "Failed", "error|a repair would empty OVN\n")
    assert bench.says("OVNDBSyncReady")[2].endswith("failed, and changed nothing: a repair would empty OVN")
