"""Which changes of release and image are allowed, and which migrations they run."""

from collections.abc import Iterator
from itertools import islice

from components.judge import traps
from components.judge.judgement import Finding, Objection
from components.judge.losses import database_identity
from crds import releases
from crds.blocks.status import schema_in
from crds.neutron import NeutronSpec
from crds.values import release
from kube.kinds import Json
from kube.objects import text_at

_MOST_STEPS = 5


def objection(spec: NeutronSpec, record: Json, *, moves: bool) -> Objection | None:
    if record.get("upgradePhase"):
        return _during_upgrade(spec, record)
    if found := tag_mismatch(spec) or _off_the_path(spec, record) or _older_image(spec, record):
        return found
    if not moves and (found := against_old_pods(spec, record)):
        return found
    if moves and _changes_release(spec, record):
        message = "the database and the release both change; change one, and then the other"
        return Objection("DatabaseMoveRefused", message)
    return None


def begins_upgrade(spec: NeutronSpec, record: Json, *, given_up: bool) -> bool:
    """Going on with the image of the upgrade under way begins nothing, unless that was being aborted."""
    goes_on = record.get("upgradePhase") and spec.image.reference == schema_in(record).upgrade_image
    return _is_newer(spec, record) and (given_up or not goes_on)


def migrations(spec: NeutronSpec, record: Json, *, moves: bool, trap: str) -> Iterator[Finding]:
    installed, image = record.get("installedRelease"), spec.image.reference
    if _is_newer(spec, record):
        upgrade = f"The schema is upgraded from {installed} to {spec.open_stack_release}"
        last = f"There is no abort, because {trap}. Once Expand" if trap else "Once Contract"
        yield Finding("schema", f"{upgrade}. {last} has started, only a backup leads back.")
    elif found := _found(spec, record):
        yield found
    elif not _changes_release(spec, record) and (moves or image != record.get("installedImage")):
        check = "It first reads the schema, and waits for an approval if it would change one that is in use"
        yield Finding("schema", f"db-sync runs with {image}. {check}.")


def _found(spec: NeutronSpec, record: Json) -> Finding | None:
    """What the check ahead of db-sync has seen in this spec's database."""
    image, database = spec.image.reference, database_identity(spec.database)
    check = schema_in(record).check
    found = check.found if check.attempt == f"{image} on {database}" else None
    if found == "Empty":
        return Finding("data-loss", f"{database} is empty. If db-sync is approved, Neutron goes on without a network.")
    older = Finding("schema", f"{database} is older than {image}. If db-sync is approved, it migrates that schema.")
    return older if found == "Older" else None


def _changes_release(spec: NeutronSpec, record: Json) -> bool:
    return text_at(record, "installedRelease").partition("-")[0] not in ("", spec.open_stack_release)


def _is_newer(spec: NeutronSpec, record: Json) -> bool:
    try:
        return release.parse(spec.open_stack_release) > release.parse(text_at(record, "installedRelease"))
    except ValueError:
        return False


def _during_upgrade(spec: NeutronSpec, record: Json) -> Objection | None:
    requested, installed, target = spec.open_stack_release, record.get("installedRelease"), record.get("targetRelease")
    upgrade = f"{installed or ''} → {target or ''}"
    if requested == installed and _contract_started(record):
        return Objection(
            "DowngradeNotSupported",
            f"the upgrade {upgrade} cannot be aborted: contract has started, and may have dropped what "
            f"{installed} reads; ask for {target} again, or restore a backup",
        )
    if (mismatch := against_old_pods(spec, record) or tag_mismatch(spec)) or requested == installed:
        return mismatch
    if requested != target:
        change = f"Spec release changed to {requested} during active upgrade {upgrade}"
        return Objection("UpgradeTargetChanged", f"{change}; complete or roll back the current upgrade first")
    return _older_image(spec, record)


def against_old_pods(spec: NeutronSpec, record: Json) -> Objection | None:
    if not (trap := traps.of_installed(spec, record)):
        return None
    target = traps.expanded_to(record)
    upgrade = f"{spec.open_stack_release} → {target}"
    abort = f"the upgrade {upgrade} cannot be aborted: " if record.get("upgradePhase") else ""
    return Objection("DowngradeNotSupported", f"{abort}{trap}; ask for {target} again, or restore a backup")


def _contract_started(record: Json) -> bool:
    """A cloud with no record has only the phase."""
    started = schema_in(record).started
    return "Contract" in started if started else record["upgradePhase"] == "Contracting"


def tag_mismatch(spec: NeutronSpec) -> Objection | None:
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
    return Objection("ImageReleaseMismatch", message, incomplete=True)


def _off_the_path(spec: NeutronSpec, record: Json) -> Objection | None:
    """Only the installed release may be asked for, and those whose files say that it leads to them."""
    installed, requested = record.get("installedRelease"), spec.open_stack_release
    if not installed:
        return None
    parsed = []
    for side, text in (("installed", installed), ("requested", requested)):
        try:
            parsed.append(release.parse(text))
        except ValueError as error:
            return Objection("VersionParseError", f'parsing {side} release "{text}": {error}')
    old, new = parsed
    if new == old:
        return None
    change = f"from {installed} to {requested}"
    if new < old:
        return Objection("DowngradeNotSupported", f"downgrade {change} is not supported")
    if not releases.leads_to(old, new):
        steps = [f"to {each}" for each in islice(releases.path(old, new), _MOST_STEPS + 1)]
        path = ", then ".join(steps[:_MOST_STEPS]) + (", and so on" if steps[_MOST_STEPS:] else "")
        message = f"upgrade {change} is not sequential; upgrade one release at a time: first {path}"
        return Objection("UpgradePathInvalid", message)
    if (expanded := traps.expanded_to(record)) > requested:
        message = f"upgrade {change} falls short of the schema, which an aborted upgrade expanded; ask for {expanded}"
        return Objection("UpgradePathInvalid", message)
    if spec.image.reference == record.get("installedImage"):
        return Objection(
            "ImageReleaseMismatch",
            f"upgrade {change} leaves spec.image unchanged ({spec.image.reference}), so no migration would run: "
            "either bump spec.image in lockstep with spec.openStackRelease, or — if that image already migrated the "
            "schema on an earlier pass, because its digest was bumped before spec.openStackRelease was — patch "
            f"status.installedRelease to {requested} to record the migration that has already run",
        )
    return None


def _older_image(spec: NeutronSpec, record: Json) -> Objection | None:
    """A digest names no release, but one that was installed before the schema's last upgrade is known to be older."""
    image = spec.image.reference
    upgrading = record.get("upgradePhase") and image == record.get("installedImage")
    if not (upgrading or image in schema_in(record).older_images):
        return None
    schema = record.get("targetRelease") or record.get("installedRelease")
    return Objection("ImageReleaseMismatch", f"spec.image ({image}) is of a release before {schema}; change it too")
