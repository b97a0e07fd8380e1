"""The `NeutronMetadataAgent` resource."""

from typing import Literal, get_args

from pydantic import Field

from crds.blocks import native, spec_fields
from crds.blocks.backends import Messaging
from crds.blocks.references import TARGET_CLUSTER_RULES, LocalRef, OvnClientSecret, SecretRef, client_secret_rule
from crds.blocks.status import AGE_COLUMN, READY_COLUMN, SERVING_COLUMN, WorkloadStatus, column
from crds.blocks.workloads import Image, Logging, VerticalAutoscaling
from crds.config import options
from crds.model import INT32_MAX, Int32, Model, NonEmpty, Port, cel, checked_by
from crds.values import release

ON_DELETE_ALONE = "rollingUpdate must not be set when updateStrategy.type is OnDelete"
Program = Literal["neutron-ovn-metadata-agent", "neutron-ovn-agent"]
AGENT_PROGRAMS = get_args(Program)
OVN_AGENT = "neutron-ovn-agent"
EXTENSIONS = ("agent", "extensions")
"""The option that names those of `OVN_AGENT`."""


class ChassisRef(Model):
    name: NonEmpty = Field(description="Name of an OVNChassis in the same namespace.")


class Chassis(Model):
    cel_rules = (client_secret_rule("southbound"),)

    node_selector: dict[str, str] | None = Field(None, description="The nodes that run ovn-controller; all when unset.")
    tolerations: list[native.Toleration] | None = Field(None, description="Passed to the pods.")
    southbound: NonEmpty = Field(description="Southbound addresses, such as `ssl:192.0.2.1:6642,ssl:192.0.2.2:6642`.")
    client_secret_ref: OvnClientSecret = None


class NovaMetadata(Model):
    cel_rules = (
        cel(
            "!has(self.caBundleSecretRef) || (has(self.protocol) && self.protocol == 'https')",
            "caBundleSecretRef requires protocol https",
        ),
    )

    host: str | None = Field(None, description="Address of the Nova metadata API.")
    port: Port = Field(8775, description="Its port.")
    protocol: Literal["http", "https"] = Field("http", description="Its scheme.")
    shared_secret_ref: SecretRef | None = Field(None, description="The value that signs requests; key `shared_secret`.")
    ca_bundle_secret_ref: SecretRef | None = Field(None, description="The CA of its certificate; key `ca.crt`.")


class AgentSpec(Model):
    """The OVN metadata agent, as a DaemonSet on the nodes of a chassis."""

    cel_rules = (
        *TARGET_CLUSTER_RULES,
        cel(
            "has(self.chassisRef) || has(self.chassis)",
            "chassisRef must be set",
            reason="FieldValueRequired",
            fieldPath=".chassisRef",
        ),
        cel("!has(self.chassisRef) || !has(self.chassis)", "exactly one of chassisRef or chassis must be set"),
        cel(
            "has(self.chassisRef) == has(oldSelf.chassisRef)"
            " && (!has(self.chassisRef) || self.chassisRef.name == oldSelf.chassisRef.name)",
            "chassisRef is immutable",
        ),
    )

    open_stack_release: str = Field(
        pattern=release.PATTERN, description="The image's release, 2025.1 or later. It picks the option catalog."
    )
    image: Image = Field(description="The Neutron image.")
    program: Program | None = Field(
        None, description="What serves metadata. When unset: `neutron-ovn-metadata-agent`, while the release has it."
    )
    chassis_ref: ChassisRef | None = Field(None, description="The OVNChassis to run beside. Immutable.")
    chassis: Chassis | None = Field(None, description="Any other OVN nodes, in place of `chassisRef`.")
    messaging: Messaging | None = Field(None, description="RabbitMQ. The agent works without it.")
    nova_metadata: NovaMetadata | None = Field(None, description="Where instances' requests are forwarded.")
    metadata_workers: int | None = Field(
        None, ge=0, le=INT32_MAX, description="Requests served at once; 4 when unset, and 0 for one at a time."
    )
    resources: native.Resources | None = Field(
        None, description="Unless named: a request of 230m CPU, and 2Gi of memory as request and limit."
    )
    vertical_autoscaling: VerticalAutoscaling | None = Field(None, description="Adds a VerticalPodAutoscaler.")
    update_strategy: native.UpdateStrategy | None = Field(
        None,
        description="When unset: one node at a time, where the old pod serves until the new one does. "
        "Under `OnDelete`, a pod is replaced only once it is deleted.",
        json_schema_extra=checked_by(
            cel("!has(self.type) || self.type != 'OnDelete' || !has(self.rollingUpdate)", ON_DELETE_ALONE)
        ),
    )
    priority_class_name: str | None = Field(None, description="A PriorityClass, which must exist.")
    logging: Logging = Field(default_factory=Logging, description="Log format and levels.")
    target_cluster_ref: spec_fields.TargetClusterRef = None
    extra_config: options.ExtraConfig = None
    extra_config_from: options.ExtraConfigFrom = None
    extra_config_sections: options.ExtraConfigSections = None
    pod_annotations: dict[str, str] | None = Field(None, description="Added to every pod.")
    pod_labels: dict[str, str] | None = Field(None, description="Added to every pod, and to no selector.")
    image_pull_secrets: list[LocalRef] | None = Field(None, description="Registry credentials for the pods.")
    extra_mounts: spec_fields.OptionalExtraMounts = None
    change_policy: spec_fields.ChangePolicy = "Immediate"
    suspend: spec_fields.Suspend = False

    @property
    def extra_options(self) -> dict[str, dict[str, list[str]]]:
        return options.by_line(self.extra_config)


class AgentStatus(WorkloadStatus):
    installed_image: str | None = Field(None, description="The image that last became ready on every node.")
    desired_number_scheduled: Int32 | None = Field(None, description="Nodes that should run the agent.")
    number_ready: Int32 | None = Field(None, description="Nodes with a ready agent.")
    had_nodes: bool | None = Field(None, description="It has matched a node before, so matching none is a fault.")


COLUMNS = (
    READY_COLUMN,
    column("Desired", ".status.desiredNumberScheduled", "integer"),
    column("Ready pods", ".status.numberReady", "integer"),
    SERVING_COLUMN,
    AGE_COLUMN,
)
