"""A suspended resource writes no record, so it may enter no phase of a restore."""

import pytest

from components.plan.outcome import NEXT_PASS
from components.revisions.record import content_of
from crds.annotations import BACK_UP, RESTORE
from kube.kinds import CONFIG_MAP
from kube.objects import dig
from tests.planner.dumps import backed_up
from tests.support.examples import RELEASE_2

REQUESTS = {
    "restore": lambda bench: bench.annotate({RESTORE: "dump-1#1"}),
    "upgrade": lambda bench: bench.edit(**RELEASE_2),
    "backup": lambda bench: bench.annotate({BACK_UP: "2"}),
}


@pytest.mark.parametrize("asked", REQUESTS)
def test_suspending_after_any_pass_leaves_the_operator_idle_and_resuming_ends_it(asked):
    bench = REQUESTS[asked](backed_up().annotate({BACK_UP: "1"}).run())
    for _ in range(40):
        status = bench.edit(suspend=True).run().status
        recorded = content_of(bench.get(CONFIG_MAP, "record.neutron.neutron"))
        bench.view.now += 1
        assert bench.plan().after != NEXT_PASS and bench.plan().status == status and not bench.writes
        assert dig(status, "restore", "phase") == dig(recorded, "restore", "phase")
        if not bench.edit(suspend=False).step():
            break
    assert bench.ready and dig(bench.status, "restore", "phase") == ("Complete" if asked == "restore" else None)
