"""Making the sandbox's API server refuse some writes."""

from contextlib import contextmanager

from kube.errors import ApiError
from kube.kinds import GROUP, Kind
from sandbox.waiting import until

_VERSION = "admissionregistration.k8s.io/v1"
_POLICY = Kind(_VERSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", namespaced=False)
_BINDING = Kind(_VERSION, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", namespaced=False)
MESSAGE = "frozen by the test's policy"


@contextmanager
def refusing(cloud, resource, when, probe, *, group=GROUP, operation="UPDATE"):
    """Refuse writes of `resource` in the cloud's namespace `when` this CEL holds. `probe` dry-runs such a write."""

    def refused():
        try:
            probe()
        except ApiError as error:
            assert MESSAGE in str(error)
            return True
        return False

    name = cloud.namespace
    rule = {"apiGroups": [group], "apiVersions": ["*"], "operations": [operation], "resources": [resource]}
    scope = {"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}
    specs = {
        _POLICY: {"matchConstraints": scope, "validations": [{"expression": f"!({when})", "message": MESSAGE}]},
        _BINDING: {"policyName": name, "validationActions": ["Deny"]},
    }
    cloud.sandbox.apply(
        {"apiVersion": _VERSION, "kind": kind.name, "metadata": {"name": name}, "spec": spec}
        for kind, spec in specs.items()
    )
    try:
        until(refused, "the policy to take effect")
        yield
    finally:
        for kind in specs:
            cloud.client.delete(kind, None, name)
    until(lambda: not refused(), "the policy to end")
