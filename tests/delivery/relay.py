"""Carries connections into and out of a network namespace. Each argument is FROM=TO: a loopback port or a socket."""

import asyncio
import contextlib
import sys
from functools import partial


async def join(near, far):
    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()

    await asyncio.gather(copy(near[0], far[1]), copy(far[0], near[1]))


async def forward(to, reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        far = asyncio.open_connection("127.0.0.1", int(to)) if to.isdigit() else asyncio.open_unix_connection(to)
        await join((reader, writer), await far)


async def main(routes):
    for source, to in (route.split("=") for route in routes):
        if source.isdigit():
            await asyncio.start_server(partial(forward, to), "127.0.0.1", int(source))
        else:
            await asyncio.start_unix_server(partial(forward, to), source)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
