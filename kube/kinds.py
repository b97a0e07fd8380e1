"""Every Kubernetes kind that the project reads or writes.

The watches, the deletion sweep and the RBAC rules all derive from the tables at the end.
"""

from typing import Any, NamedTuple

Json = dict[str, Any]

GROUP = "neutron.openstack.c5c3.io"
API_VERSION = f"{GROUP}/v1alpha1"
IDENTITY_ANNOTATION = "neutron.c5c3.io/target-identity"  # on a placed resource: the cluster that has its children


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


NEUTRON = Kind(API_VERSION, "Neutron", "neutrons")
AGENT = Kind(API_VERSION, "NeutronMetadataAgent", "neutronmetadataagents")
ROLLOUT = Kind(API_VERSION, "NeutronRollout", "neutronrollouts")
CLUSTER_ROLLOUT = Kind(API_VERSION, "ClusterNeutronRollout", "clusterneutronrollouts", namespaced=False)

CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")
SECRET = Kind("v1", "Secret", "secrets")
SERVICE = Kind("v1", "Service", "services")
DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments")
DAEMON_SET = Kind("apps/v1", "DaemonSet", "daemonsets")
JOB = Kind("batch/v1", "Job", "jobs")
CRON_JOB = Kind("batch/v1", "CronJob", "cronjobs")
PDB = Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
HPA = Kind("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
VPA = Kind("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "verticalpodautoscalers")
NETWORK_POLICY = Kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")
HTTP_ROUTE = Kind("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes")
DATABASE = Kind("k8s.mariadb.com/v1alpha1", "Database", "databases")
USER = Kind("k8s.mariadb.com/v1alpha1", "User", "users")
GRANT = Kind("k8s.mariadb.com/v1alpha1", "Grant", "grants")

MARIADB = Kind("k8s.mariadb.com/v1alpha1", "MariaDB", "mariadbs")
OVN_CENTRAL = Kind("ovn.openstack.c5c3.io/v1alpha1", "OVNCentral", "ovncentrals")
OVN_CHASSIS = Kind("ovn.openstack.c5c3.io/v1alpha1", "OVNChassis", "ovnchassis")
RABBITMQ = Kind("rabbitmq.com/v1beta1", "RabbitmqCluster", "rabbitmqclusters")
CLUSTER_SECRET_STORE = Kind("external-secrets.io/v1", "ClusterSecretStore", "clustersecretstores", namespaced=False)
SECRET_STORE = Kind("external-secrets.io/v1", "SecretStore", "secretstores")
EXTERNAL_SECRET = Kind("external-secrets.io/v1", "ExternalSecret", "externalsecrets")

EVENT = Kind("v1", "Event", "events")
LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases")
PRIORITY_CLASS = Kind("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)
POD = Kind("v1", "Pod", "pods")
CLAIM = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
NODE = Kind("v1", "Node", "nodes", namespaced=False)
NAMESPACE = Kind("v1", "Namespace", "namespaces", namespaced=False)
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)

BY_NAME = {kind.name: kind for kind in list(globals().values()) if isinstance(kind, Kind)}

ROLLOUT_KINDS = (ROLLOUT, CLUSTER_ROLLOUT)
SQL_KINDS = (DATABASE, USER, GRANT)

# What each resource writes, in the order in which a deletion sweeps.
CHILD_KINDS = {
    NEUTRON: (
        *(DEPLOYMENT, SERVICE, CONFIG_MAP, SECRET, JOB, CRON_JOB, PDB, HPA, VPA, NETWORK_POLICY, HTTP_ROUTE),
        *SQL_KINDS,
    ),
    AGENT: (DAEMON_SET, CONFIG_MAP, SECRET, VPA),
}
# Read beside the children, on their cluster.
INPUT_KINDS = (MARIADB, RABBITMQ, CLUSTER_SECRET_STORE, SECRET_STORE, EXTERNAL_SECRET)
# Read on the management cluster, wherever the children are.
MANAGEMENT_INPUT_KINDS = (OVN_CENTRAL, OVN_CHASSIS)


def kind_of(obj: Json) -> Kind:
    """The kind of a manifest. A kind outside the tables is taken to follow the usual naming."""
    name = obj["kind"]
    known = BY_NAME.get(name)
    if known and known.api_version == obj["apiVersion"]:
        return known
    plural = name.lower() + ("es" if name.endswith("s") else "s")
    return Kind(obj["apiVersion"], name, plural, namespaced=bool(obj["metadata"].get("namespace")))
