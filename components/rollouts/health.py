"""What a target's own status says about it."""

from components.neutron.database.migrations import AWAITING_APPROVAL
from components.plan import kstatus
from crds.annotations import ACCEPT, Request
from crds.blocks.workloads import image_reference
from kube.kinds import Json
from kube.objects import annotation, condition, current_condition, dig, entries, seconds, text_at

_GATES = ("Ready", "RolledOut")
_LONGEST_QUOTE = 300


def unmet(target: Json, type_: str) -> str:
    """Why the condition is not True at the current generation; empty if it is."""
    found = current_condition(target, type_)
    if not found:
        return f"its operator has not reported on generation {target['metadata']['generation']}"
    return "" if found["status"] == "True" else f"not {type_}: {found['message'][:_LONGEST_QUOTE]}"


def shortfall(target: Json) -> str:
    """Why it does not pass; empty if it does."""
    if cause := next(filter(None, (unmet(target, type_) for type_ in _GATES)), ""):
        return cause
    if phase := text_at(target, "status", "upgradePhase"):
        return f"its upgrade is in phase {phase}"
    # After contract a Neutron is Ready for a moment, and then runs db-sync with the new image.
    image = target["spec"]["image"]
    wanted = image_reference(image["repository"], image.get("tag"), image.get("digest"))
    return "" if text_at(target, "status", "installedImage") == wanted else f"{wanted} is not installed yet"


def failure(target: Json) -> tuple[str, str]:
    """The reason and the message of what waiting will not cure, or two empty strings. A write is tried again."""
    found = kstatus.stall(entries(target, "status", "conditions"), target["metadata"]["generation"])
    if not found or found["reason"] == "ApplyFailed":
        return "", ""
    return found["reason"], found["message"][:_LONGEST_QUOTE]


def has_open_request(target: Json) -> bool:
    """Whether its operator has yet to act on its accept annotation."""
    request = annotation(target, ACCEPT)
    return Request.parse(request).marked and request != revision(target, "request")


def is_undone(target: Json) -> bool:
    """Whether an earlier revision is kept in force, or is about to be. Any edit of the spec would end that."""
    return bool(dig(target, "status", "revisions", "pinned")) or has_open_request(target)


def revision(target: Json, pointer: str) -> str:
    return text_at(target, "status", "revisions", pointer)


def shortfall_at(target: Json, wanted: str) -> str:
    """As `shortfall`, for one revision. An acceptance moves no generation, and a newer edit may be held beside it."""
    if revision(target, "accepted") != wanted:
        return f"its operator has not taken up revision {wanted}"
    if revision(target, "requested") == wanted:
        return shortfall(target)
    if cause := unmet(target, "Ready"):
        return cause
    done = revision(target, "rolledOut") == wanted and not text_at(target, "status", "upgradePhase")
    return "" if done else f"revision {wanted} has not rolled out yet"


def approval_wanted(target: Json) -> str:
    """Its message while a migration awaits approval."""
    database = current_condition(target, "DatabaseReady")
    return database["message"] if database.get("reason") == AWAITING_APPROVAL else ""


def fingerprint(target: Json) -> str:
    """Changes with any lapse, also one that began and ended between two reads."""
    return " ".join((str(target["metadata"]["generation"]), *_transitions(target)))


def edited_since(target: Json, earlier_fingerprint: str) -> bool:
    return earlier_fingerprint.partition(" ")[0] != str(target["metadata"]["generation"])


def healthy_since(target: Json) -> float:
    return max(map(seconds, _transitions(target)))


def _transitions(target: Json) -> list[str]:
    return [text_at(condition(target, type_), "lastTransitionTime") for type_ in _GATES]
