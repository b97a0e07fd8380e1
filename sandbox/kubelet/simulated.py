"""A kubelet that runs nothing: pods turn ready, and Job pods succeed, at once, unless a rule says otherwise."""

import asyncio
import contextlib
from asyncio import StreamReader, StreamWriter
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

from kube.client import Client
from kube.errors import ApiError
from kube.informer import Informer
from kube.kinds import CONFIG_MAP, JOB, POD, SECRET, Json, Kind
from sandbox.kubelet.base import TUNNEL_OPEN, TUNNEL_REFUSED, BaseKubelet, read_head, respond
from sandbox.kubelet.dumps import Claims
from sandbox.kubelet.failures import Crash, Step, backing_off, crashes, failing_pulls
from sandbox.kubelet.history import owner_of
from sandbox.kubelet.references import keys_of, references
from sandbox.kubelet.status import COMPLETED, INITIALIZING, State, States, phase_of
from sandbox.stand_in import Key, Rule, key_of

When = Callable[[Json], object] | None

HEALTHY = State(ready=True, ready_for=timedelta(minutes=10))

_API_ROOT = b'{"versions": [{"id": "v2.0", "status": "CURRENT", "links": []}]}'


class ProxiedRequest(NamedTuple):
    namespace: str
    pod: str
    path: str


class _Progression(NamedTuple):
    steps: Iterator[Step]
    state: State
    timer: asyncio.Task[None]


def owned_by(name: str) -> Callable[[Json], bool]:
    """For a rule: the pods of the Deployment, DaemonSet or Job of this name."""
    return lambda pod: owner_of(pod)[1] == name


def has_image(suffix: str) -> Callable[[Json], bool]:
    """For a rule: the pods whose image ends with this, such as a tag."""
    return lambda pod: pod["spec"]["containers"][0]["image"].endswith(suffix)


def _has_probe_key(pod: Json) -> bool:
    """Such a pod of the API tries a token and the database itself. An earlier operator's does not."""
    return any(entry["name"] == "NEUTRON_PROBE_KEY" for entry in pod["spec"]["containers"][0].get("env", ()))


