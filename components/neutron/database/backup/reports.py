"""What a Job's script says in its termination message: lines of a word, `|` and the rest."""

from typing import NamedTuple

from components.neutron.context import NeutronContext
from components.neutron.database.jobs import JOB_UID, ending, failure_cause
from components.plan.child import pod_spec
from components.workloads.pod_states import JOB_NAME, has_ended, pods_with
from crds.blocks.backup import Dump
from kube.kinds import Json
from kube.objects import dig, entries, label, text_at


class Report(NamedTuple):
    dumps: list[Dump]
    differences: list[str]
    """Examples of what OVN and Neutron still disagree on."""
    total: int
    error: str
    found: bool

    @property
    def some_differences(self) -> str:
        more = self.total - len(self.differences)
        return "; ".join([*self.differences, *([f"and {more} more"] if more > 0 else [])])


def is_readable(ctx: NeutronContext, job: str) -> bool:
    """False while the list of pods is older than the Job's end, and so lacks the report."""
    return all(map(has_ended, pods_with(ctx, {JOB_NAME: [job]}) or ()))


def last_pod(ctx: NeutronContext, job: Json | None) -> Json | None:
    name, uid = text_at(job, "metadata", "name"), text_at(job, "metadata", "uid")
    pods = [pod for pod in pods_with(ctx, {JOB_NAME: [name]}) or () if label(pod, JOB_UID) in ("", uid)]
    return max(pods, key=lambda pod: text_at(pod, "metadata", "creationTimestamp"), default=None)


def report_of(ctx: NeutronContext, job: Json | None) -> Report:
    """That of its last pod. Without a report, the error says what Kubernetes knows of a failure."""
    name, last = text_at(job, "metadata", "name"), last_pod(ctx, job)
    names = [
        each["name"] for each in pod_spec(job).get("containers", ()) if each["name"].startswith(("db-", "ovn-db-"))
    ]
    states = (each for each in entries(last, "status", "containerStatuses") if each.get("name") in names)
    ended = next((dig(each, "state", "terminated") for each in states), None)
    lines = [line.partition("|") for line in text_at(ended, "message").splitlines()]
    said = {word: rest for word, _, rest in lines if word in ("dump", "total", "error")}
    dumps = [dump for word, _, rest in lines if word == "dump" and (dump := _dump(rest))]
    differences = ["".join(filter(str.isprintable, rest)) for word, _, rest in lines if word == "difference"]
    error = said.get("error", "")
    if not said and pods_with(ctx, {JOB_NAME: [name]}) is None:
        error = f"the operator may not list pods, so it cannot read the report; see {logs_of(ctx, name)}"
    elif not said and ending(job) == "Failed":
        how = failure_cause(ctx, job) or text_at(ended, "reason") or "Failed"
        error = f"it left no report ({how}); see {logs_of(ctx, name)}"
    return Report(dumps, differences, _number(said.get("total", "")), error, bool(said))


def logs_of(ctx: NeutronContext, job: str) -> str:
    return f"`kubectl logs -n {ctx.namespace} job/{job}`"


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _dump(line: str) -> Dump | None:
    match line.split("|"):
        case [name, cloud, release, expanded_to, size, image] if name:
            dump = Dump(name=name, cloud=cloud, release=release, size=_number(size), image=image)
            dump.expanded_to = expanded_to
            return dump
    return None
