"""Reaching the claim of `spec.backup`: a Job mounts it, and scripts run in its pod. The operator has no part in it."""

import contextlib
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator

import click

from components.neutron.context import NeutronContext
from components.neutron.database.backup import manifests
from components.neutron.database.backup.runs import missing_claim
from components.plan.settings import Settings
from components.plan.view import cluster_of
from components.workloads.pod_states import JOB_NAME, explained, has_ended, has_started
from crds import admission
from kube import rbac
from kube.blocking import run
from kube.errors import KubeError
from kube.execution import execute
from kube.kinds import EVENT, JOB, POD, Json
from kube.objects import merged
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.clusters import RegisteredClusters
from neutronctl.common.formatting import title

# Over a WebSocket, `exec` is a GET. Newer servers ask for `create` as well.
_RIGHTS = (
    rbac.Grant(JOB.group, JOB.plural, ("create", "delete")),
    rbac.Grant("", POD.plural, ("list",)),
    rbac.Grant("", f"{POD.plural}/exec", ("get", "create")),
)
_START_SECONDS = 300
_PAUSE = 0.3


class Claim:
    def __init__(self, resource: Json, view: RegisteredClusters) -> None:
        try:
            spec = admission.neutron_spec(resource)
        except ValueError:
            raise UserError(f"the spec of {title(resource)} is not valid; see `neutronctl status`") from None
        if spec.backup is None:
            raise UserError(f"{title(resource)} has no spec.backup, which names the claim for its dumps")
        view.verify([resource])
        if why := view.unavailable(cluster_of(resource)):
            raise UserError(why)
        self._ctx, self._block = NeutronContext(resource, spec, view, Settings(), {}), spec.backup
        self._client, self._pod = view.client(cluster_of(resource)), Json()
        self.name, self.variables = spec.backup.claim_name, manifests.claim_variables(self._ctx, spec.backup)

    @contextlib.contextmanager
    def mounted(self, timeout: float, *, writable: bool) -> Iterator[None]:
        """If this process dies, the Job ends by itself after `timeout`."""
        self._check()
        namespace, name = self._ctx.namespace, f"{self._ctx.name[:40]}-{manifests.COPY}-{secrets.token_hex(3)}"
        job = manifests.copy_job(self._ctx, self._block, name, max(round(timeout), 1), writable=writable)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        deadline = time.monotonic() + timeout
        try:
            made = self._client.create(merged(job, {"metadata": {"namespace": namespace}}))
            self._pod = self._started(made["metadata"], min(timeout, _START_SECONDS))
            yield
        except UserError as error:
            if self._pod and time.monotonic() > deadline:
                raise UserError(f"gave up after {timeout:g} s; raise --timeout ({error})") from None
            raise
        finally:
            with contextlib.suppress(KubeError):
                self._client.delete(JOB, namespace, name)

    def _check(self) -> None:
        ctx, cluster = self._ctx, self._ctx.owner.cluster
        if denied := run(rbac.denied(self._client.asynchronous, _RIGHTS, ctx.namespace)):
            needed = f"copying a dump needs these rights in namespace {ctx.namespace}: {rbac.describe(denied)}"
            advice = f". Pass --cluster-context {cluster}=CONTEXT with a login that has them on that cluster"
            raise UserError(needed + (advice if cluster else ""))
        if missing := missing_claim(ctx, self._block):
            raise UserError(missing)

    def _started(self, metadata: Json, patience: float) -> Json:
        deadline, shown, namespace, job = time.monotonic() + patience, "", metadata["namespace"], metadata["name"]
        while True:
            pods = self._client.list(POD, namespace, labels=f"{JOB_NAME}={job}")
            if any(map(has_ended, pods)):
                raise UserError(f"the pod of Job {job} ended at once; spec.backup.image needs /bin/sh and sleep")
            if pod := next(filter(has_started, pods), None):
                return pod
            with contextlib.suppress(KubeError):
                fields = f"involvedObject.uid={metadata['uid']},reason=FailedCreate"
                if not pods and (refusals := self._client.list(EVENT, namespace, fields=fields)):
                    raise UserError(f"Kubernetes refuses the pod of Job {job}: {refusals[-1].get('message')}")
            if (said := explained(f"Waiting for Job {job} to mount claim {self.name}", pods)) != shown:
                click.echo(printable(shown := said), err=True)
            if time.monotonic() > deadline:
                cause = said if pods else f"Job {job} got no pod; see `kubectl get events -n {namespace}`"
                raise UserError(f"gave up after {patience:g} s: {cause}")
            time.sleep(_PAUSE)

    def stream(
        self, command: list[str], output: Callable[[bytes], object], input_: Iterable[bytes] | None = None
    ) -> None:
        ended = run(execute(self._client.asynchronous, self._pod, manifests.COPY, command, output, input_))
        if ended.failure:
            said = ended.stderr.strip().rpartition("\n")[2].removeprefix("error|")
            raise UserError(said or f"{command[0]} failed in pod {self._pod['metadata']['name']}: {ended.failure}")

    def run(self, script: str, *arguments: str, input_: Iterable[bytes] | None = None) -> str:
        """What the script prints."""
        printed = bytearray()
        self.stream(["/bin/sh", "-c", manifests.script(script), script, *arguments], printed.extend, input_)
        return printed.decode(errors="replace").strip()
