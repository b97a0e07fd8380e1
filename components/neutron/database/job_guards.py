"""What a migration's Job gets beyond the contract: checks ahead of it, short waits for locks, and time to finish.

None of this is in the Job's hash, so a Job that ran without it does not run again.
"""

import re
from collections.abc import Collection
from enum import StrEnum

from components.inputs.ini import flag
from components.neutron.context import NeutronContext
from components.neutron.maintenance import AWAIT_PASS, awaited_by, waiting_container
from components.neutron.pods import database_tls, python_command
from components.plan.child import pod_spec
from components.workloads.containers import add_temporary_folder
from components.workloads.pod_states import JOB_NAME, pods_with
from components.workloads.volumes import copies_in, mount_copies
from crds.annotations import ACCEPTS
from kube.kinds import Json
from kube.objects import annotation, condition, copied, dig, entries, merged, text_at

CHECK = "check-schema"

_CURRENT = "Current"
_LONGEST_DETAIL = 400
_GRACE_SECONDS = 3600


class Finding(StrEnum):
    """Why a guard ended the Job."""

    EMPTY = "Empty"
    OLDER = "Older"
    NEWER = "Newer"
    NO_TLS = "NoTLS"
    LOCKED = "Locked"
    NO_PASS = "NoPass"


OF_THE_SCHEMA = (Finding.EMPTY, Finding.OLDER, Finding.NEWER)
EXIT_CODES = dict(zip(Finding, range(10, 16), strict=True))
"""As the scripts have them."""


def guarded(
    ctx: NeutronContext,
    job: Json,
    accepts: Collection[str],
    *,
    check: bool,
    pass_of: str = "",
    live: Json | None = None,
) -> Json:
    """A copy. The check passes at the image's own revision, and on the findings in `accepts`.

    With `pass_of`, the Job then waits for the maintenance worker of that release.
    """
    listed = ",".join(sorted({_CURRENT, *accepts}))
    copy = copied(merged(job, {"metadata": {"annotations": {ACCEPTS: listed}}}))
    add_temporary_folder(ctx, copy)
    pod = pod_spec(copy)
    mount_copies(copies_in(ctx, live) if live else ctx.readings.copies, pod)
    pod["terminationGracePeriodSeconds"] = _GRACE_SECONDS  # a revision that is killed half done fails at its next run
    (main,) = pod["containers"]
    codes = {main["name"]: [EXIT_CODES[Finding.LOCKED]]}
    if check:
        values = {"ACCEPTS": listed, "TLS": flag(database_tls(ctx.spec.database))}
        env = [*main["env"], *({"name": name, "value": value} for name, value in values.items())]
        command = [*python_command("check_schema"), *main["command"]]
        pod["initContainers"] = [main | {"name": CHECK, "command": command, "env": env}]
        codes[CHECK] = [EXIT_CODES[finding] for finding in (*OF_THE_SCHEMA, Finding.NO_TLS)]
    if pass_of:
        pod["initContainers"].append(waiting_container(ctx, main, pass_of))
        codes[AWAIT_PASS] = [EXIT_CODES[Finding.NO_PASS]]
    main["command"] = [*python_command("migrate"), *main["command"]]
    rules = [
        {"action": "FailJob", "onExitCodes": {"containerName": name, "operator": "In", "values": values}}
        for name, values in codes.items()
    ]
    # By default a Job starts its next pod while the last one is still ending.
    copy["spec"] |= {"podReplacementPolicy": "Failed", "podFailurePolicy": {"rules": rules}}
    return copy


def as_it_was_made(ctx: NeutronContext, job: Json, live: Json, *, check: bool) -> Json:
    """The manifest of a Job that exists, whose template cannot change."""
    listed = annotation(live, ACCEPTS)
    return guarded(ctx, job, listed.split(","), check=check, pass_of=awaited_by(live), live=live) if listed else job


def finding_of(job: Json | None) -> Finding | None:
    """Kubernetes quotes the exit code in the Job's condition, so this needs no pod."""
    failed = condition(job, "Failed") or {}
    quoted = re.search(r"exit code (\d+) ", text_at(failed, "message"))
    code = int(quoted[1]) if quoted and failed.get("reason") == "PodFailurePolicy" else None
    return next((finding for finding, each in EXIT_CODES.items() if each == code), None)


def detail_of(ctx: NeutronContext, job: Json) -> str:
    """What the guard said, if its pod can still be read."""
    finding = finding_of(job)
    for pod in (pods_with(ctx, {JOB_NAME: [job["metadata"]["name"]]}) if finding else None) or ():
        for each in (*entries(pod, "status", "initContainerStatuses"), *entries(pod, "status", "containerStatuses")):
            if finding and dig(each, "state", "terminated", "exitCode") == EXIT_CODES[finding]:
                return text_at(each, "state", "terminated", "message").strip()[:_LONGEST_DETAIL]
    return ""


def explain(finding: Finding, detail: str) -> str:
    said = {
        Finding.EMPTY: "the schema is empty, though Neutron was installed before",
        Finding.OLDER: "the schema is in use, and older than the image",
        Finding.NEWER: "the schema is newer than the image",
        Finding.NO_TLS: "spec.database.tls is set, but the database offers no TLS",
        Finding.LOCKED: "it waited an hour for a lock",
        Finding.NO_PASS: "the OVN maintenance worker has not finished a pass",
    }[finding]
    return f"{said} ({detail})" if detail else said
