"""The steps of `spec.keystoneRegistration`: a Job for the users ahead of the API, and one for its endpoints after it.

A Job runs again when what it is to register changes, and not for another image, script or administrator.
"""

import re
from collections.abc import Iterator

import orjson

from components.inputs.credentials import SecretRequirement, check_gate
from components.neutron import pods
from components.neutron.context import NeutronContext
from components.neutron.database.jobs import ending, failure_cause, no_job_running, with_job_trouble
from components.plan.child import own_container, pod_spec
from components.plan.children import manifest
from components.plan.digests import digest
from components.plan.outcome import WORKLOAD_WAIT, Done, Fail, Outcome, Wait
from components.plan.result import Event
from components.workloads import volumes
from components.workloads.containers import container
from components.workloads.pod_states import JOB_NAME, pods_with
from crds.annotations import POD_SPEC_HASH, RUN, digest_annotation
from crds.shared import Account
from kube.kinds import DEPLOYMENT, JOB, Json
from kube.objects import annotation, condition, dig, entries, is_terminating, merged, seconds, text_at

USERS, ENDPOINTS = "keystone-users", "keystone-endpoints"

_LOGINS = ("authtoken", "nova-notifier")
"""The digests of the two passwords."""
_REFUSED = 10
"""The script's exit code for what another try would not mend, and might make worse by locking the administrator out."""
_RETRY_SECONDS = 300
_LONGEST_QUOTE = 400


def keystone_users(ctx: NeutronContext) -> Outcome:
    """A new password is in Keystone before a pod rolls for it."""
    accounts = (ctx.spec.service_user, ctx.spec.nova.service_user if ctx.spec.nova else None)
    users, env = [], []
    for what, account in zip(_LOGINS, accounts, strict=True):
        if ctx.spec.keystone_registration and account and (ref := account.secret_ref):
            variable = what.upper().replace("-", "_")
            users.append(_names(account) | {"variable": variable, "secret": ref.name, "shared": what != _LOGINS[0]})
            env.append(_variable(variable, ref.name, ref.key or "password"))
    passwords = [ctx.digests.get(digest_annotation(what)) for what in _LOGINS]
    ctx.users_registered = False
    outcome = _register(ctx, USERS, {"users": users}, env, passwords) if users else _retire(ctx, USERS)
    ctx.users_registered = isinstance(outcome, Done)
    return outcome


def keep_keystone_users(ctx: NeutronContext) -> Outcome:
    """Repairs and other rotations go on. The Job belongs to the run that stopped, if that came as far."""
    first = ctx.first_run
    if first.users_registered is None and isinstance(outcome := keystone_users(ctx), Wait | Fail) and outcome.reason:
        news = first.conditions.set("SecretsReady", False, outcome.reason, outcome.message)
        if news and isinstance(outcome, Fail):
            first.events.append(Event("Warning", outcome.reason, first.conditions.message("SecretsReady")))
        ctx.look_again(WORKLOAD_WAIT)
    if ctx.spec.keystone_registration and not (first.users_registered or ctx.users_registered):
        ctx.readings.held |= set(_LOGINS)
        _keep_password_sources(ctx)
    return Done()


def _keep_password_sources(ctx: NeutronContext) -> None:
    """A password with a `$` is read from another Secret than one without, and that change would roll the pods too."""
    containers = pod_spec(ctx.children.live(DEPLOYMENT, ctx.name)).get("containers") or ()
    for entry in entries(own_container("neutron-api", containers), "env"):
        source = dig(entry, "valueFrom", "secretKeyRef")
        if source and entry["name"] in {pods.SERVICE_LOGIN[0], pods.NOTIFIER_LOGIN[0]} & ctx.secret_env.keys():
            ctx.secret_env[entry["name"]] = source


def keystone_endpoints(ctx: NeutronContext) -> Outcome:
    """The catalog never leads to an API that has not answered."""
    if not (block := ctx.spec.keystone_registration):
        return _retire(ctx, ENDPOINTS)
    if not ctx.conditions.is_true("NeutronAPIReady"):
        return Done()
    urls = {"public": block.public_endpoint, "internal": block.internal_endpoint or ctx.status["endpoint"]}
    return _register(ctx, ENDPOINTS, {"region": ctx.spec.region, "endpoints": urls}, [], [])


def admin_inputs(ctx: NeutronContext) -> Iterator[object]:
    """Once the API is there, the administrator's Secret may go until something else is to be registered."""
    if not ctx.children.live(DEPLOYMENT, ctx.name):
        yield from (check_gate(ctx, gate) for gate in _admin_gates(ctx))


def _admin_gates(ctx: NeutronContext) -> list[SecretRequirement]:
    if not ctx.spec.keystone_registration:
        return []
    admin = ctx.spec.keystone_registration.admin
    if credential := admin.application_credential_secret_ref:
        name, keys = credential.name, {"ADMIN_ID": credential.id_key, "ADMIN_SECRET": credential.secret_key}
    else:
        assert admin.secret_ref
        name, keys = admin.secret_ref.name, {"ADMIN_SECRET": admin.secret_ref.key or "password"}
    texts = ("Keystone administrator", "Waiting for the Secret of Keystone's administrator to be synced")
    return [
        SecretRequirement("WaitingForKeystoneAdmin", *texts, name, [key], variable, allows_empty=False)
        for variable, key in keys.items()
    ]


def _names(account: Account) -> Json:
    return account.model_dump(by_alias=True, exclude={"secret_ref", "application_credential_secret_ref"})


def _variable(name: str, secret: str, key: str, **more: bool) -> Json:
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key, **more}}}