class SimulatedKubelet(BaseKubelet):
    """A rule covers the pods of a namespace for which `when(pod)` holds, present and future. The newest rule wins."""

    def __init__(self, client: Client, nodes: list[Json], tunnel: Path, tls: Path) -> None:
        super().__init__(client, nodes, tunnel, tls)
        self.requests: list[ProxiedRequest] = []
        """What has come through the service proxy."""
        self._logs: dict[str, str] = {}
        self._claims = Claims()
        self._progressions: defaultdict[str, dict[tuple[str, Rule], _Progression]] = defaultdict(dict)
        self._stopping: dict[str, asyncio.Task[None]] = {}
        self._keys: dict[Kind, dict[Key, frozenset[str]]] = {SECRET: {}, CONFIG_MAP: {}}
        self._blocked: defaultdict[tuple[Kind, Key], set[Key]] = defaultdict(set)
        self._informers += [
            Informer(
                client,
                kind,
                on_change=partial(self._source_changed, kind),
                on_delete=partial(self._source_deleted, kind),
                on_listed=partial(self._sources_listed, kind),
            )
            for kind in self._keys
        ]

    def hang(self, namespace: str | None, when: When = None, *, log: str = "") -> Rule:
        """Pods run, but never turn ready or finish."""
        return self._enforce(Rule(namespace, "hang", when, log))

    def crash_loop(self, namespace: str | None, when: When = None, *, log: str = "") -> Rule:
        """Pods sit in CrashLoopBackOff. One that is never restarted, as a Job's, fails instead."""
        return self._enforce(Rule(namespace, "fail", when, Crash(log)))

    def fail(self, namespace: str | None, when: When = None, *, log: str = "") -> Rule:
        """Pods exit with 1, and their Job fails for good with no retries. A pod that is restarted crash-loops."""
        return self._enforce(Rule(namespace, "fail", when, Crash(log)))

    def never_start(self, namespace: str | None, when: When = None) -> Rule:
        """Pods that have not started sit in ImagePullBackOff."""
        return self._enforce(Rule(namespace, "never start", when))

    def crash_at_start(
        self, namespace: str | None, when: When = None, *, log: str = "", message: str = "", after_probes: bool = False
    ) -> Rule:
        """Containers run for a moment, exit with 1 and the termination `message`, and are restarted with back-off.

        In that moment, one with no readiness or startup probe is ready. With `after_probes`, every one is.
        """
        return self._enforce(Rule(namespace, "crash", when, Crash(log, message, after_probes)))

    def fail_init(
        self, namespace: str | None, when: When = None, *, log: str = "", message: str = "", exit_code: int = 1
    ) -> Rule:
        """In pods that have not started, the first init container keeps failing with the termination `message`."""
        return self._enforce(Rule(namespace, "fail init", when, Crash(log, message, exit_code=exit_code)))

    def fail_pull(self, namespace: str | None, image: str, when: When = None) -> Rule:
        """No registry has the images that end with this. Pods stay Pending, in ErrImagePull and ImagePullBackOff."""
        return self._enforce(Rule(namespace, "fail pull", when, image))

    def fail_creation(
        self, namespace: str | None, when: When = None, *, message: str, reason: str = "CreateContainerError"
    ) -> Rule:
        """Pods that have not started stay Pending, because their containers cannot be created."""
        return self._enforce(Rule(namespace, "fail creation", when, State(reason, message)))

    def linger(self, namespace: str | None, when: When = None, *, seconds: float | None = None) -> Rule:
        """Deleted pods stay Terminating. With `seconds`, only for that long, or until their grace period ends."""
        return self._enforce(Rule(namespace, "linger", when, seconds))

    def answer(self, namespace: str | None, answer: int | Literal["hang", "refuse"], when: When = None) -> Rule:
        """What pods answer through the service proxy in place of 200: a status, nothing, or a refused connection."""
        return self._enforce(Rule(namespace, "answer", when, answer))

    def answer_tokens(self, namespace: str | None, status: int, when: When = None) -> Rule:
        """What pods answer to a token in place of 401."""
        return self._enforce(Rule(namespace, "answer tokens", when, status))

    async def _run(self, pod: Json) -> None:
        spec = pod["spec"]
        states = {container["name"]: COMPLETED for container in spec.get("initContainers", [])}
        if not self._history.has(pod, "started") and (held := self._before_start(pod)):
            states |= held
        else:
            states |= {container["name"]: self._state(pod, container) for container in spec["containers"]}
        await self._report(pod, states)
        if phase_of(pod, states) == "Failed":
            self.spawn(self._fail_job(pod))

    def _before_start(self, pod: Json) -> States:
        """The states of the containers from the first that cannot go on; empty if all can."""
        first, main = pod["spec"].get("initContainers", []), pod["spec"]["containers"]
        waiting = {container["name"]: INITIALIZING for container in (*first, *main)}
        for group in (*([container] for container in first), main):
            held = {each["name"]: state for each in group if (state := self._obstacle(pod, each))}
            if not held and group is not main and (rule := self._rule_for(pod, "fail init")):
                held = {group[0]["name"]: self._failure(pod, group[0], rule)}
            if held:
                return waiting | held
            del waiting[group[0]["name"]]
        return {}

    def _obstacle(self, pod: Json, container: Json) -> State | None:
        for reference in references(pod):
            source = (pod["metadata"]["namespace"], reference.name)
            if obstacle := reference.obstacle(self._keys[reference.kind].get(source)):
                self._blocked[reference.kind, source].add(key_of(pod))
                return obstacle
        image = container["image"]
        if self._rule_for(pod, "never start"):
            return State(waiting="ImagePullBackOff", message=f'Back-off pulling image "{image}"')
        for rule in self._rules:
            if rule.effect == "fail pull" and rule.matches(pod) and image.endswith(rule.detail):
                return self._follow(pod, container, rule, failing_pulls(image))
        refusal = self._rule_for(pod, "fail creation")
        return refusal.detail if refusal else None

    def _state(self, pod: Json, container: Json) -> State:
        rule = self._rule_for(pod, "hang", "fail", "crash")
        if not rule:
            return HEALTHY if pod["spec"]["restartPolicy"] == "Always" else self._claims.ending(pod, container)
        if rule.effect == "hang":
            self._logs[pod["metadata"]["uid"]] = rule.detail
            return State()
        return self._failure(pod, container, rule)

    def _failure(self, pod: Json, container: Json, rule: Rule) -> State:
        crash: Crash = rule.detail
        self._logs[pod["metadata"]["uid"]] = crash.log
        if pod["spec"]["restartPolicy"] == "Never":
            return State(exit_code=crash.exit_code, message=crash.termination_message(container))
        if rule.effect == "fail":
            return backing_off(pod, container, 3, crash.termination_message(container))
        return self._follow(pod, container, rule, crashes(pod, container, crash))

    def _follow(self, pod: Json, container: Json, rule: Rule, steps: Iterator[Step]) -> State:
        """Where a container has got to in the steps that a rule began. The pod is looked at again for the next."""
        progressions, key = self._progressions[pod["metadata"]["uid"]], (container["name"], rule)
        current = progressions.get(key)
        if not current or current.timer.done():
            steps = current.steps if current else steps
            state, seconds = next(steps)
            current = progressions[key] = _Progression(steps, state, self._wake_after(pod, seconds))
        return current.state

    def _wake_after(self, pod: Json, seconds: float) -> asyncio.Task[None]:
        async def wait() -> None:
            await asyncio.sleep(seconds)
            self._pods.wake(key_of(pod))

        return self.spawn(wait())

    async def _terminate(self, pod: Json) -> bool:
        metadata = pod["metadata"]
        if rule := self._rule_for(pod, "linger"):
            if rule.detail is None:
                return False
            if metadata["uid"] not in self._stopping:
                seconds = min(rule.detail, metadata.get("deletionGracePeriodSeconds", 0))
                self._stopping[metadata["uid"]] = self._wake_after(pod, seconds)
            if not self._stopping[metadata["uid"]].done():
                return False
        if owner_of(pod)[0] == JOB.name and not self._has_ended(pod):
            # A Job with `podReplacementPolicy: Failed` holds on to its pod until a kubelet gives it a last phase.
            with contextlib.suppress(ApiError):
                patch = {"metadata": {"uid": metadata["uid"]}, "status": {"phase": "Failed"}}
                await self.client.patch(POD, *key_of(pod), patch, subresource="status")
        return True

    async def _connect(self, pod: Json, port: int, reader: StreamReader, writer: StreamWriter) -> None:
        rule = self._rule_for(pod, "answer")
        answer = rule.detail if rule else 200
        if answer == "refuse":
            writer.write(TUNNEL_REFUSED)
            return
        writer.write(TUNNEL_OPEN)
        path, headers = await read_head(reader)
        self.requests.append(ProxiedRequest(*key_of(pod), path))
        token = to_token.detail if (to_token := self._rule_for(pod, "answer tokens")) else 401
        if answer == "hang":
            await reader.read()
        elif answer == 200 and "X-Neutron-Probe:" in headers and _has_probe_key(pod):
            respond(writer, 200, orjson.dumps({"database": "", "token": token}), "application/json")
        else:
            status = answer if rule or path == "/" else token
            respond(writer, status, _API_ROOT if status == 200 else b"{}", "application/json")

    def _log(self, pod: Json, container: str) -> bytes:
        text = self._logs.get(pod["metadata"]["uid"]) or f"{container} is simulated, and has not run"
        return text.removesuffix("\n").encode() + b"\n"

    def _forget(self, pod: Json) -> None:
        super()._forget(pod)
        for by_uid in (self._logs, self._progressions, self._stopping, self._claims.endings):
            by_uid.pop(pod["metadata"]["uid"], None)

    def _source_changed(self, kind: Kind, obj: Json) -> None:
        self._keys[kind][key_of(obj)] = keys_of(obj)
        for pod in self._blocked.pop((kind, key_of(obj)), ()):
            self._pods.wake(pod)

    def _source_deleted(self, kind: Kind, obj: Json) -> None:
        self._keys[kind].pop(key_of(obj), None)

    def _sources_listed(self, kind: Kind, present: set[Key], version: str) -> None:
        self._keys[kind] = {key: keys for key, keys in self._keys[kind].items() if key in present}
