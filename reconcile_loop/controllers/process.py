"""The operator process: its servers, the election, the loop, and an orderly end."""

import asyncio
import hashlib
import logging
import os
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kube.client import Client
from kube.credentials import Credentials, pod_namespace
from neutron_base.errors import UserError
from reconcile_loop.controllers import webhooks
from reconcile_loop.controllers.loop import Loop
from reconcile_loop.controllers.manager import Manager
from reconcile_loop.controllers.options import Options
from reconcile_loop.runtime import metrics, servers, tuning
from reconcile_loop.runtime.lease import Lease
from reconcile_loop.runtime.tls_server import serve_tls
from stacks import toolchain
from stacks.engine.pool import Engine
from stacks.internals import folders
from stacks.internals.folders import Backend

log = logging.getLogger(__name__)

_LEASE = "neutron.openstack.c5c3.io"
_SHUTDOWN_SECONDS = 25.0


def _short_digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:10]


def lease_name(shard_selector: str) -> str:
    return f"{_LEASE}-{_short_digest(shard_selector)}" if shard_selector else _LEASE


class Process:
    def __init__(self, options: Options, credentials: Credentials) -> None:
        self._options, self._credentials = options, credentials
        self._loop: Loop | None = None
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        """Until SIGTERM or SIGINT. Raises `UserError` if it cannot start, or loses its Lease."""
        options = self._options
        tuning.tune()
        engine = self._engine() if options.enable_controllers else None
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._signalled)
        async with AsyncExitStack() as stack:
            client = await stack.enter_async_context(Client(self._credentials, on_call=metrics.count_call))
            if options.enable_webhooks and (address := options.webhook_bind_address):
                await stack.enter_async_context(
                    serve_tls(webhooks.application(client), *address, options.webhook_cert_dir)
                )
            if address := options.metrics_bind_address:
                await stack.enter_async_context(servers.serve(servers.metrics_application(), address))
            if address := options.health_probe_bind_address:  # last, so that it answers only once the others do
                health = servers.health_application(lambda: self._loop.trouble() if self._loop else None)
                await stack.enter_async_context(servers.serve(health, address))
            await (self._control(engine, client) if engine else self._stopping.wait())
        log.info("stopped")

    def _signalled(self) -> None:
        if self._stopping.is_set():
            os._exit(1)  # the workers see their pipes close, and end what they started
        log.info("stopping")
        self._stopping.set()

    @property
    def _state_dir(self) -> Path:
        options = self._options
        states = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "pulumi-neutron"
        scope = _short_digest(self._credentials.server, options.namespace, options.shard_selector)
        return (options.state_dir or states / scope).absolute()

    def _engine(self) -> Engine:
        options, folder = self._options, self._state_dir
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            passphrase = folders.passphrase_for(folder)
        except OSError as error:
            raise UserError(f"cannot use the state folder {folder}: {error.strerror}; set --state-dir") from None
        url = options.backend_url or folders.local_url(folder)
        backend = Backend(folder, url, options.secrets_provider, options.run_timeout, passphrase)
        return Engine(toolchain.ensure(log.info), backend, options.max_concurrent_reconciles, metrics.count_operation)

    async def _control(self, engine: Engine, client: Client) -> None:
        """On a signal the passes may finish, while the Lease is still renewed. On any failure the runs end at once."""
        lease = self._lease(engine, client) if self._options.leader_elect else None
        leading = asyncio.create_task(self._lead(engine, lease))
        stopping = asyncio.create_task(self._stopping.wait())
        try:
            await asyncio.wait([leading, stopping], return_when=asyncio.FIRST_COMPLETED)
            if leading.done():
                engine.close()
                leading.result()
        finally:
            if self._loop:
                await self._loop.stop(0 if leading.done() else _SHUTDOWN_SECONDS)
            for task in (leading, stopping):
                task.cancel()
            await asyncio.wait([leading, stopping])
            engine.close()
            if lease:
                await lease.release()

    def _lease(self, engine: Engine, client: Client) -> Lease:
        name, duration = lease_name(self._options.shard_selector), self._options.leader_elect_lease_duration
        return Lease(client, pod_namespace() or self._credentials.namespace, name, duration, engine.permit)

    async def _lead(self, engine: Engine, lease: Lease | None) -> None:
        tasks = []
        if lease:
            await lease.acquire()
            tasks.append(asyncio.create_task(lease.keep()))
        tasks.append(asyncio.create_task(self._work(engine)))
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _work(self, engine: Engine) -> None:
        async with _alone_in(self._state_dir):
            self._loop = Loop(Manager(self._options, self._credentials, engine))
            await self._loop.run()


@asynccontextmanager
async def _alone_in(folder: Path) -> AsyncIterator[None]:
    lock, told = FileLock(folder / "lock"), False
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not told:
                log.warning("waiting for another operator process to leave the state folder %s", folder)
            told = True
            await asyncio.sleep(0.5)
    try:
        yield
    finally:
        lock.release()
