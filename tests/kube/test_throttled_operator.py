"""The operator and Pulumi reach the API server only through a proxy, and a share of their calls is refused."""

import json
from collections import Counter

import aiohttp
import pytest
from aiohttp import web

from kube.blocking import run
from tests.kube.mock_server import kubeconfig, refusal
from tests.support.cloud import Cloud

SERVER = "http://api.cluster.test"  # a name that only the proxy knows
PASSED_ON = ("Accept", "Content-Type", "If-None-Match", "ETag")


class ThrottlingProxy:
    def __init__(self, credentials):
        self._credentials, self._calls = credentials, Counter()
        self.refused, self.strays = Counter(), []

    async def start(self):
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._credentials.tls, limit=0), timeout=aiohttp.ClientTimeout()
        )
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self):
        await self._runner.cleanup()
        await self._session.close()

    async def _handle(self, request):
        if f"http://{request.host}" != SERVER:
            self.strays.append(request.host)
            return refusal(502)
        caller = "operator" if request.headers["User-Agent"] == "neutron-operator" else "provider"
        self._calls[caller] += 1
        if self._calls[caller] % 20 == 5:
            self.refused[caller] += 1
            return refusal(429, "1")
        headers = _passed_on(request.headers) | self._credentials.authorization()
        body = await request.read() or None  # an empty one would get a content type that discovery refuses
        url = self._credentials.server + str(request.rel_url)
        async with self._session.request(request.method, url, headers=headers, data=body) as answer:
            response = web.StreamResponse(status=answer.status, headers=_passed_on(answer.headers))
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
            return response


def _passed_on(headers):
    return {name: headers[name] for name in PASSED_ON if name in headers}


@pytest.fixture
def proxy(sandbox):
    running = ThrottlingProxy(sandbox.client.credentials)
    run(running.start())
    yield running
    run(running.stop())


def test_an_install_converges(sandbox, namespace, proxy, tmp_path):
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig(SERVER) | {"apiVersion": "v1", "kind": "Config"}))
    variables = {"http_proxy": proxy.url, "https_proxy": proxy.url, "no_proxy": ".svc,192.0.2.0/24"}
    variables |= {name.upper(): value for name, value in variables.items()}
    with Cloud(sandbox, namespace, kubeconfig=tmp_path / "kubeconfig", env=variables) as cloud:
        cloud.install()
        assert not [record for record in cloud.operator.records() if record["level"] == "error"]
    assert (set(proxy.refused), proxy.strays) == ({"operator", "provider"}, [])
