"""The processes of an operator that a test started, found as its descendants."""

import contextlib
import threading
import time
from collections import Counter

import psutil

from sandbox.waiting import until
from stacks.engine.sessions import kill_session


def role(process):
    """`worker`, `provider`, `cli`, or None for any other process and for one that has ended."""
    words = command_line(process)
    if words[-1:] == ["stacks.engine.worker"]:
        # Between fork and exec, a worker's child looks like the worker.
        with contextlib.suppress(psutil.NoSuchProcess):
            return None if command_line(process.parent()) == words else "worker"
    return {"pulumi": "cli", "pulumi-resource-kubernetes": "provider"}.get("".join(words[:1]).rpartition("/")[2])


def command_line(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.cmdline() if process and process.is_running() else []
    return []


def descendants(operator):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(operator.pid).children(recursive=True) if operator.process.poll() is None else []
    return []


def run_under_way(operator):
    """The worker, CLI and provider of one run, by role; None if there is none."""
    for worker in descendants(operator):
        with contextlib.suppress(psutil.NoSuchProcess):
            run = {role(each): each for each in worker.children(recursive=True)} if role(worker) == "worker" else {}
            if {"cli", "provider"} <= run.keys():
                return {"worker": worker, "cli": run["cli"], "provider": run["provider"]}
    return None


def end_workers(operator):
    """As after a minute at rest. The next edit then finds no run started ahead, and uses the resource's own stack."""
    workers = [process for process in descendants(operator) if role(process) == "worker"]
    for worker in workers:
        kill_session(worker.pid)
    until(lambda: not any(map(command_line, workers)), "the workers to end")


def suspended_run(operator, between_looks=lambda: None):
    """Stops the CLI of the next run on a resource's own stack once it holds the lock, and returns the run."""

    def suspend():
        for _ in range(50):
            with contextlib.suppress(psutil.NoSuchProcess):
                if (run := run_under_way(operator)) and _suspend_when_locked(run["cli"], operator.state_dir):
                    return run
            time.sleep(0.01)
        between_looks()
        return None

    return until(suspend, "a run")


def _suspend_when_locked(cli, state_dir):
    """The CLI advances in short steps, so that it cannot get past the lock unseen."""
    while stack := stack_of(cli):
        cli.suspend()
        if any(state_dir.glob(f"**/locks/**/{stack}/*.json")):
            return True
        cli.resume()
        time.sleep(0.005)
    return False


def stack_of(cli):
    words = command_line(cli)
    return words[words.index("--stack") + 1] if "--stack" in words else None


class RunWatcher(threading.Thread):
    """Looks for two Pulumi commands on one stack at once. A command stays in sight after its operator has died."""

    def __init__(self, operators):
        super().__init__(daemon=True)
        self._operators, self._done = operators, threading.Event()
        self.commands, self.engine_processes, self.overlaps = {}, set(), set()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self._done.set()
        self.join()

    def run(self):
        running = set()
        while not self._done.wait(0.1):
            for operator in self._operators:
                for process in descendants(operator):
                    self.engine_processes.add(process)
                    with contextlib.suppress(psutil.NoSuchProcess):
                        if role(process) == "cli" and role(process.parent()) == "worker" and stack_of(process):
                            self.commands.setdefault(process, stack_of(process))
                            running.add(process)
            running = set(filter(command_line, running))
            counts = Counter(self.commands[process] for process in running)
            self.overlaps |= {stack for stack, count in counts.items() if count > 1}
