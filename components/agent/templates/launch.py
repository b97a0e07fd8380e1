"""Runs the agent's program, given with its arguments, so that it can share its node's namespaces with another agent.

Neutron assumes one agent on a node. If its code has other names than are used here, the program runs as it is.
"""

import contextlib
import logging
import os
import runpy
import shutil
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

LAST_ERROR = Path(os.environ.get("TMPDIR", "/tmp"), "last-error")
PAUSES = (0.5, 1, None)
LONGEST_START_SECONDS = 60


def stop_stranded_haproxy(neutron: Any, agent: Any, port: Any) -> None:
    """After the other agent has removed a namespace, this one would keep its haproxy there, and start no other."""
    with contextlib.suppress(Exception):
        driver = neutron.metadata_driver.MetadataDriver
        network = neutron.ovn_utils.get_network_name_from_datapath(port.datapath)
        namespace, inside = Path(f"/run/netns/ovnmeta-{network}"), Path(f"/proc/{driver.monitors[network].pid}/ns/net")
        if not (namespace.exists() and namespace.samefile(inside)):
            driver.destroy_monitored_metadata_proxy(agent._process_monitor, network, agent.conf, None)


def shared(neutron: Any, provision: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def provision_datapath(agent: Any, port: Any) -> None:
        # neutron-ovn-agent gets ports before it has read its chassis. It would remove their namespaces as unused.
        while getattr(agent, "_chassis", "") is None:
            time.sleep(0.1)
        # Both agents make a new network's interface at the same moment. One fails, and would never try again.
        for pause in PAUSES:
            stop_stranded_haproxy(neutron, agent, port)
            try:
                provision(agent, port)
                break
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                # A conflict is a RuntimeError of Neutron's, an OSError or a NetlinkError.
                if pause is None or isinstance(error, ValueError | LookupError | TypeError | AttributeError):
                    with contextlib.suppress(OSError):
                        LAST_ERROR.write_text(cause)
                    raise
                logging.getLogger(neutron.__name__).warning("Provisioning again after %s", cause)
                time.sleep(pause)
        stop_stranded_haproxy(neutron, agent, port)

    return provision_datapath


def answer_first(neutron: Any) -> None:
    """A haproxy takes its share of the requests at once, so none is started before the agent answers them."""
    proxy, event = neutron.metadata_server.UnixDomainMetadataProxy, neutron.PortBindingEvent
    serve, handle, serving = proxy.wait, event.run, threading.Event()

    def wait(self: Any) -> None:
        serving.set()
        serve(self)

    def run(*arguments: Any) -> None:
        serving.wait(LONGEST_START_SECONDS)
        serving.set()
        handle(*arguments)

    proxy.wait, event.run = wait, run


if __name__ == "__main__":
    del sys.argv[0]
    if not (program := shutil.which(sys.argv[0])):
        sys.exit(f"the image has no {sys.argv[0]} on its PATH")
    try:
        # First, since the program chooses its concurrency library before it imports the agent.
        main = runpy.run_path(program)["main"]
    except (SyntaxError, ValueError, KeyError):  # a wrapper of the image's own
        os.execv(program, sys.argv)
    with contextlib.suppress(ImportError, AttributeError):
        module = import_module("neutron.agent.ovn.metadata.agent")
        module.MetadataAgent.provision_datapath = shared(module, module.MetadataAgent.provision_datapath)
        answer_first(module)
    sys.exit(main())
