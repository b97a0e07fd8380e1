"""A wave's checks: for each target a Job, built in or from a CronJob's template, run beside the target's pods."""

from collections.abc import Iterator

from components.neutron.check import job as built_in
from components.neutron.database.jobs import ending
from components.plan.digests import digest
from components.plan.view import MANAGEMENT, ObjectRef
from components.rollouts import rollout_status
from components.rollouts.context import RolloutContext
from components.rollouts.rollout_status import Entry, TargetState
from crds.annotations import CHECK_LABEL
from crds.rollout import Check, CronJobRef
from kube.kinds import CRON_JOB, DEPLOYMENT, JOB, NETWORK_POLICY, NEUTRON, Json
from kube.objects import condition, dig, text_at

# Neither CronJobs nor these Jobs are watched.
_POLL_SECONDS = 2.0
_MISSING_SECONDS = 10.0
_KEPT_SECONDS = 24 * 3600
_BUILT_IN = "built-in"


def sources(reference: CronJobRef, cluster: str, namespace: str) -> list[ObjectRef]:
    """Where a check's CronJob is looked for, for a target in that cluster and namespace."""
    clusters = dict.fromkeys((MANAGEMENT, cluster))
    return [ObjectRef(each, CRON_JOB, reference.namespace or namespace, reference.name) for each in clusters]


def missing(addresses: list[ObjectRef]) -> str:
    _, _, namespace, name = addresses[0]
    places = " or ".join(address.cluster or "the management cluster" for address in addresses)
    return f"the CronJob {namespace}/{name} of its wave's checks does not exist on {places}"


def obstacles(ctx: RolloutContext, entry: Entry, target: Json) -> Iterator[str]:
    for check in (ctx.waves[entry.wave].checks or ()) if entry.wave else ():
        if check.cron_job_ref and isinstance(found := _cron_job(ctx, check.cron_job_ref, entry, target), str):
            ctx.wake_at(ctx.now + _MISSING_SECONDS)
            yield found


def advance(ctx: RolloutContext, entry: Entry, target: Json) -> tuple[str, str] | None:
    """Runs the checks of a healthy target one after the other. The reason and the message if it has failed."""
    for check in (ctx.waves[entry.wave].checks or [])[entry.checks_passed :]:
        if check.built_in and entry.kind != NEUTRON.name:
            entry.checks_passed += 1
            continue
        name, namespace = check.cron_job_ref.name if check.cron_job_ref else _BUILT_IN, target["metadata"]["namespace"]
        prefix = f"{entry.name}-{built_in.COMPONENT}" if check.built_in else name
        run = f"{ctx.signature} {rollout_status.round_of(ctx.rollout)} {entry.uid} {entry.checks_passed}"
        address = ObjectRef(entry.cluster, JOB, namespace, f"{prefix}-{digest(run.encode())[:10]}")
        job, title = ctx.read(address), f"the check {name}, Job {namespace}/{address.name}"
        if isinstance(job, dict) and ending(job) == "Complete":
            entry.checks_passed += 1
            ctx.say("CheckPassed", f"{entry.title} passed {title}")
            continue
        if isinstance(job, dict) and ending(job):
            logs = f"kubectl logs -n {namespace} job/{address.name}"
            why, where = text_at(condition(job, "Failed"), "message"), entry.cluster and f" on {entry.cluster}"
            if check.built_in and (part := built_in.failed_part(job)):
                why = f"the part {part} does not work"
            return "CheckFailed", f"it failed the check {name}: {why}; see `{logs}`{where}"
        source = _new_job(ctx, check, address, entry, target) if job is None else None
        detail = next((f": {each}" for each in (job, source) if isinstance(each, str)), "")
        if isinstance(source, dict) and entry.state is TargetState.CHECKING:
            ctx.decision.jobs[address] = source
        ctx.move(entry, TargetState.CHECKING, f"waiting for {title}{detail}")
        ctx.wake_at(ctx.now + _POLL_SECONDS)
        return ("TimedOut", f"not checked within {ctx.spec.timeout}: {entry.message}") if ctx.overdue(entry) else None
    return None


def _new_job(ctx: RolloutContext, check: Check, address: ObjectRef, entry: Entry, target: Json) -> Json | str:
    """Or why there is none."""
    if check.cron_job_ref:
        source = _cron_job(ctx, check.cron_job_ref, entry, target)
        return source if isinstance(source, str) else _job(source, address, entry, target, ctx.spec.timeout_seconds)
    api, policy = (ctx.read(address._replace(kind=kind, name=entry.name)) for kind in (DEPLOYMENT, NETWORK_POLICY))
    if isinstance(api, str) or isinstance(policy, str):
        return api if isinstance(api, str) else str(policy)
    if not (api and built_in.is_api(api)):
        return "the API's Deployment does not exist"
    # A dead node, or a warning about the next upgrade, is no reason to keep this change from the later waves.
    template = built_in.job_template(api, reaches_api=built_in.admits_checks(policy), parts=built_in.SERVER_PARTS)
    metadata = {"name": address.name, "namespace": address.namespace, "labels": {CHECK_LABEL: _BUILT_IN}}
    return built_in.single_run(template, metadata, _KEPT_SECONDS)


def _cron_job(ctx: RolloutContext, reference: CronJobRef, entry: Entry, target: Json) -> Json | str:
    """Or why there is none."""
    addresses = sources(reference, entry.cluster, target["metadata"]["namespace"])
    for address in addresses:
        if isinstance(found := ctx.read(address), str):
            return f"the CronJob {address.namespace}/{address.name} cannot be read: {found}"
        if found:
            return found
    return missing(addresses)


def _job(cron_job: Json, address: ObjectRef, entry: Entry, target: Json, timeout: float) -> Json:
    """It has no owner, which could be in another cluster. It is kept for a day, for its log and for a late reader."""
    values = {
        "TARGET_KIND": entry.kind,
        "TARGET_NAME": entry.name,
        "TARGET_NAMESPACE": address.namespace,
        "TARGET_ENDPOINT": text_at(target, "status", "endpoint"),
    }

    def with_variables(container: Json) -> Json:
        own = [variable for variable in container.get("env") or () if variable["name"] not in values]
        return container | {"env": [*({"name": name, "value": value} for name, value in values.items()), *own]}

    template = cron_job["spec"]["jobTemplate"]
    spec = {"activeDeadlineSeconds": int(timeout) + 1, **template["spec"], "ttlSecondsAfterFinished": _KEPT_SECONDS}
    pod = spec["template"]["spec"]
    pod = pod | {key: list(map(with_variables, pod[key])) for key in ("initContainers", "containers") if key in pod}
    metadata = {
        "name": address.name,
        "namespace": address.namespace,
        "labels": (dig(template, "metadata", "labels") or {}) | {CHECK_LABEL: cron_job["metadata"]["name"]},
        "annotations": dig(template, "metadata", "annotations") or {},
    }
    spec |= {"template": spec["template"] | {"spec": pod}, "suspend": False}
    return {"apiVersion": JOB.api_version, "kind": JOB.name, "metadata": metadata, "spec": spec}
