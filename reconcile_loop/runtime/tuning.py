"""Settings of the interpreter, for a process that holds many idle connections and decodes much JSON."""

import gc
import sys
from asyncio import sslproto
from collections.abc import Iterator
from contextlib import contextmanager

_TLS_RECORD = 16 * 1024


def tune() -> None:
    # By default each TLS connection, and so each watch, keeps a read buffer of 256 KiB.
    sslproto.SSLProtocol.max_size = _TLS_RECORD
    # The modules never die. A collection stops the loop, so the young ones are kept short and the full ones rare.
    gc.freeze()
    gc.set_threshold(3000, 3, 100)
    # After each system call, the loop waits this long for a thread that computes.
    sys.setswitchinterval(0.001)


@contextmanager
def without_collections() -> Iterator[None]:
    """For work with many objects that all die at its end. Collections would age them, and bring on a full one."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
