"""One resource's health probe, and how long its answer counts."""

from collections.abc import Mapping

import aiohttp

from components.plan.view import Probe
from kube.client import transport_errors
from reconcile_loop.runtime.cluster import WatchedCluster
from stacks import api_health
from stacks.api_health import EXCERPT, TIMEOUT

_TRUSTED_SECONDS = 30.0


class ApiProber:
    """A success is reused for a while, unless the API's pods change. A failure never is.

    `pods` is any text that changes when they do.
    """

    def __init__(self) -> None:
        self._success: tuple[Probe, float, str] | None = None
        self._failures = 0

    def cached(self, now: float, pods: str) -> Probe | None:
        if not self._success:
            return None
        probe, time, asked = self._success
        return probe if 0 <= now - time < _TRUSTED_SECONDS and asked == pods else None

    @property
    def retry_after(self) -> float | None:
        """No watch tells that an API has come up, so the first failures are followed up quickly."""
        return min(0.25 * 2.0 ** min(self._failures, 8), TIMEOUT) if self._failures else None

    async def ask(
        self, cluster: WatchedCluster, namespace: str, service: str, port: int, now: float, pods: str
    ) -> Probe:
        async def get(path: str, headers: Mapping[str, str]) -> tuple[int, bytes]:
            if not cluster.name and cluster.client.credentials.in_cluster:
                return await _get(f"http://{service}.{namespace}.svc:{port}/{path}", headers)
            return await cluster.guard(
                api_health.through_proxy(cluster.client, namespace, service, port, path, headers)
            )

        probe = await api_health.ask(get)
        self._success = (probe, now, pods) if probe.healthy else None
        self._failures = 0 if probe.healthy else self._failures + 1
        return probe


async def _get(url: str, headers: Mapping[str, str]) -> tuple[int, bytes]:
    with transport_errors(url):
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT)) as session,
            session.get(url, headers=headers, allow_redirects=False) as answer,
        ):
            return answer.status, await answer.content.read(EXCERPT)
