"""Starting the provider at the same moment as the CLI, which would start it only after it has derived the state's key.

The CLI attaches to a running provider if `PULUMI_DEBUG_PROVIDERS` names its port. The provider chooses that port when
it has loaded, which is too late for the CLI's environment. So the CLI is given the port of a relay.
"""

import contextlib
import functools
import os
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

_LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def provider(program: Path, variables: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """For one CLI command that uses one provider: yields its variables. The provider ends with the block."""
    environment = {**os.environ, **variables}
    with (
        socket.create_server((_LOOPBACK, 0)) as listener,
        subprocess.Popen([program], env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
    ):
        assert process.stdout
        _in_background(_relay, listener, functools.cache(process.stdout.readline))
        try:
            yield {**variables, "PULUMI_DEBUG_PROVIDERS": f"kubernetes:{listener.getsockname()[1]}"}
        finally:
            process.kill()
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)


def _relay(listener: socket.socket, port: Callable[[], bytes]) -> None:
    with contextlib.suppress(OSError):
        while True:
            near = listener.accept()[0]
            try:
                far = socket.create_connection((_LOOPBACK, int(port())))
            except (OSError, ValueError):  # the provider has died, and the CLI will say so
                near.close()
            else:
                _in_background(_join, near, far)


def _join(near: socket.socket, far: socket.socket) -> None:
    with near, far:
        back = _in_background(_copy, far, near)
        _copy(near, far)
        back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _in_background(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
