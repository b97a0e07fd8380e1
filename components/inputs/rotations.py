"""What the status says of the inputs: an event for each rotation, and the certificates with their condition."""

import contextlib
from collections.abc import Iterable, Sequence

from components.plan.child import ChildId
from components.plan.context import AnyContext
from components.plan.result import Event
from components.plan.view import ObjectRef, ReadError
from kube.kinds import Json
from kube.objects import condition, timestamp

CERTIFICATES_VALID = "CertificatesValid"

_INPUTS = "inputs"
_KEY = "key"
"""Its entry tells whether the others were made with the key that the resource has now."""
_MOST_LISTED = 20


def short_digest(ctx: AnyContext, plain: str) -> str:
    return ctx.key.digest(plain)[:12]


def _noted(ctx: AnyContext) -> dict[str, str]:
    noted = ctx.status.get(_INPUTS) or {}
    return noted if noted and noted.get(_KEY) == short_digest(ctx, _KEY) else {}


def noted_digests(ctx: AnyContext, source: ObjectRef, keys: Sequence[str]) -> dict[str, str]:
    """Of what the pods were last given under these keys."""
    noted = _noted(ctx)
    return {key: noted[name] for key in keys if (name := f"{source}/{key}") in noted}


def report_inputs(ctx: AnyContext, upkeep: AnyContext | None, main: ChildId) -> None:
    """`ctx` has the verdicts of both runs. The one that declares the `main` workload has read what the pods get."""
    reached = upkeep if upkeep and main in upkeep.children.decided else ctx if main in ctx.children.decided else None
    if reached:
        with contextlib.suppress(ReadError):  # a step has reported the key
            _note_rotations(ctx, reached)
        soonest = sorted(reached.readings.periods.items(), key=lambda each: (each[1][1], each[0]))[:_MOST_LISTED]
        listed = [
            {"source": source, "key": key, "notBefore": timestamp(start), "notAfter": timestamp(end)}
            for (source, key), (start, end) in soonest
        ]
        ctx.set_status("certificates", listed)
    _set_condition(ctx, [ctx, *([upkeep] if upkeep else [])], complete=reached is not None)


def certificate_warnings(status: Json) -> list[str]:
    found = condition({"status": status}, CERTIFICATES_VALID)
    return [found["message"]] if found and found["status"] == "False" else []


def _note_rotations(ctx: AnyContext, run: AnyContext) -> None:
    before, after = _noted(ctx), dict[str, str]()
    rotated: dict[str, list[str]] = {}
    for (source, key), (what, plain) in run.readings.values.items():
        old = before.get(name := f"{source}/{key}")
        if new := old if what in run.readings.held else short_digest(ctx, plain):
            after[name] = new
        if old not in (None, new):
            rotated.setdefault(source, []).append(key)
    ctx.set_status(_INPUTS, after and after | {_KEY: short_digest(ctx, _KEY)})
    for source, keys in rotated.items():
        named = f" under {', '.join(sorted(keys))}" if all(keys) else ""
        ctx.events.append(Event("Normal", "Rotated", f"{source} has new content{named}, and the pods are given it"))


def _set_condition(ctx: AnyContext, runs: Iterable[AnyContext], *, complete: bool) -> None:
    troubles = list(dict.fromkeys(each for run in runs for each in run.readings.troubles))
    if faults := [each for each in troubles if each.kind != "none"]:
        reason = "CertificateRefused" if any(each.kind == "refused" for each in faults) else "CertificateInvalid"
        if ctx.conditions.set(CERTIFICATES_VALID, False, reason, ". ".join(each.message for each in faults)):
            ctx.events.append(Event("Warning", reason, ctx.conditions.message(CERTIFICATES_VALID)))
    elif complete and ctx.status.get("certificates") and not troubles:
        message = f"The first certificate to expire does so at {ctx.status['certificates'][0]['notAfter']}"
        ctx.conditions.set(CERTIFICATES_VALID, True, CERTIFICATES_VALID, message)
    elif complete:
        ctx.conditions.remove(CERTIFICATES_VALID)
    if (absent := [each.message for each in troubles if each.kind == "none"]) and ctx.conditions.is_true(
        "SecretsReady"
    ):
        ctx.conditions.set("SecretsReady", True, "SecretsAvailable", ". ".join(absent))
