"""The Automation API without the CLI starts that we have no use for."""

import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pulumi import automation
from pulumi.automation._stack import StackInitMode
from semver import VersionInfo

from stacks import diagnostics
from stacks.toolchain import Toolchain


class Command(automation.PulumiCommand):
    """Knows its version without asking, and records each command that it runs."""

    def __init__(self, toolchain: Toolchain) -> None:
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
        started, succeeded = time.monotonic(), False
        try:
            with self._noting_errors(words[0]) as flags:
                result = super().run([*args, *flags], cwd, additional_env, on_output, on_error)
            succeeded = True
        finally:
            self.operations.append((words[words[0] == "stack"], succeeded, time.monotonic() - started))
        return result

    @contextmanager
    def _noting_errors(self, operation: str) -> Iterator[list[str]]:
        """Engine events go to a file that is read only after a failure. `on_event` would slow every run."""
        if operation != "up":
            yield []
            return
        with tempfile.NamedTemporaryFile(suffix=".events") as events:
            try:
                yield ["--event-log", events.name]
            except automation.CommandError:
                self.errors = diagnostics.by_resource(Path(events.name).read_bytes())
                raise


class LeanStack(automation.Stack):
    """`up` reads outputs and history afterwards, in three more CLI starts. Our stacks have no outputs."""

    def __init__(self, name: str, workspace: automation.Workspace) -> None:
        super().__init__(name, workspace, StackInitMode.SELECT)

    def outputs(self) -> automation.OutputMap:
        return {}

    def info(self, show_secrets: bool = True) -> automation.UpdateSummary:
        return automation.UpdateSummary("update", datetime.now(UTC), "", {}, {}, "succeeded")
