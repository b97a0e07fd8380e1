"""A loopback relay between the operators and an API server, so that their connections can be cut."""

import asyncio
from urllib.parse import urlsplit

from kube.blocking import run
from tests.delivery.relay import forward


class Relay:
    def __init__(self, sandbox):
        self._server_url, self._writers = sandbox.client.credentials.server, set()
        self._listener = run(asyncio.start_server(self._carry, "127.0.0.1", 0))
        url = f"https://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        self.kubeconfig = sandbox.processes.folder / "relayed-kubeconfig"
        self.kubeconfig.write_text(sandbox.kubeconfig.read_text().replace(self._server_url, url))

    def cut(self, *, for_good=False):
        """Returns how many connections there were."""

        async def abort():
            if for_good:
                self._listener.close()
            for writer in self._writers:
                writer.transport.abort()
            return len(self._writers)

        return run(abort())

    async def _carry(self, reader, writer):
        self._writers.add(writer)
        await forward(str(urlsplit(self._server_url).port), reader, writer)
        self._writers.discard(writer)