def _retire(ctx: NeutronContext, part: str) -> Outcome:
    """What it has registered stays in Keystone."""
    ctx.children.drop(JOB, f"{ctx.name}-{part}")
    _remember(ctx, part, "")
    return Done()


def _remember(ctx: NeutronContext, part: str, goal: str) -> None:
    known = (ctx.first_run.status.get("registered") or {}) | {part: goal}
    ctx.first_run.set_status("registered", {name: value for name, value in known.items() if value})


def _keyed(ctx: NeutronContext, *values: object) -> str:
    return ctx.key.digest(orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode())[:16]


def _register(ctx: NeutronContext, part: str, wanted: Json, env: list[Json], passwords: object) -> Outcome:
    """A Job that is deleted by hand runs again. One that a policy deletes once it has succeeded does not."""
    name, url = f"{ctx.name}-{part}", re.sub(r"//[^/]*@", "//", ctx.spec.keystone_endpoint).rstrip("/")
    wanted = wanted | {"url": url.removesuffix("/v3") + "/v3"}
    goal, live = _keyed(ctx, wanted, passwords), ctx.children.live(JOB, name)
    if not ctx.children.claimable(JOB, name):
        return Wait(None, "")
    if live and annotation(live, RUN) == goal and ending(live) == "Complete":
        _remember(ctx, part, goal if dig(live, "spec", "ttlSecondsAfterFinished") is not None else "")
        return Done()
    if not live and dig(ctx.first_run.status, "registered", part) == goal:
        return Done()
    _remember(ctx, part, "")
    admin = [check_gate(ctx, gate) for gate in _admin_gates(ctx)]
    # A password that was changed in Keystone by hand takes no administrator.
    needed = part == ENDPOINTS or not ctx.children.live(DEPLOYMENT, ctx.name)
    if needed and (closed := next((each for each in admin if not isinstance(each, bytes)), None)):
        return closed
    document = _job(ctx, part, wanted, env)
    files = ctx.digests.get(digest_annotation("extra-mounts"))
    attempt = _keyed(ctx, goal, document, files, [digest(each) for each in admin if isinstance(each, bytes)])
    current = live is not None and annotation(live, POD_SPEC_HASH) == attempt and not is_terminating(live)
    if live and current and ending(live) and not _is_due_again(ctx, live):
        message = f"Job {name} failed: {failure_cause(ctx, live) or _last_words(ctx, name) or 'see its log'}"
        return Fail("RegistrationFailed", message, message)
    if live and not ending(live):
        if not current:
            ctx.children.drop(JOB, name)
    elif not is_terminating(live) and no_job_running(ctx, [name]):
        notes = {"metadata": {"annotations": {RUN: goal, POD_SPEC_HASH: attempt}}}
        ctx.children.declare(merged(document, notes), replace=True)
    message = with_job_trouble(ctx, f"Job {name} is registering in Keystone", [name])
    said = _last_words(ctx, name) if current and dig(live, "status", "failed") else ""
    return Wait("RegistrationInProgress", f"{message}; its last try ended: {said}" if said else message, WORKLOAD_WAIT)


def _is_due_again(ctx: NeutronContext, job: Json) -> bool:
    """Keystone may have been down."""
    failed = condition(job, "Failed") or {}
    if job["metadata"].get("uid") in ctx.first_run.rerun:
        return True
    if failed.get("reason") == "PodFailurePolicy":
        return False
    left = seconds(text_at(failed, "lastTransitionTime")) + _RETRY_SECONDS - ctx.view.now
    if left > 0:
        ctx.look_again(left)
    return left <= 0


def _last_words(ctx: NeutronContext, name: str) -> str:
    found = sorted(pods_with(ctx, {JOB_NAME: [name]}) or (), key=lambda pod: pod["metadata"]["creationTimestamp"])
    states = (each for pod in reversed(found) for each in entries(pod, "status", "containerStatuses"))
    said = (text_at(each, "state", "terminated", "message").strip() for each in states)
    return next(filter(None, said), "")[:_LONGEST_QUOTE]


def _job(ctx: NeutronContext, part: str, wanted: Json, env: list[Json]) -> Json:
    assert ctx.spec.keystone_registration
    gates, options = _admin_gates(ctx), ctx.spec.extra_options.get("keystone_authtoken", {})
    tls = {key: options[key][-1] for key in ("cafile", "certfile", "keyfile", "insecure") if any(options.get(key, ()))}
    admin = _names(ctx.spec.keystone_registration.admin) | {"secret": gates[0].secret}
    # Kubernetes would expand a `$(NAME)`.
    text = orjson.dumps(wanted | {"admin": admin, "tls": tls}).decode().replace("$", r"\u0024")
    logins = [_variable(gate.variable, gate.secret, gate.keys[0], optional=True) for gate in gates]
    used = volumes.extra_mounts(ctx)
    main = container(
        ctx,
        part,
        pods.python_command("register"),
        used,
        env=[{"name": "REGISTRATION", "value": text}, *logins, *env],
        resources=pods.job_resources(ctx, "128Mi"),
    )
    template = pods.job_template(ctx, main, used)
    volumes.mount_copies(ctx.readings.copies, template["spec"])
    rule = {"action": "FailJob", "onExitCodes": {"containerName": part, "operator": "In", "values": [_REFUSED]}}
    spec = {"template": template, "podReplacementPolicy": "Failed", "podFailurePolicy": {"rules": [rule]}}
    return manifest(JOB, f"{ctx.name}-{part}", spec=spec)
