"""Settings of the interpreter, for a process that holds many idle connections and decodes much JSON."""

import gc
from asyncio import sslproto

_TLS_RECORD = 16 * 1024


def tune() -> None:
    # By default each TLS connection, and so each watch, keeps a read buffer of 256 KiB.
    sslproto.SSLProtocol.max_size = _TLS_RECORD
    # The modules never die. A collection stops the loop, so the young ones are kept short and the full ones rare.
    gc.freeze()
    gc.set_threshold(3000, 3, 100)
