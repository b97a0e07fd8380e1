"""`status --watch` against a server that goes away and comes back."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox.waiting import until
from tests.planner.bench import neutron


@contextlib.contextmanager
def serving(resource, port=0):
    class Lists(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            items = [resource] if "/neutrons?" in self.path else []
            self.wfile.write(json.dumps({"metadata": {}, "items": items}).encode())

    with ThreadingHTTPServer(("127.0.0.1", port), Lists) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.mark.parametrize("terminal", [False, True], ids=["piped", "in a terminal"])
def test_a_watch_outlasts_a_restart_and_ends_on_ctrl_c(tmp_path, terminal):
    resource, chunks = neutron("minimal").run().resource, []
    ours, theirs = pty.openpty() if terminal else os.pipe()

    def collect():
        with contextlib.suppress(OSError):
            chunks.extend(iter(lambda: os.read(ours, 65536), b""))

    def said():
        return b"".join(chunks).decode(errors="replace")

    with contextlib.ExitStack() as stack:
        with serving(resource) as port:
            kubeconfig = {
                "current-context": "a",
                "contexts": [{"name": "a", "context": {"cluster": "a"}}],
                "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{port}"}}],
            }
            (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
            watching = subprocess.Popen(
                [sys.executable, "-m", "neutronctl", "status", "--watch", "--kubeconfig", tmp_path / "kubeconfig"],
                stdout=theirs,
                stderr=subprocess.PIPE,
                env=os.environ | {"TERM": "xterm", "COLUMNS": "200"},
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
            )
            stack.callback(watching.kill)
            os.close(theirs)
            threading.Thread(target=collect, daemon=True).start()
            until(lambda: "2026.1" in said(), "the first table")
        until(lambda: "cannot reach" in said(), "the outage")
        with serving(resource, port):
            until(lambda: "2026.1" in said().rpartition("cannot reach")[2], "the table to come back")
            watching.send_signal(signal.SIGINT)
            assert (watching.communicate(timeout=20)[1].strip(), watching.returncode) == (b"", 130)
    os.close(ours)
    assert ("\x1b" in said()) == terminal
    assert terminal or said().count("NAMESPACE") == said().count("# 20") == 3
