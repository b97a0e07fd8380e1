"""One stack and its upkeep: creating it, giving it a state, and recovering from whatever was left of it."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pulumi import automation

from kube.kinds import Json
from neutron_base.errors import UserError
from stacks.internals import locks, output
from stacks.internals.folders import PROJECT, Backend, StackFiles
from stacks.internals.sdk import Command, LeanStack
from stacks.internals.state import FORMAT, Seed, secrets_provider
from stacks.toolchain import Toolchain

T = TypeVar("T")

_RELEASED = "released a lock that an interrupted run had left"
# A run is over in a second, so Go need not collect garbage until there is much of it.
_GO_SETTINGS = {"GOGC": "off", "GOMEMLIMIT": "192MiB"}
# The state is written once, at the end of a run. That of a run that did not end is rebuilt in any case.
_PULUMI_SETTINGS = {"PULUMI_SKIP_CHECKPOINTS": "true"}


class Workspace:
    def __init__(self, toolchain: Toolchain, backend: Backend, name: str, kubeconfig: Path | None = None) -> None:
        self._backend, self.name = backend, name
        self.files = StackFiles(backend, name)
        self.command = Command(toolchain)
        self.notices: list[str] = []
        backend.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in filter(None, (self.files.workspace, self.files.backend)):
            folder.mkdir(parents=True, exist_ok=True)
        project, text = self.files.workspace / "Pulumi.yaml", f"name: {PROJECT}\nruntime: python\n"
        if not project.exists() or project.read_bytes() != text.encode():
            project.write_text(text)
        variables = toolchain.environment(self.files.home) | backend.passphrase.environment
        variables |= {"KUBECONFIG": str(kubeconfig)} if kubeconfig else {}
        self._workspace = automation.LocalWorkspace(
            work_dir=str(self.files.workspace),
            env_vars=variables | _GO_SETTINGS | _PULUMI_SETTINGS | {"PULUMI_BACKEND_URL": backend.url},
            secrets_provider=backend.secrets_provider,
            pulumi_command=self.command,
        )
        self.stack = LeanStack(name, self._workspace)

    def unlocked(self, operation: Callable[[], T]) -> T:
        """Run it, and once more if all that stopped it were locks that our own dead runs left."""
        try:
            return operation()
        except automation.CommandError as error:
            holders = locks.named_in(str(error))
            if not (holders and all(map(self._is_stale, holders))):
                raise
        self.notices.append(_RELEASED)
        self.stack.cancel()
        return operation()

    def _is_stale(self, holder: locks.Holder) -> bool:
        return holder.is_our_dead_run(0 if self.files.private else self._backend.run_timeout, time.time())

    def _release_lock_files(self) -> None:
        """Not by `pulumi cancel`, which needs a state that it can read."""
        holders = {path: locks.holder_of(path) for path in self.files.locks()}
        if rival := next((holder for holder in holders.values() if holder and not self._is_stale(holder)), None):
            raise UserError(f"the stack is currently locked by {rival}; if that run is over, use `pulumi cancel`")
        for path in holders:
            path.unlink(missing_ok=True)
            path.with_name(f"{path.name}.attrs").unlink(missing_ok=True)
            self.notices.append(_RELEASED)

    def reset(self, seed: Seed | None) -> None:
        """Make the state exactly `seed`, or empty, whatever it was."""
        self._release_lock_files()
        self.files.mend()
        if self.files.predates_passphrase():
            self.files.drop_state()
        if self._secrets_provider() and (self.files.stamp() or not self.files.backend) and not self.files.damaged():
            try:
                return self._import(seed or Seed(PROJECT, self.name))
            except automation.CommandError as error:
                if output.is_locked(str(error)) or output.is_full_disk(str(error)):
                    raise
        self._create()
        return self._import(seed) if seed else None

    def remove(self) -> None:
        if not self.files.backend:
            with contextlib.suppress(automation.StackNotFoundError):
                self._remove_from_backend()
        self.files.remove()

    def _remove_from_backend(self) -> None:
        self.unlocked(lambda: self._workspace.remove_stack(self.name, force=True))

    def _create(self) -> None:
        if self.files.stamp():
            self.notices.append(f"state that could not be used was moved to {self.files.set_aside()}")
        (self.files.workspace / f"Pulumi.{self.name}.yaml").unlink(missing_ok=True)
        try:
            self.unlocked(lambda: self._workspace.create_stack(self.name))
        except automation.StackAlreadyExistsError:
            if not self.files.predates_passphrase():
                self.notices.append("state that could not be used was removed; the backend keeps its own backup")
            self._remove_from_backend()
            self._workspace.create_stack(self.name)
        self.files.note_passphrase()

    def _import(self, seed: Seed) -> None:
        deployment = automation.Deployment(FORMAT, seed.deployment(self._secrets_provider()))
        self.unlocked(lambda: self.stack.import_stack(deployment))

    def _secrets_provider(self) -> Json:
        return secrets_provider(self.files.workspace, self.name, self._backend.secrets_provider)
