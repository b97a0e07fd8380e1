image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # The chart's appVersion when empty.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
# Entries of the form {name: SECRET}.
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""

# For each shard. One replica leads; all serve the webhooks.
replicas: 2

# Sized for two Pulumi workers; docs/performance.md has the figures. No CPU limit, since a run is a short burst.
resources:
  requests: {cpu: 100m, memory: 512Mi}
  limits: {memory: 1536Mi}

controller:
  # The number of Pulumi workers. Raise the memory limit by 512Mi for each further one.
  maxConcurrentReconciles: 2
  # Always, IfNotPresent or Never, for Neutron images that name no pull policy.
  defaultImagePullPolicy: ""
  # How often Pulumi reads every child anew, as a check of the watches. 0 for never.
  refreshInterval: 6h
  # Where target clusters are registered. Empty turns them off.
  clustersNamespace: c5c3-clusters

leaderElection:
  enabled: true

# Entries of the form {name: east, selector: "region=east"}, each with a Deployment and a Lease of its own.
# Every resource must match exactly one selector. Empty: one Deployment serves everything.
shards: []

# Pulumi's state is rebuilt from the cluster whenever it is missing, so the default keeps it in the pod.
state:
  # Such as s3://bucket/prefix.
  backendUrl: ""
  # Such as awskms://alias/neutron.
  secretsProvider: ""
  # The Secret that holds PULUMI_CONFIG_PASSPHRASE. Without one, each pod generates its own.
  passphraseSecretRef:
    name: ""
    key: passphrase
  # A volume source for the state folder; an emptyDir when empty. Two pods must not share one.
  volume: {}

webhook:
  enabled: true
  # Serve only the webhooks.
  standalone: false
  # false: Helm makes a certificate for ten years, and keeps it across upgrades.
  certManager: true

logging:
  development: false
  level: ""
  encoder: ""

metrics:
  port: 8080

monitoring:
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # alerts.yaml as a PrometheusRule.
  prometheusRule:
    enabled: false
    labels: {}
  # dashboard.json as a ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

serviceAccount:
  create: true
  name: ""
  annotations: {}

rbac:
  # Must stay false: the operator reads across namespaces.
  namespaceScoped: false

# With more than one replica. Set at most one of minAvailable (default 1) and maxUnavailable.
podDisruptionBudget:
  enabled: true

networkPolicy:
  enabled: false
  # Required when enabled. Add the API servers of target clusters too.
  kubeApiServer:
    cidrs: []
    ports: []
  dns:
    enabled: true
    # Labels to match. When empty: kubernetes.io/metadata.name=kube-system, and k8s-app=kube-dns.
    namespaceSelector: {}
    podSelector: {}
  # NetworkPolicy peers.
  allowMetricsFrom: []
  webhookClients:
    # Those of kubeApiServer when empty.
    cidrs: []
  # NetworkPolicy egress rules, such as one to a state backend.
  extraEgress: []

nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podAnnotations: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
