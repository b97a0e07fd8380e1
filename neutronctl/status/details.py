"""One resource: whether it serves, what it waits for, and then the rest."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from components.plan.missing import ALSO
from components.plan.view import cluster_of
from components.planner import PIPELINES
from components.rollouts import rollout_status
from components.workloads.rendering import pending_lines
from kube.kinds import NEUTRON, Json
from kube.objects import current_condition, text_at
from neutron_base.redact import redact
from neutronctl.common.formatting import age, title
from neutronctl.common.tables import Cell, line, table
from neutronctl.status import overview, revisions, serving, waits
from neutronctl.status.reading import Reading

_VERDICTS = {"True": "serves", "False": "DOES NOT SERVE"}
# Kubernetes has the cause of these, and a check would only wait for its own pod.
_NEEDS_NO_CHECK = ("NoAPIPod",)


def draw(reading: Reading, now: float | None) -> Text:
    """Without `now`, it has no age, and so changes only with the resource."""
    resource = reading.resource
    blocks = (
        _answer(reading, now),
        _waits(reading, now),
        _other_troubles(resource),
        _steps(resource),
        _pending(reading),
        map(line, filter(None, [reading.unread])),
        *(map(line, paragraph) for paragraph in reading.children),
    )
    return Text("\n\n").join(block for block in map(Text("\n").join, blocks) if block)


def _command(reading: Reading, verb: str, arguments: str = "") -> str:
    metadata, context = reading.resource["metadata"], reading.context and f" --context {reading.context}"
    return f"`neutronctl {verb}{context} {arguments or '-n {namespace} {name}'.format(**metadata)}`"


def _since(timestamp: str, now: float | None) -> str:
    return timestamp and f", since {timestamp}" + ("" if now is None else f" ({age(timestamp, now)})")


def _indented(message: str) -> Iterator[Text]:
    return (line(f"  {part}") for part in message.split(ALSO) if part)


def _answer(reading: Reading, now: float | None) -> Iterator[Text]:
    resource, answer, counted = reading.resource, serving.answer(reading), serving.pods(reading)
    is_neutron, cluster = resource["kind"] == NEUTRON.name, cluster_of(resource)
    place = (f" on {cluster}" if cluster else "") + (f" in context {reading.context}" if reading.context else "")
    verdict = line(_VERDICTS.get(answer.status, "may or may not serve"), f"bold {answer.style}")
    noun = "API pods ready" if is_neutron else "nodes with a ready pod"
    pods = f", with {counted[0]} of {counted[1]} {noun}" if counted else ""
    yield Text.assemble(line(f"{title(resource)}{place} ", "bold"), verdict, line(pods + _since(answer.since, now)))
    if answer.status != "True":
        yield from _indented(f"{answer.reason}: {answer.message}")
    if (trouble := serving.pod_trouble(reading)) not in answer.message + waits.obstacle(resource).message:
        yield from _indented(trouble)
    if is_neutron and answer.is_outage and answer.reason not in _NEEDS_NO_CHECK:
        yield line(f"  {_command(reading, 'check')} tries each part that it needs")
    facts = {"release": overview.release(resource), "revision": overview.revision(resource)}
    known = [f"{name} {value}" for name, value in facts.items() if value != "-"]
    if said := ", ".join(filter(None, (*known, text_at(resource, "status", "endpoint")))):
        yield line(said)


def _waits(reading: Reading, now: float | None) -> Iterator[Text]:
    resource = reading.resource
    obstacle, change = waits.obstacle(resource), revisions.change_of(resource, reading.turns)
    if obstacle.cause:
        yield line(f"Waiting for {obstacle.cause}{_since(obstacle.since, now)}", "yellow")
        yield from _indented(obstacle.message)
    if setback := change.setback:
        yield line(setback[0].upper() + setback[1:], "red")
    if change.origin and (setback or obstacle.cause):
        see = change.rollout and _command(reading, "rollout status", rollout_status.arguments_of(change.rollout))
        yield line(f"  From {change.origin}" + (f"; see {see}" if see else ""))
    if suspended := current_condition(resource, "Suspended"):
        yield line(f"Suspended{_since(text_at(suspended, 'lastTransitionTime'), now)}", "yellow")


def _other_troubles(resource: Json) -> Iterator[Text]:
    obstacle = waits.obstacle(resource)
    for entry in waits.other_troubles(resource):
        message = redact(entry["message"])
        # While a step waits, pods are behind as a matter of course. That counts only if it has a cause of its own.
        cause = message.partition("; ")[2] if entry["reason"] == "RolloutInProgress" else message
        if cause not in obstacle.message:
            yield line(f"Also {entry['type']}: {entry['reason']}", "yellow")
            yield from _indented(message)


def _steps(resource: Json) -> Iterator[Text]:
    """Those that the spec does not ask for are left out. So is a True behind the obstacle, which may be stale."""
    obstacle, behind = waits.obstacle(resource), False
    if obstacle.condition not in ("", "RolledOut") and not obstacle.at_a_step:
        return
    rows: list[Sequence[Cell]] = []
    for type_ in PIPELINES[resource["kind"]].conditions:
        entry = current_condition(resource, type_)
        holds = entry.get("status") == "True"
        if entry and not (holds and (behind or entry["reason"].endswith("NotRequired"))):
            state = (entry["status"], "green" if holds else "yellow")
            rows.append((waits.step_of(resource, type_), type_, state, entry["reason"]))
        behind = behind or type_ == obstacle.condition
    if rows:
        yield table([("STEP", "CONDITION", "STATUS", "REASON"), *rows])


def _pending(reading: Reading) -> Iterator[Text]:
    if pending := pending_lines(reading.resource.get("status") or {}):
        yield line(f"Pending until the next restart ({_command(reading, 'restart')}):")
        yield from (line(f"  {each}") for each in pending)
