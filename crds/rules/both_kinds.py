"""The rules that a Neutron and an agent share."""

from crds import releases
from crds.blocks.workloads import LOG_LEVELS, TAG_OR_DIGEST
from crds.config.settings import VERIFY_BROKER, settings
from crds.faults import INVALID, REQUIRED, Findings, Node, shown
from crds.rules import labels, pod_metadata
from crds.values import release

NO_LINE_BREAK = "must not contain a newline or carriage return"


def breaks_line(text: str) -> bool:
    return "\n" in text or "\r" in text


def _injection(file: str) -> str:
    return f"{NO_LINE_BREAK}: it is rendered verbatim into {file}, so a newline injects arbitrary config lines"


def one_line(file: str, *fields: Node) -> Findings:
    for field in fields:
        if breaks_line(field.text):
            yield field.invalid(f"value {_injection(file)}")


def exactly_one(block: Node, first: str, second: str) -> Findings:
    if block and bool(block[first]) == bool(block[second]):
        yield block.fault(INVALID, f"exactly one of {first} or {second} must be set")


def reference_or(block: Node, reference: str, inline: str) -> Findings:
    """With neither, only the reference is asked for: the other form is this operator's own."""
    if block[reference] and block[inline]:
        yield from exactly_one(block, reference, inline)
    elif block and not (block[reference] or block[inline]):
        yield block[reference].fault(REQUIRED, f"{reference} must be set")


def name_length(metadata: Node, most: int, why: str) -> Findings:
    generated = metadata["generateName"].text[:58] + "xxxxx"
    if len(metadata["name"].text or generated) > most:
        yield metadata["name"].invalid(f"name must be at most {most} characters: {why}")


def findings(spec: Node, old: Node, file: str) -> Findings:
    """`old` is the stored spec, or absent on a create."""
    yield from _release(spec["openStackRelease"], old["openStackRelease"])
    yield from _image(spec, old)
    yield from pod_metadata.findings(spec)
    yield from exactly_one(spec["messaging"], "clusterRef", "secretRef")
    if _verifies_broker_name(spec) and not _verifies_broker_name(old) and not _asks_to_verify(spec):
        first = next(each for each in releases.known() if releases.facts(each).checks_broker_name)
        yield spec["messaging"]["tls"].caution(
            f"spec.messaging.tls: from {first} on, the broker's certificate must name the host in the "
            "transport URL, which for a RabbitmqCluster is NAME.NAMESPACE.svc. Otherwise RPC and notifications "
            f"stop, and no probe notices. To say that it does, set [{VERIFY_BROKER[0]}] {VERIFY_BROKER[1]} to true"
        )
    yield from _logger_levels(spec["logging"]["perLoggerLevels"], file)
    for secret in spec["imagePullSecrets"].items():
        if not secret["name"].text:
            yield secret["name"].fault(REQUIRED, "the name of a pull Secret must be set")
        elif problem := labels.subdomain_problem(secret["name"].text):
            yield secret["name"].invalid(problem)
    if old:
        yield from _target_cluster(spec["targetClusterRef"], old["targetClusterRef"])


def _verifies_broker_name(spec: Node) -> bool:
    return bool(spec["messaging"]["tls"]) and releases.facts(spec["openStackRelease"].text).checks_broker_name


def _asks_to_verify(spec: Node) -> bool:
    """Any other value has a warning of its own."""
    return any(setting[:2] == VERIFY_BROKER for setting in settings(spec))


def tag_or_digest(image: Node) -> Findings:
    if image and not (image["tag"] or image["digest"]):
        yield image.fault(INVALID, TAG_OR_DIGEST)


def _image(spec: Node, old: Node) -> Findings:
    image, stored = spec["image"], old["image"]
    tag, digest = image["tag"], image["digest"]
    yield from tag_or_digest(image)
    if not (tag and digest) or digest.text != stored["digest"].text or tag.text == stored["tag"].text:
        return
    cause = "image.tag changes while image.digest stays, and the digest alone decides which image runs"
    if spec["openStackRelease"].text != old["openStackRelease"].text:
        yield digest.fault(INVALID, f"{cause}; give the digest of the new release's image, or remove the digest")
    elif stored["tag"]:
        yield digest.caution(f"spec.{cause}")


def _release(field: Node, stored: Node) -> Findings:
    if not field.text.isascii():  # to pydantic, unlike the API server, \d matches any script's digits
        yield field.invalid(f"should match '{release.PATTERN}'")
    oldest = releases.known()[0]
    try:
        too_old = release.parse(field.text) < oldest
    except ValueError:
        return
    if too_old and field.text == stored.text:
        yield field.caution(
            f"{field.path} {shown(field.text)} is below {oldest}, the oldest OpenStack release this operator version "
            f"supports; the unchanged value is admitted, but the operator renders the {oldest} configuration for it. "
            f"Set {field.path} to {oldest} or later."
        )
    elif too_old:
        yield field.invalid(
            f"must be {oldest} or later: this operator version no longer supports OpenStack releases below {oldest}"
        )


def _logger_levels(levels: Node, file: str) -> Findings:
    for name, level in levels.entries():
        if not name:
            yield levels.fault(INVALID, "logger name must not be empty")
        if breaks_line(name):
            yield levels.fault(INVALID, f"{shown(name)}: logger name {_injection(file)}")
        if level.text not in LOG_LEVELS:
            yield level.invalid(f"level must be one of {', '.join(LOG_LEVELS)}")


def _target_cluster(ref: Node, stored: Node) -> Findings:
    if bool(ref) != bool(stored):
        yield ref.invalid("targetClusterRef is immutable (adding or removing it after creation is not permitted)")
    elif ref["name"].text != stored["name"].text:
        why = "the children already exist on the previously named cluster"
        yield ref["name"].invalid(f"targetClusterRef is immutable ({why})")
