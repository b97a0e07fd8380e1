"""Which changes of release and image are allowed. Rollouts ask here too, before they touch anything."""

from components.judge import judge
from components.neutron.context import NeutronContext
from components.plan.outcome import DATABASE_WAIT, Fail, Wait
from components.plan.reasons import Reason
from crds import release
from crds.neutron import NeutronSpec
from kube.kinds import Json
from kube.objects import dig


def closed(ctx: NeutronContext) -> Wait | Fail | None:
    objection = judge(None, ctx.spec, ctx.status).objection
    if objection is None:
        return None
    if objection.incomplete:
        return Wait(objection.reason, objection.message, DATABASE_WAIT)
    return Fail(objection.reason, objection.message, warning=objection.message)


def asks_for_upgrade(ctx: NeutronContext) -> bool:
    return judge(None, ctx.spec, ctx.status).migrates


def tag_mismatch(spec: NeutronSpec) -> Wait | None:
    """A digest, or a tag such as `latest`, names no release and passes."""
    try:
        tagged, requested = release.parse(spec.image.tag or ""), release.parse(spec.open_stack_release)
    except ValueError:
        return None
    if tagged == requested:
        return None
    message = (
        f'spec.image.tag "{spec.image.tag}" names OpenStack release {tagged}, '
        f"but spec.openStackRelease is {spec.open_stack_release}; change the two together"
    )
    return Wait("ImageReleaseMismatch", message, DATABASE_WAIT)


def is_upgrade(spec: NeutronSpec, status: Json) -> bool | Fail:
    """Whether the spec asks for the release after the installed one. Any other change of release is refused."""
    installed, requested = status.get("installedRelease"), spec.open_stack_release
    if not installed:
        return False
    parsed = []
    for side, text in (("installed", installed), ("requested", requested)):
        try:
            parsed.append(release.parse(text))
        except ValueError as error:
            return _refuse("VersionParseError", f'parsing {side} release "{text}": {error}')
    old, new = parsed
    if new == old:
        return False
    change = f"from {installed} to {requested}"
    if new < old:
        return _refuse("DowngradeNotSupported", f"downgrade {change} is not supported")
    if new != old.next():
        return _refuse("UpgradePathInvalid", f"upgrade {change} is not sequential; upgrade one release at a time")
    if spec.image.reference == status.get("installedImage"):
        return _refuse(
            "ImageReleaseMismatch",
            f"upgrade {change} leaves spec.image unchanged ({spec.image.reference}), so no migration would run: "
            "either bump spec.image in lockstep with spec.openStackRelease, or — if that image already migrated the "
            "schema on an earlier pass, because its digest was bumped before spec.openStackRelease was — patch "
            f"status.installedRelease to {requested} to record the migration that has already run",
        )
    return True


def older_image(spec: NeutronSpec, status: Json) -> Fail | None:
    """A digest names no release, but one that was installed before the schema's last upgrade is known to be older."""
    image, installed = spec.image.reference, status.get("installedRelease")
    upgrading = status.get("upgradePhase") and image == status.get("installedImage")
    if not (upgrading or image in (dig(status, "schema", "olderImages") or ())):
        return None
    schema = status.get("targetRelease") or installed
    return _refuse("ImageReleaseMismatch", f"spec.image ({image}) is of a release before {schema}; change it too")


def _refuse(reason: Reason, message: str) -> Fail:
    return Fail(reason, message, warning=message)
