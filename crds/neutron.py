"""The `Neutron` resource."""

from typing import Literal

from pydantic import Field

from crds.blocks import native, spec_fields
from crds.blocks.backends import Account, Cache, Database, Messaging
from crds.blocks.backup import Backup
from crds.blocks.keystone import KeystoneRegistration
from crds.blocks.references import TARGET_CLUSTER_RULES, LocalRef, OvnClientSecret, SecretStoreRef, client_secret_rule
from crds.blocks.status import AGE_COLUMN, READY_COLUMN, SERVING_COLUMN, SchemaStatus, column
from crds.blocks.workloads import Autoscaling, Budget, Deployment, Image, Jobs, Logging, Uwsgi
from crds.config import options
from crds.model import STORED, Int32, Model, NonEmpty, cel
from crds.values import release

_HTTP_URL = r"^https?://"
# A duration of the Gateway API has at most five digits.
LONGEST_ROUTE_TIMEOUT = 99999


UpgradePhase = Literal["Expanding", "Migrating", "RollingUpdate", "Contracting"]


class CentralRef(Model):
    name: NonEmpty = Field(description="Name of the OVNCentral.")
    namespace: str = Field("", description="Its namespace; that of this resource when unset.")


class ExternalOvn(Model):
    cel_rules = (client_secret_rule("northbound", "southbound"),)

    northbound: NonEmpty = Field(description="Northbound addresses, such as `ssl:192.0.2.1:6641,ssl:192.0.2.2:6641`.")
    southbound: NonEmpty = Field(description="Southbound addresses, in the same form.")
    client_secret_ref: OvnClientSecret = None


class Ovn(Model):
    cel_rules = (
        cel(
            "has(self.centralRef) || has(self.external)",
            "centralRef must be set",
            reason="FieldValueRequired",
            fieldPath=".centralRef",
        ),
        cel("!has(self.centralRef) || !has(self.external)", "exactly one of centralRef or external must be set"),
    )

    central_ref: CentralRef | None = Field(None, description="The OVNCentral that publishes the addresses.")
    external: ExternalOvn | None = Field(None, description="Any other OVN, in place of `centralRef`.")


class Nova(Model):
    region: str | None = Field(None, description="Nova's region.")
    service_user: Account = Field(description="The identity that notifies Nova.")


class Workers(Model):
    deployment: Deployment = Field(default_factory=Deployment, description="Applies to each of the two Deployments.")


class Rpc(Model):
    deployment: Deployment = Field(default_factory=Deployment, description="The pods of `<name>-rpc-server`.")


class ApiServer(Model):
    uwsgi: Uwsgi | None = Field(None, description="Tuning of the uWSGI server.")
    paste_file: NonEmpty | None = Field(
        None, description="Path of your own `api-paste.ini`, in a folder of `extraMounts`. It must check tokens."
    )


class Service(Model):
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = Field("ClusterIP", description="The Service's type.")
    annotations: dict[str, str] | None = Field(None, description="Copied onto the Service.")
    ip_family_policy: Literal["SingleStack", "PreferDualStack", "RequireDualStack"] | None = Field(
        None, description="When unset, the Service has an address of the cluster's first family only."
    )


class OvnDbSync(Model):
    schedule: str | None = Field(None, description="A cron schedule without a time zone; hourly when unset.")
    sync_mode: Literal["log", "repair"] = Field(
        "log", description="`log` reports differences; `repair` changes OVN to match Neutron.", json_schema_extra=STORED
    )
    suspend: bool = Field(False, description="Keep the CronJob and start no run.")


class ParentRef(Model):
    name: NonEmpty = Field(description="Name of the Gateway.")
    namespace: str | None = Field(None, description="Its namespace; that of this resource when unset.")
    section_name: str | None = Field(None, description="One listener; all when unset.")


class Gateway(Model):
    hostname: NonEmpty = Field(description="The host name that the route matches.")
    parent_ref: ParentRef = Field(description="The Gateway to attach to.")
    path: str | None = Field(None, description="The path prefix; `/` when unset.")
    annotations: dict[str, str] | None = Field(None, description="Copied onto the HTTPRoute.")
    request_timeout_seconds: int | None = Field(
        None,
        ge=0,
        le=LONGEST_ROUTE_TIMEOUT,
        description="Needs Gateway API 1.2. When unset: as long as uWSGI waits. 0 leaves it to the Gateway.",
    )


