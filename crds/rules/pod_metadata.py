"""`spec.podLabels` and `spec.podAnnotations`."""

from collections.abc import Collection

from crds.faults import FORBIDDEN, INVALID, Findings, Node
from crds.rules import labels

_OUR_LABELS = {f"app.kubernetes.io/{name}" for name in ("name", "instance", "component", "managed-by")}
_OUR_DOMAINS = (".c5c3.io", ".pulumi.com")
# Controllers find their pods by these, and the API's Service and budget tell a Job's pod by them.
_CONTROLLER_LABELS = {
    *("job-name", "controller-uid"),
    *("pod-template-hash", "controller-revision-hash", "pod-template-generation"),
}
_CONTROLLER_ANNOTATIONS = {"kubectl.kubernetes.io/restartedAt"}
_JOB_DOMAIN = "batch.kubernetes.io/"


def findings(spec: Node) -> Findings:
    yield from labels.label_map(spec["podLabels"])
    yield from reserved(spec["podLabels"], _OUR_LABELS, _CONTROLLER_LABELS)
    yield from labels.annotation_map(spec["podAnnotations"])
    yield from reserved(spec["podAnnotations"], controllers=_CONTROLLER_ANNOTATIONS)
    for key, value in spec["podAnnotations"].entries():
        if key == "kubernetes.io/config.mirror":
            yield value.fault(INVALID, "only a kubelet may set this annotation, so no pod could be created")


def reserved(block: Node, ours: Collection[str] = (), controllers: Collection[str] = ()) -> Findings:
    for key, value in block.entries():
        if key in ours or f".{key.rpartition('/')[0].lower()}".endswith(_OUR_DOMAINS):
            yield value.fault(FORBIDDEN, "the operator sets this key; choose another")
        elif key in controllers or key.startswith(_JOB_DOMAIN):
            yield value.fault(FORBIDDEN, "Kubernetes sets this key; choose another")
