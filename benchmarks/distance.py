"""A target cluster that is far away: the same API server, behind a loopback relay that delays every byte."""

import asyncio
import contextlib
import time
from functools import partial
from urllib.parse import urlsplit

from benchmarks import changes
from benchmarks.support import clouds
from benchmarks.support.report import Samples
from benchmarks.support.rig import Rig
from kube.blocking import run
from kube.kinds import NEUTRON, SECRET
from sandbox.waiting import until

_NAME = "distant"
_ROUND_TRIP = 0.08


def measure(rig: Rig) -> None:
    server = rig.client.credentials.server
    relay = run(asyncio.start_server(partial(_carry, urlsplit(server).port), "127.0.0.1", 0))
    relayed = f"https://127.0.0.1:{relay.sockets[0].getsockname()[1]}"
    rig.register(_NAME, rig.sandbox.kubeconfig.read_text().replace(server, relayed))
    rig.install(*clouds.cloud(_NAME, changes.NAME, targetClusterRef={"name": _NAME}))
    changes.settled_edit(rig)

    rounds = [(changes.settled_edit(rig), changes.settled_edit(rig, _NAME)) for _ in range(9)]
    near, far = map(Samples, zip(*rounds, strict=True))
    trips = (far.median - near.median) / _ROUND_TRIP
    result = f"{far}: bare ({near.median:.2f} s) and {trips:.1f} round trips"
    rig.report.add("Spec edit on a target 80 ms away", result, "bare and 10 round trips", trips <= 10)

    rig.client.delete(NEUTRON, _NAME, changes.NAME)
    until(lambda: not rig.client.list(NEUTRON, _NAME), "the distant Neutron to go")
    rig.client.delete(SECRET, "c5c3-clusters", _NAME)
    relay.get_loop().call_soon_threadsafe(relay.close)


async def _carry(port: int | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    await asyncio.sleep(_ROUND_TRIP)  # TCP's handshake
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(_copy_late(reader, far_writer), _copy_late(far_reader, writer))


async def _copy_late(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    on_the_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def deliver() -> None:
        with contextlib.closing(writer):
            while (chunk := await on_the_way.get())[1]:
                await asyncio.sleep(chunk[0] - time.monotonic())
                writer.write(chunk[1])

    delivering = asyncio.create_task(deliver())
    with contextlib.suppress(OSError):
        while data := await reader.read(1 << 16):
            on_the_way.put_nowait((time.monotonic() + _ROUND_TRIP / 2, data))
    on_the_way.put_nowait((0, b""))
    await delivering
