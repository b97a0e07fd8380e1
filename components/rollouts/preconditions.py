"""Why a target may not be changed. `neutronctl rollout plan` asks the same questions as the controller."""

from collections.abc import Iterator

from components.judge import Judgement, judge
from components.revisions.accept import is_held
from components.revisions.revision import requested_revision, revision_of
from components.rollouts import fields, health
from components.rollouts.claims import Claims
from components.rollouts.selection import Selected, kinds_of
from crds import admission
from crds.blocks import windows
from crds.rollout import RolloutSpec
from kube.kinds import NAMESPACE, Json
from kube.objects import dig, is_terminating, text_at

_MOST_FAULTS = 5


def nothing_selected(spec: RolloutSpec, namespace: str) -> str:
    kinds = " or ".join(kind.name for kind in kinds_of(spec) if kind != NAMESPACE)
    anywhere = "a namespace that spec.namespaceSelector selects" if NAMESPACE in kinds_of(spec) else "any namespace"
    return f"spec.selector selects no {kinds} in {f'namespace {namespace}' if namespace else anywhere}"


def of_the_whole(spec: RolloutSpec, selected: list[Selected], namespace: str) -> Iterator[str]:
    """The obstacles that are no one target's. A wave without a selector takes what is left, which may be nothing."""
    if not selected:
        yield nothing_selected(spec, namespace)
    used = {target.wave for target in selected}
    for wave in spec.waves if selected else ():
        if wave.name not in used and any((wave.selector or {}).values()) and not wave.optional:
            yield f"wave {wave.name} selects no target; check its selector and the labels, or mark it `optional: true`"
    for index, window in enumerate(spec.windows or ()):
        if why := windows.never_opens(window.schedule, window.duration, window.time_zone):
            yield f"spec.windows[{index}] never opens: {why}"


def before_start(spec: RolloutSpec, target: Selected, claims: Claims) -> list[str]:
    resource = target.resource
    found = list(before_patch(resource, spec.patches[resource["kind"]]) if spec.patches else before_accept(resource))
    if not target.wave:
        found.append("it falls in no wave")
    uid = resource["metadata"]["uid"]
    if rival := claims.holders.get(uid) or claims.senior_claimants.get(uid) or claims.repeating.get(uid):
        found.append(f"it is held by the rollout {rival}")
    return found


def before_patch(target: Json, patch: Json) -> Iterator[str]:
    if is_terminating(target):
        yield "it is being deleted"
    if dig(target, "spec", "suspend"):
        yield "it is suspended"
    if is_held(target):
        yield "its changePolicy is Held, so a patch would wait; edit it, and use a rollout without patches"
    elif health.is_undone(target):
        yield "its last edit was undone, and a patch would bring that back; revert its spec, or accept the edit"
    if cause := health.unmet(target, "Ready"):
        yield cause
    if phase := text_at(target, "status", "upgradePhase"):
        yield f"it is in the middle of an upgrade ({phase})"
    patched = fields.merge(target, patch)
    digest, changed = dig(patched, "spec", "image", "digest"), fields.changes(target, patch)
    if digest and ("spec", "image", "tag") in changed and ("spec", "image", "digest") not in changed:
        yield "its image is pinned by a digest, so a new tag alone changes nothing; patch or remove spec.image.digest"
    if refusal := inadmissible(patched, target) or _closed(patched):
        yield refusal


def before_accept(target: Json) -> Iterator[str]:
    """It need not be Ready, since the edit may be what mends it."""
    if not is_held(target):
        yield "its changePolicy is not Held, so it takes each edit at once"
    if requested_revision(target) == health.revision(target, "accepted"):
        return
    if dig(target, "spec", "suspend"):
        yield "it is suspended"
    if faults := admission.review(target, target).faults:
        yield f"its spec is invalid: {faults[0]}"
    elif refusal := _closed(target):
        yield refusal


def judged(before: Json | None, after: Json) -> Judgement:
    """Two admitted versions of a target. `after` has the status."""
    return judge(revision_of(before).spec if before else None, revision_of(after).spec, after.get("status") or {})


def _closed(resource: Json) -> str:
    return str(judged(None, resource).objection or "")


def against_rollback(earlier: Json) -> str:
    """Why a target may not go back to this version unasked."""
    judgement = judged(None, earlier)
    if judgement.needs_yes:
        effect = "move its database" if judgement.moves else "run an upgrade"
        return f"going back would {effect}, which a rollback never does. {judgement.reasons[0]}"
    status = earlier.get("status") or {}
    if judgement.objection and judgement.objection.reason == "DowngradeNotSupported" and not status.get("upgradePhase"):
        return f"its upgrade to {status['installedRelease']} has finished, and cannot be taken back"
    return str(judgement.objection or "")


def inadmissible(patched: Json, target: Json) -> str:
    faults = admission.review(patched, target).faults
    more = f"; and {len(faults) - _MOST_FAULTS} more" if len(faults) > _MOST_FAULTS else ""
    return f"admission refuses the patched spec: {'; '.join(map(str, faults[:_MOST_FAULTS]))}{more}" if faults else ""
