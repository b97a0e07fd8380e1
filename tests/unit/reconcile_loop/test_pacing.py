"""Passes start no faster than those under way get on, and one that only waits holds up no other."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from components.plan.view import OwnerKey
from components.workloads.pod_states import JOB_NAME
from kube.kinds import JOB, POD
from reconcile_loop.controllers.passes.cached_view import CachedView
from reconcile_loop.controllers.passes.health import ApiProber
from reconcile_loop.controllers.passes.listings import Listings
from reconcile_loop.runtime.cluster import WatchedCluster
from tests.targets.in_process import manager_with_server

PASSES = 300
OWNER = OwnerKey("Neutron", "cloud", "neutron")


@asynccontextmanager
async def two_clusters(seconds_for_jobs=0.05):
    """A manager whose own cluster and whose target answer each call after a moment."""

    def answer(request):
        return asyncio.sleep(seconds_for_jobs if request.path.endswith("/jobs") else 0.05)

    async with manager_with_server(answer) as manager:
        login = manager.clusters.management.client.credentials
        manager.clusters._clusters["target"] = WatchedCluster("target", login, None, manager.clusters._hooks)
        yield manager


async def most_at_once(manager, cluster, work):
    """Of so many passes that are woken together."""
    running, counts = set(), []

    async def one_pass(number):
        await manager.pace(cluster)
        running.add(number)
        counts.append(len(running))
        await work()
        running.remove(number)

    await asyncio.wait_for(asyncio.gather(*map(one_pass, range(PASSES))), 30)
    return max(counts)


def read_jobs(manager, cluster):
    view = CachedView(manager, OWNER, cluster, ApiProber(), {}, Listings())
    return view.resolve(lambda: view.related(cluster, JOB, OWNER))


@pytest.mark.parametrize("cluster", ["", "target"])
async def test_passes_do_not_pile_up_behind_a_slow_api_server(cluster):
    async with two_clusters() as manager:
        client = manager.clusters.get(cluster).client
        assert await most_at_once(manager, cluster, lambda: client.send("GET", "/version")) < 40


@pytest.mark.parametrize("cluster", ["", "target"])
async def test_passes_do_not_pile_up_behind_the_first_list_of_a_kind(cluster):
    async with two_clusters(seconds_for_jobs=0.5) as manager:
        assert await most_at_once(manager, cluster, lambda: read_jobs(manager, cluster)) < 40


async def test_a_target_whose_list_hangs_holds_up_no_pass_elsewhere():
    async with two_clusters(seconds_for_jobs=3600) as manager:
        stuck = asyncio.create_task(most_at_once(manager, "target", lambda: read_jobs(manager, "target")))
        await most_at_once(manager, "", lambda: asyncio.sleep(0))
        assert not stuck.done()
        stuck.cancel()


async def test_any_number_of_passes_may_wait_for_something_else():
    async with two_clusters() as manager:
        assert await most_at_once(manager, "", asyncio.Barrier(PASSES).wait) == PASSES


async def test_a_jobs_pods_are_listed_anew_within_a_pass_only_if_the_job_has_changed():
    asked = []

    def answer(request):
        asked.append(request.path)
        return asyncio.sleep(0)

    async with manager_with_server(answer) as manager:
        view = CachedView(manager, OWNER, "", ApiProber(), {}, Listings())

        async def lists():
            await view.resolve(lambda: view.listed("", POD, "cloud", {JOB_NAME: ["sync"]}))
            return sum(path.endswith("/pods") for path in asked)

        assert [await lists(), await lists()] == [1, 1]
        metadata = {"namespace": "cloud", "name": "sync", "uid": "1", "resourceVersion": "99999"}
        job = {"apiVersion": JOB.api_version, "kind": JOB.name, "metadata": metadata}
        manager.clusters.management.store(JOB, "cloud").observe(job)
        assert [await lists(), await lists()] == [2, 2]
