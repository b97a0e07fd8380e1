"""The operator on the node: its image, installed with its chart."""

from importlib.metadata import version

from kube.kinds import LEASE, POD, Json
from sandbox.waiting import until
from tests.node.machine.cluster import Node
from tests.node.machine.images import CHECKOUT, OPERATOR_REPOSITORY, Builder, Image

NAMESPACE = "neutron-system"
RELEASE = "neutron-operator"

# The node has its images already, and no cert-manager.
_VALUES = (
    f"image.repository={OPERATOR_REPOSITORY}",
    "controller.defaultImagePullPolicy=IfNotPresent",
    "webhook.certManager=false",
)


def earlier(builder: Builder, operator: Image, rendering: int) -> Image:
    edit = f"sed -i 's/^NEWEST = .*/NEWEST = {rendering}/' $file"
    return builder.changed(operator, f"rendering{rendering}", "components.workloads.rendering", edit)


class Installation:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.image = node.images.operator(version("pulumi-neutron"))
        node.kubernetes.load(self.image)

    def install(self) -> None:
        self._helm("install", "--create-namespace")

    def upgrade(self, *values: str) -> None:
        """Returns once the pods of the earlier revision have gone."""
        earlier = {pod["metadata"]["uid"] for pod in self.pods()}
        self._helm("upgrade", *(f"--set-string={value}" for value in values))
        until(lambda: earlier.isdisjoint(pod["metadata"]["uid"] for pod in self.pods()), "the old pods to go", 120)

    def go_back(self, rendering: int) -> None:
        """To an operator whose newest rendering is this one. The next `upgrade` returns."""
        image = earlier(self._node.images, self.image, rendering)
        self._node.kubernetes.load(image)
        self.upgrade(f"image.tag={image.name.rpartition(':')[2]}")

    def pods(self) -> list[Json]:
        return list(self._node.client.list(POD, NAMESPACE))

    def leader(self) -> Json | None:
        holders = [lease["spec"].get("holderIdentity") or "" for lease in self._node.client.list(LEASE, NAMESPACE)]
        leading = (pod for pod in self.pods() if any(name.startswith(pod["metadata"]["name"]) for name in holders))
        return next(leading, None)

    def kill(self, pod: Json) -> None:
        """As when its node is lost: its processes get no time to end, and then the pod is removed."""
        container = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
        self._node.host.run(["ctr", "--namespace=k8s.io", "tasks", "kill", "--all", "--signal=SIGKILL", container])
        self._node.client.delete(POD, NAMESPACE, pod["metadata"]["name"], grace=0)

    def _helm(self, verb: str, *options: str) -> None:
        chart, values = CHECKOUT / "deploy" / RELEASE, (f"--set={value}" for value in _VALUES)
        self._node.helm(verb, RELEASE, chart, f"--namespace={NAMESPACE}", "--wait", *values, *options)
