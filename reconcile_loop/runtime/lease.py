"""Leader election on a Lease, compatible with client-go's: the Go operator and this one never lead at once."""

import asyncio
import contextlib
import logging
import math
import socket
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime

from kube.blocking import background_loop
from kube.client import Client
from kube.errors import ApiError, KubeError
from kube.kinds import LEASE, Json
from kube.objects import dig, merged
from neutron_base.errors import UserError
from reconcile_loop.runtime import metrics

log = logging.getLogger(__name__)

_RELEASED = {"holderIdentity": "", "leaseDurationSeconds": 1}
# The holder counts as hung once its event loop has stood still for this many durations of the Lease.
_HUNG_AFTER = 4


class LeaseLostError(UserError):
    """The process must end."""


class Lease:
    """A rival waits until the Lease has stood still for `duration` on its own clock. The holder stops after two thirds.

    `on_renew` hears, on the holder's event loop, the monotonic time until which the holder may work.
    """

    def __init__(
        self, client: Client, namespace: str, name: str, duration: float, on_renew: Callable[[float], None]
    ) -> None:
        self._client, self._namespace, self._name, self._on_renew = client, namespace, name, on_renew
        self._duration, self._grace, self._retry = duration, duration * 2 / 3, duration * 2 / 15
        self.identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._seen: tuple[Json, float] = ({}, 0.0)
        self._until = self._heartbeat = 0.0
        self._complaint = ""

    async def acquire(self) -> None:
        metrics.LEADER.labels(self._name).set(0)
        log.info("waiting for the Lease %s/%s", self._namespace, self._name)
        while not await self._try(self._client):
            await asyncio.sleep(self._retry)
        self._on_renew(self._until)
        metrics.LEADER.labels(self._name).set(1)
        log.info("leading", extra={"identity": self.identity})

    async def keep(self) -> None:
        """Never returns; raises `LeaseLostError`. Another thread renews, so a busy event loop costs no Lease."""
        self._heartbeat = time.monotonic()
        renewing = asyncio.run_coroutine_threadsafe(self._renew(asyncio.get_running_loop()), background_loop())
        ended = asyncio.wrap_future(renewing)
        try:
            while not ended.done():
                self._heartbeat = time.monotonic()
                await asyncio.wait([ended], timeout=self._retry)
        finally:
            renewing.cancel()
        ended.result()
        raise LeaseLostError(f"leader election lost: the Lease {self._namespace}/{self._name} was not renewed in time")

    async def _renew(self, holder: asyncio.AbstractEventLoop) -> None:
        """Returns when the holder may no longer work. A client serves one event loop, so this has its own."""
        async with Client(self._client.credentials, on_call=metrics.count_call) as client:
            with contextlib.suppress(TimeoutError):
                while time.monotonic() < self._until:
                    async with asyncio.timeout(self._until - time.monotonic()):
                        await asyncio.sleep(self._retry)
                        if (stalled := time.monotonic() - self._heartbeat) > _HUNG_AFTER * self._duration:
                            log.error("giving up the Lease, since the event loop has hung for %.0f s", stalled)
                            return
                        if await self._try(client):
                            holder.call_soon_threadsafe(self._on_renew, self._until)

    async def release(self) -> None:
        """Lets a rival lead at once, so call it only when all work has ended. After a failure the rival just waits."""
        with contextlib.suppress(TimeoutError, KubeError):
            async with asyncio.timeout(self._retry):
                while lease := await self._client.get(LEASE, self._namespace, self._name):
                    if dig(lease, "spec", "holderIdentity") != self.identity:
                        return
                    with contextlib.suppress(ApiError):  # our last renewal may still have been on its way
                        await self._client.replace(merged(lease, {"spec": _RELEASED}))
                        log.info("released the Lease")
                        return
                    await asyncio.sleep(self._retry / 10)

    async def _try(self, client: Client) -> bool:
        started = time.monotonic()
        try:
            lease = await client.get(LEASE, self._namespace, self._name)
            spec = (lease or {}).get("spec") or {}
            # Whoever held a Lease that was deleted may still be working, and is waited out like a silent holder.
            if not self._free(spec if lease else self._seen[0] | {"renewTime": None}):
                self._until = 0.0
                return False
            if lease:
                await client.replace(lease | {"spec": self._claim(spec)})
            else:
                metadata = {"name": self._name, "namespace": self._namespace}
                claim = self._claim(spec) | {"leaseTransitions": 0}
                await client.create(
                    {"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": metadata, "spec": claim}
                )
        except KubeError as error:
            if str(error) != self._complaint and not (isinstance(error, ApiError) and error.status == 409):
                log.error("cannot take or renew the Lease: %s", error)
            self._complaint = str(error)
            return False
        self._until = started + self._grace
        return True

    def _free(self, spec: Json) -> bool:
        if spec != self._seen[0]:
            self._seen = (spec, time.monotonic())
        expired = time.monotonic() - self._seen[1] > spec.get("leaseDurationSeconds", self._duration)
        return expired or spec.get("holderIdentity", "") in ("", self.identity)

    def _claim(self, spec: Json) -> Json:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        claim = {"holderIdentity": self.identity, "leaseDurationSeconds": math.ceil(self._duration), "renewTime": now}
        if spec.get("holderIdentity") != self.identity:
            claim |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", 0) + 1}
        return spec | claim