class IngressSource(Model):
    namespace_selector: native.LabelSelector = Field(description="Namespaces that may call the API.")
    pod_selector: native.LabelSelector | None = Field(None, description="Pods in them; all when unset.")


class NetworkPolicy(Model):
    cel_rules = (cel("size(self.ingress) > 0", "at least one ingress source must be specified"),)

    ingress: list[IngressSource] = Field(description="Who may call the API.")
    additional_egress: list[native.EgressRule] | None = Field(None, description="Added to the derived egress rules.")


# The scale subresource passes no webhook of the resource, so the API server checks a new number itself.
_KEEPS_REPLICAS = (
    "!has(self.deployment) || (has(oldSelf.deployment) && oldSelf.deployment.replicas == self.deployment.replicas)"
    " || (has(self.autoscaling) && has(self.autoscaling.minReplicas))"
)
_SCALING_RULES = (
    cel(
        f"{_KEEPS_REPLICAS} || !has(self.autoscaling) || self.deployment.replicas <= self.autoscaling.maxReplicas",
        "maxReplicas must be >= spec.deployment.replicas when minReplicas is not set",
        fieldPath=".autoscaling.maxReplicas",
    ),
    cel(
        f"{_KEEPS_REPLICAS} || !has(self.podDisruptionBudget) || !has(self.podDisruptionBudget.minAvailable)"
        " || (type(self.podDisruptionBudget.minAvailable) == int"
        " ? self.podDisruptionBudget.minAvailable < self.deployment.replicas"
        " : !self.podDisruptionBudget.minAvailable.matches('^[0-9]{1,3}%$')"
        " || int(self.podDisruptionBudget.minAvailable.replace('%', '')) * self.deployment.replicas"
        " <= 100 * (self.deployment.replicas - 1))",
        "minAvailable allows no voluntary eviction at that number of replicas, so no node could be drained",
        fieldPath=".podDisruptionBudget.minAvailable",
    ),
)


