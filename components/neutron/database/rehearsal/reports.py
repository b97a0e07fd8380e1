"""What a rehearsal's containers say in their termination messages, and how that is put to a person."""

import re
from collections.abc import Iterator

from components.neutron.context import NeutronContext
from components.neutron.database.backup.reports import last_pod
from components.neutron.database.jobs import ending, failure_cause
from components.neutron.database.rehearsal.manifests import SCRATCH
from components.plan.child import pod_spec
from crds.blocks.backup import Rehearsal, RehearsalStep
from kube.kinds import Json
from kube.objects import dig, entries, text_at

_LONGEST = 400


def read(ctx: NeutronContext, job: Json, state: Rehearsal) -> None:
    """Ends `state`. The Job's end is the result, so a pod that cannot be read costs only the details."""
    pod, name = last_pod(ctx, job), job["metadata"]["name"]
    ours = (*entries(pod_spec(job), "initContainers"), *entries(pod_spec(job), "containers"))
    statuses = (*entries(pod, "status", "initContainerStatuses"), *entries(pod, "status", "containerStatuses"))
    ended = {each.get("name"): dig(each, "state", "terminated") for each in statuses}
    state.steps, state.notes, state.error = [], [], ""
    full, failed, how = f'"{SCRATCH}"' in text_at(pod, "status", "message"), "", ""
    for container in (each["name"] for each in ours if not each.get("restartPolicy")):
        lines = text_at(ended.get(container), "message").splitlines()
        for line in lines:
            _take("".join(filter(str.isprintable, line[:_LONGEST])), state)
        full = full or "full|" in lines
        if dig(ended.get(container), "exitCode"):
            failed, how = container, text_at(ended[container], "reason")
            break
    state.result = "Passed" if ending(job) == "Complete" else "Failed"
    if state.result == "Passed":
        return
    if full:
        size = next(filter(None, (dig(each, "emptyDir", "sizeLimit") for each in pod_spec(job)["volumes"])), "")
        state.error = f"the scratch space of {size} is too small; raise spec.backup.scratchSize"
    elif not state.error:
        state.error = f"it left no report ({failure_cause(ctx, job)[:_LONGEST] or how or 'Failed'})"
    if state.steps and not state.steps[-1].passed:
        state.error = f"{state.steps[-1].name}: {state.error}"
    state.logs = f"kubectl logs -n {ctx.namespace} job/{name} " + (f"-c {failed}" if failed else "--all-containers")


def _take(line: str, state: Rehearsal) -> None:
    step = state.steps[-1] if state.steps else RehearsalStep()
    match line.split("|"):
        case ["step", name] if name:
            state.steps.append(RehearsalStep(name=name))
        case ["passed", seconds]:
            step.passed, step.milliseconds = True, _scaled(seconds, 1000)
        case ["dump", name, *_]:
            state.dump = name
        case ["migration", revision, seconds]:
            step.migrations[revision] = _scaled(seconds, 1000)
        case ["lost", table, rows]:
            step.lost_rows[table] = _scaled(rows, 1)
        case ["note", *words]:
            state.notes.append("|".join(words))
        case ["error", *words]:
            state.error = "|".join(words)


def _scaled(number: str, factor: int) -> int:
    return round(float(number) * factor) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,3})?", number) else 0


def title(state: Rehearsal) -> str:
    what = (
        f"The rehearsal of {state.image}" if state.image else "The restore drill" if state.change else "The rehearsal"
    )
    return what + (f" on {state.dump}" if state.dump else "")


def summary(state: Rehearsal) -> str:
    """One sentence or a few, for a condition or an event."""
    if state.result == "Failed":
        return f"{title(state)} failed: {state.error}" + (f"; see `{state.logs}`" if state.logs else "")
    times = [each for step in state.steps for each in step.migrations.values()]
    lost = [f"{table} lost {rows}" for step in state.steps for table, rows in _largest_first(step.lost_rows)]
    said = [f"{title(state)} passed", *([f"Its migrations took {_seconds(sum(times))}"] if times else [])]
    return ". ".join([*said, *([f"Rows were deleted: {', '.join(lost)}"] if lost else []), *state.notes])


def lines(state: Rehearsal) -> Iterator[str]:
    """The whole report."""
    for step in state.steps:
        yield f"{step.name:<9} " + (f"passed in {_seconds(step.milliseconds)}" if step.passed else "FAILED")
        yield from (
            f"  migration {revision} took {_seconds(time)}" for revision, time in _largest_first(step.migrations)
        )
        yield from (f"  table {table} lost {rows} of its rows" for table, rows in _largest_first(step.lost_rows))
    yield from state.notes


def _largest_first(numbers: dict[str, int]) -> list[tuple[str, int]]:
    """A stored map keeps no order."""
    return sorted(numbers.items(), key=lambda item: (-item[1], item[0]))


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.2f} s"
