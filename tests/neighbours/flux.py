"""Flux's source-controller and kustomize-controller, following a Git repository on loopback."""

import gzip
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kube.kinds import Kind
from kube.objects import condition
from neutronctl.doctor.flux import KUSTOMIZATION
from sandbox.real.cloud import manifest
from sandbox.waiting import until
from tests.neighbours.programs import go_program, go_source

NAMESPACE, NAME = "flux-system", "cloud"
GIT_REPOSITORY = Kind("source.toolkit.fluxcd.io/v1", "GitRepository", "gitrepositories")
CONTROLLERS = ("source-controller", "kustomize-controller")


class _UploadPack(BaseHTTPRequestHandler):
    """The two calls of Git's smart HTTP protocol that a clone makes."""

    def do_GET(self):
        self._answer("advertisement", b"001e# service=git-upload-pack\n0000" + self._git(b"", "--advertise-refs"))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._answer("result", self._git(gzip.decompress(body) if self.headers["Content-Encoding"] else body))

    def _git(self, request, *flags):
        command = ["git", "upload-pack", "--stateless-rpc", *flags, self.server.folder]
        return subprocess.run(command, input=request, capture_output=True).stdout

    def _answer(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        """It is asked every second."""


class Flux:
    def __init__(self, sandbox, folder):
        self._sandbox, self.folder = sandbox, folder
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _UploadPack)
        self._server.folder = folder
        self.git("init", "--quiet", "--initial-branch=main")

    def __enter__(self):
        sandbox, processes = self._sandbox, self._sandbox.processes
        programs = [go_program("flux", name) for name in CONTROLLERS]
        for name in CONTROLLERS:
            crds = go_source("flux", f"github.com/fluxcd/{name}") / "config/crd/bases"
            sandbox.kubectl("apply", "--server-side", f"--filename={crds}")
            sandbox.kubectl("wait", "--for=condition=Established", f"--filename={crds}")
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        address, artifacts = f"127.0.0.1:{processes.reserve_port()}", processes.folder / "artifacts"
        artifacts.mkdir()
        storage = [f"--storage-path={artifacts}", f"--storage-addr={address}", f"--storage-adv-addr={address}"]
        variables = {
            "KUBECONFIG": str(sandbox.kubeconfig),
            "RUNTIME_NAMESPACE": NAMESPACE,
            "TMPDIR": str(processes.folder),
        }
        self._controllers = [
            processes.spawn(name, [program, "--metrics-addr=0", "--health-addr=0", *flags], env=variables)
            for name, program, flags in zip(CONTROLLERS, programs, (storage, []), strict=True)
        ]
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def follow(self, kustomization):
        """With the intervals cut to seconds."""
        source = {"url": f"http://127.0.0.1:{self._server.server_port}/cloud", "ref": {"branch": "main"}}
        spec = kustomization["spec"] | {"interval": "3s"}
        documents = [
            manifest(GIT_REPOSITORY, NAME, spec=source | {"interval": "1s"}),
            manifest(KUSTOMIZATION, NAME, spec=spec),
        ]
        self._sandbox.apply(documents, NAMESPACE)

    def git(self, *arguments):
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
        command = ["git", *identity, *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout.strip()

    @property
    def kustomization(self):
        for controller in self._controllers:
            controller.check()
        return self._sandbox.client.get(KUSTOMIZATION, NAMESPACE, NAME)

    def verdict(self):
        """Its condition `Ready`, if that is True or False and speaks of the newest commit."""
        live, head = self.kustomization, self.git("rev-parse", "HEAD")
        ready, status = condition(live, "Ready") or {}, live.get("status", {})
        done = {"True": "lastAppliedRevision", "False": "lastAttemptedRevision"}.get(ready.get("status"))
        return ready if status.get(done, "").endswith(head) else None

    def says(self, status):
        def said():
            return (found := self.verdict()) and found["status"] == status and found["message"]

        return until(said, lambda: f"Flux to say {status}; {json.dumps(self.kustomization.get('status'))}", 180)

    def apply_again(self):
        token = str(hash(self.kustomization["metadata"]["resourceVersion"]))
        request = {"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}}
        self._sandbox.client.patch(KUSTOMIZATION, NAMESPACE, NAME, request)
        until(lambda: self.kustomization["status"].get("lastHandledReconcileAt") == token, "Flux's next apply")