class NeutronSpec(Model):
    """The Neutron API, its workers and its database schema."""

    cel_rules = (
        *TARGET_CLUSTER_RULES,
        cel(
            "!has(self.autoscaling) || !has(self.deployment) || !has(self.deployment.verticalAutoscaling)",
            "spec.deployment.verticalAutoscaling cannot be set while spec.autoscaling scales the same Deployment",
        ),
        *_SCALING_RULES,
    )

    open_stack_release: str = Field(
        pattern=release.PATTERN, description="The release to run, 2025.1 or later. Raising it starts an upgrade."
    )
    image: Image = Field(description="The image of every pod and Job.")
    database: Database = Field(description="The SQL database.")
    cache: Cache = Field(description="Memcached, for Keystone tokens.")
    messaging: Messaging = Field(description="RabbitMQ.")
    ovn: Ovn = Field(description="The OVN databases.")
    keystone_endpoint: NonEmpty = Field(pattern=_HTTP_URL, description="The Keystone URL that Neutron calls.")
    keystone_public_endpoint: str | None = Field(
        None, pattern=_HTTP_URL, description="The Keystone URL given to clients; `keystoneEndpoint` when unset."
    )
    service_user: Account = Field(description="The identity that checks tokens.")
    region: str | None = Field(None, description="The Keystone region.")
    keystone_registration: KeystoneRegistration | None = Field(
        None, description="Registers the service users, the service and its endpoints in Keystone. It needs `region`."
    )
    nova: Nova | None = Field(None, description="Turns on port notifications to Nova.")
    deployment: Deployment = Field(default_factory=Deployment, description="The API pods.")
    workers: Workers = Field(default_factory=Workers, description="The periodic and the OVN maintenance workers.")
    rpc: Rpc | None = Field(None, description="Adds the RPC server that DHCP, SR-IOV and bare-metal agents call.")
    jobs: Jobs | None = Field(None, description="The pods of migrations and of the OVN sync.")
    api_server: ApiServer | None = Field(None, description="The API process.")
    ovn_db_sync: OvnDbSync | None = Field(
        None, alias="ovnDBSync", description="Adds a CronJob that compares OVN with Neutron."
    )
    check_schedule: NonEmpty | None = Field(
        None, description="Runs `neutronctl check` on this cron schedule, such as `*/5 * * * *`."
    )
    backup: Backup | None = Field(None, description="Dumps the database before each migration, and on request.")
    service: Service | None = Field(None, description="How the API's Service is reached.")
    gateway: Gateway | None = Field(None, description="Adds an HTTPRoute.")
    network_policy: NetworkPolicy | None = Field(None, description="Adds a NetworkPolicy.")
    autoscaling: Autoscaling | None = Field(None, description="Adds a HorizontalPodAutoscaler for the API.")
    pod_disruption_budget: Budget | None = Field(
        None, description="The API's budget, which must allow an eviction. When unset, one pod stays if there are more."
    )
    logging: Logging = Field(default_factory=Logging, description="Log format and levels.")
    secret_store_ref: SecretStoreRef | None = Field(
        None, description="The store that must be ready; the ClusterSecretStore `openbao-cluster-store` when unset."
    )
    require_secret_store: bool | None = Field(
        None,
        description="`false` takes plain Secrets and waits for no store. "
        "When unset: true on a cluster that serves the store's kind.",
        # `true` was the default once, and so is no part of a stored revision's ID.
        exclude_if=lambda required: required is True,
    )
    target_cluster_ref: spec_fields.TargetClusterRef = None
    extra_config: options.ExtraConfig = None
    extra_config_from: options.ExtraConfigFrom = None
    extra_config_sections: options.ExtraConfigSections = None
    pod_annotations: dict[str, str] | None = Field(None, description="Added to every pod, those of Jobs included.")
    pod_labels: dict[str, str] | None = Field(
        None, description="Added to every pod, those of Jobs included, and to no selector."
    )
    image_pull_secrets: list[LocalRef] | None = Field(None, description="Registry credentials for every pod and Job.")
    extra_mounts: spec_fields.OptionalExtraMounts = None
    approvals: list[Literal["Expand", "Contract", "DBSync"]] | None = Field(
        None, description="Migrations that wait for `neutronctl approve`."
    )
    change_policy: spec_fields.ChangePolicy = "Immediate"
    suspend: spec_fields.Suspend = False

    @property
    def extra_options(self) -> dict[str, dict[str, list[str]]]:
        return options.by_line(self.extra_config)

    @property
    def fewest_replicas(self) -> int:
        """Of the API. An earlier revision's autoscaler may allow fewer pods than the spec has by now."""
        if not self.autoscaling:
            return self.deployment.replicas
        return min(self.autoscaling.min_replicas or self.deployment.replicas, self.autoscaling.max_replicas)

    @property
    def counts(self) -> list[int]:
        """Every number of pods."""
        blocks = (self.deployment, self.workers.deployment, *([self.rpc.deployment] if self.rpc else []))
        bounds = [self.fewest_replicas, self.autoscaling.max_replicas] if self.autoscaling else []
        return [*(block.replicas for block in blocks), *bounds]


class NeutronStatus(SchemaStatus):
    endpoint: str | None = Field(None, description="The API's URL inside the cluster.")
    replicas: Int32 | None = Field(None, description="The number of the API's pods.")
    selector: str | None = Field(None, description="Their labels, unless they are on a target cluster.")
    registered: dict[str, str] | None = Field(
        None, description="A digest of what each Job has registered in Keystone, if a policy deletes finished Jobs."
    )
    installed_release: str | None = Field(None, description="The release of the schema in the database.")
    installed_image: str | None = Field(None, description="The image that migrated that schema.")
    target_release: str | None = Field(None, description="Set during an upgrade.")
    upgrade_phase: UpgradePhase | None = Field(None, description="Set during an upgrade.")


SCALE = {
    "specReplicasPath": ".spec.deployment.replicas",
    "statusReplicasPath": ".status.replicas",
    "labelSelectorPath": ".status.selector",
}
COLUMNS = (
    READY_COLUMN,
    column("Release", ".status.installedRelease"),
    column("Endpoint", ".status.endpoint"),
    SERVING_COLUMN,
    AGE_COLUMN,
)
