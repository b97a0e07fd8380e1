"""The private parts of Pulumi's SDK, and the Automation API without the CLI starts that we have no use for."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pulumi
from pulumi import automation
from pulumi.automation._stack import StackInitMode
from pulumi.runtime.config import get_config_env
from semver import VersionInfo

from kube.kinds import Json
from stacks.internals import attach, output
from stacks.toolchain import Toolchain
from stacks.toolchain.layout import PROVIDER


class Command(automation.PulumiCommand):
    """Knows its version without asking, and records each command that it runs. With `start`, that starts the CLI."""

    def __init__(
        self, toolchain: Toolchain, start: Callable[[list[str], Mapping[str, str]], str] | None = None
    ) -> None:
        # The SDK speaks gRPC to the CLI on loopback, and gRPC would send that to `https_proxy` too.
        os.environ.setdefault("no_grpc_proxy", "127.0.0.1,localhost")
        self._start, self._provider = start, toolchain.root / PROVIDER
        self.command = str(toolchain.pulumi)
        self.version = VersionInfo.parse(toolchain.version.removeprefix("v"))
        self.operations: list[tuple[str, bool, float]] = []
        self.errors: dict[str, str] = {}
        """The first error of each resource, by URN, in an `up` that failed."""

    def run(
        self,
        args: list[str],
        cwd: str,
        additional_env: Mapping[str, str],
        on_output: automation.OnOutput | None = None,
        on_error: automation.OnOutput | None = None,
    ) -> automation.CommandResult:
        words = [word for word in args if not word.startswith("-")]
        if words[:2] == ["stack", "select"]:  # every command names its stack
            return automation.CommandResult("", "", 0)
        if self._start:
            return automation.CommandResult(self._start(args, additional_env), "", 0)
        started, succeeded = time.monotonic(), False
        try:
            if words[0] == "up":
                with self._noting_errors() as flags, attach.provider(self._provider, additional_env) as variables:
                    result = super().run([*args, *flags], cwd, variables, on_output, on_error)
            else:
                result = super().run(args, cwd, additional_env, on_output, on_error)
            succeeded = True
        finally:
            self.operations.append((words[words[0] == "stack"], succeeded, time.monotonic() - started))
        return result

    @contextmanager
    def _noting_errors(self) -> Iterator[list[str]]:
        """Engine events go to a file that is read only after a failure. `on_event` would slow every run."""
        with tempfile.NamedTemporaryFile(suffix=".events") as events:
            try:
                yield ["--event-log", events.name]
            except automation.CommandError:
                self.errors = output.by_resource(Path(events.name).read_bytes())
                raise


class LeanStack(automation.Stack):
    """`up` reads outputs and history afterwards, in three more CLI starts. Our stacks have no outputs."""

    def __init__(self, name: str, workspace: automation.Workspace) -> None:
        super().__init__(name, workspace, StackInitMode.SELECT)

    def outputs(self) -> automation.OutputMap:
        return {}

    def info(self, show_secrets: bool = True) -> automation.UpdateSummary:
        return automation.UpdateSummary("update", datetime.now(UTC), "", {}, {}, "succeeded")


def project_config() -> dict[str, str]:
    """Every key of the running project, which `pulumi.Config` cannot list."""
    prefix = f"{pulumi.get_project()}:"
    return {key.removeprefix(prefix): text for key, text in get_config_env().items() if key.startswith(prefix)}


async def stored_outputs() -> dict[str, Json]:
    """By URN. Read through the engine's built-in provider, so it works with every backend and needs no lock."""
    name = "/".join((pulumi.get_organization(), pulumi.get_project(), pulumi.get_stack()))
    if top := pulumi.runtime.get_root_resource():
        await top.urn.future()  # registering it rewrites the checkpoint, which cannot be read meanwhile
    answer = await pulumi.runtime.invoke_async("pulumi:pulumi:readStackResourceOutputs", {"stackName": name})
    return {urn: entry.get("outputs") or {} for urn, entry in (answer.get("outputs") or {}).items()}
