# The children of a Neutron as the Go operator leaves them. Nothing here came from our renderer.
# The test fills in each ${placeholder} and adds the owner reference. Items of `created` are written with a plain
# create, those of `applied` with server-side apply.
created:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: neutron-config-${config}
      labels: {cobaltcore.c5c3.io/config-base: neutron-config}
    immutable: true
    data:
      uwsgi.ini: |
        [uwsgi]
        start-time = %t
      neutron.conf: |
        [DEFAULT]
        api_paste_config = /var/lib/openstack/etc/neutron/api-paste.ini
        auth_strategy = keystone
        core_plugin = ml2
        debug = false
        dhcp_agent_notification = false
        dns_domain = cobaltcore.local.
        notify_nova_on_port_data_changes = true
        notify_nova_on_port_status_changes = true
        rpc_state_report_workers = 0
        rpc_workers = 0
        service_plugins = ovn-router
        state_path = /var/lib/neutron
        use_stderr = true

        [database]
        connection = mysql+pymysql://placeholder

        [keystone_authtoken]
        auth_type = password
        auth_url = http://keystone.openstack.svc:5000/v3
        memcached_servers = memcached:11211
        project_domain_name = Default
        project_name = service
        region_name = RegionOne
        user_domain_name = Default
        username = neutron
        www_authenticate_uri = http://keystone.openstack.svc:5000/v3

        [nova]
        auth_type = password
        auth_url = http://keystone.openstack.svc:5000/v3
        endpoint_type = internal
        project_domain_name = Default
        project_name = service
        user_domain_name = Default
        username = neutron-nova

        [oslo_concurrency]
        lock_path = /var/lib/neutron/lock

        [oslo_messaging_notifications]
        driver = noop

        [oslo_messaging_rabbit]
        rabbit_quorum_queue = true
        rabbit_transient_quorum_queue = true
        ssl = true
        ssl_ca_file = /etc/rabbitmq-ca/ca.crt
        use_queue_manager = true

        [quotas]
        quota_network = 200
      ml2_conf.ini: |
        [ml2]
        extension_drivers = port_security,dns_domain_ports,tag_ports_during_bulk_creation
        mechanism_drivers = ovn
        tenant_network_types = geneve
        type_drivers = geneve,flat

        [ml2_type_flat]
        flat_networks = *

        [ml2_type_geneve]
        max_header_size = 38
        vni_ranges = 1:65536

        [ovn]
        enable_distributed_floating_ip = true
        ovn_l3_scheduler = leastloaded
        ovn_metadata_enabled = true
        ovn_nb_ca_cert = /etc/ovn/tls/ca.crt
        ovn_nb_certificate = /etc/ovn/tls/tls.crt
        ovn_nb_connection = ssl:192.0.2.10:6641
        ovn_nb_private_key = /etc/ovn/tls/tls.key
        ovn_sb_ca_cert = /etc/ovn/tls/ca.crt
        ovn_sb_certificate = /etc/ovn/tls/tls.crt
        ovn_sb_connection = ssl:192.0.2.20:6642
        ovn_sb_private_key = /etc/ovn/tls/tls.key

        [securitygroup]
        enable_security_group = true
  - apiVersion: v1
    kind: Secret
    metadata: {name: neutron-db-connection}
    type: Opaque
    stringData:
      connection: mysql+pymysql://neutron:example-database-password@mariadb.${namespace}.svc:3306/neutron?charset=utf8&ssl_ca=/etc/neutron-db-tls/ca.crt&ssl_cert=/etc/neutron-db-tls/tls.crt&ssl_key=/etc/neutron-db-tls/tls.key
  - apiVersion: v1
    kind: Secret
    metadata: {name: neutron-transport-url}
    type: Opaque
    stringData:
      transport_url: rabbit://neutron:example-broker-password@rabbitmq.openstack.svc:5672/
  - apiVersion: v1
    kind: Secret
    metadata: {name: neutron-ovn-client}
    type: Opaque
    stringData: {tls.crt: example-ovn-certificate, tls.key: example-ovn-private-key, ca.crt: example-ovn-authority}
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: neutron-db-sync
      annotations: {cobaltcore.c5c3.io/pod-spec-hash: 5a1f0c5a1f0c5a1f0c5a1f0c5a1f0c5a1f0c5a1f0c5a1f0c5a1f0c5a1f0c5a1f}
    spec:
      backoffLimit: 4
      template:
        spec:
          restartPolicy: Never
          nodeSelector: &nodes {kubernetes.io/os: linux}
          volumes:
            - &config {name: config, configMap: {name: "neutron-config-${config}"}}
            - &ovn {name: ovn-tls, secret: {secretName: neutron-ovn-client, defaultMode: 256}}
            - &db
              name: db-tls
              projected:
                defaultMode: 256
                sources:
                  - secret: {name: db-ca, items: [{key: ca.crt, path: ca.crt}]}
                  - secret: {name: db-client, items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]}
          containers:
            - name: db-sync
              image: ghcr.io/c5c3/neutron:2026.1
              imagePullPolicy: Always
              command: [neutron-db-manage, --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini, upgrade, head]
              env:
                - &database {name: OS_DATABASE__CONNECTION, valueFrom: {secretKeyRef: {name: neutron-db-connection, key: connection}}}
                - &broker {name: OS_DEFAULT__TRANSPORT_URL, valueFrom: {secretKeyRef: {name: neutron-transport-url, key: transport_url}}}
              resources: &small {requests: {cpu: 70m, memory: 368Mi}, limits: {memory: 368Mi}}
              securityContext: &restricted
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                runAsUser: 42424
                runAsGroup: 42424
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - &config-mount {name: config, mountPath: /etc/neutron, readOnly: true}
                - &ovn-mount {name: ovn-tls, mountPath: /etc/ovn/tls, readOnly: true}
                - &db-mount {name: db-tls, mountPath: /etc/neutron-db-tls/, readOnly: true}

applied:
  - apiVersion: k8s.mariadb.com/v1alpha1
    kind: Database
    metadata: {name: neutron}
    spec: {mariaDbRef: &server {name: mariadb, waitForIt: false}, name: neutron, characterSet: utf8, collate: utf8_general_ci}
  - apiVersion: k8s.mariadb.com/v1alpha1
    kind: User
    metadata: {name: neutron}
    spec: {mariaDbRef: *server, passwordSecretKeyRef: {name: neutron-db, key: password}, maxUserConnections: 52}
  - apiVersion: k8s.mariadb.com/v1alpha1
    kind: Grant
    metadata: {name: neutron}
    spec: {mariaDbRef: *server, privileges: [ALL PRIVILEGES], database: neutron, table: "*", username: neutron}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: neutron
      labels: &api-labels
        <<: &api {app.kubernetes.io/name: neutron, app.kubernetes.io/instance: neutron, app.kubernetes.io/component: api}
        app.kubernetes.io/managed-by: neutron-operator
    spec:
      replicas: 2
      selector: {matchLabels: *api}
      strategy: &rolling {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
      template:
        metadata:
          labels: *api-labels
          annotations: &digests
            neutron.c5c3.io/db-connection-hash: "${database}"
            neutron.c5c3.io/transport-url-hash: "${broker}"
            neutron.c5c3.io/authtoken-hash: "${keystone}"
            neutron.c5c3.io/ovn-client-hash: "${ovn}"
            neutron.c5c3.io/nova-notifier-hash: "${nova}"
        spec:
          terminationGracePeriodSeconds: 30
          securityContext: {fsGroup: 42424}
          nodeSelector: *nodes
          topologySpreadConstraints:
            - &zones {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *api}}
            - &hosts {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *api}}
          volumes: &volumes
            - *config
            - *ovn
            - {name: state, emptyDir: {}}
            - *db
            - {name: rabbitmq-ca, secret: {secretName: broker-ca, defaultMode: 292, items: [{key: ca.crt, path: ca.crt}]}}
          containers:
            - name: neutron-api
              image: ghcr.io/c5c3/neutron:2026.1
              imagePullPolicy: Always
              command:
                [uwsgi, --http, ":9696", --http-keepalive, --log-master, --log-format,
                 "%(method) %(uri) => generated %(rsize) bytes in %(msecs) msecs (%(proto) %(status))",
                 --module, neutron.wsgi.api, --master, --lazy-apps, --need-app, --processes, "2", --threads, "1",
                 --ini, /etc/neutron/uwsgi.ini]
              ports: [{name: neutron-api, containerPort: 9696}]
              env:
                - {name: OS_NEUTRON_CONFIG_DIR, value: /etc/neutron}
                - {name: OS_NEUTRON_CONFIG_FILES, value: neutron.conf;ml2_conf.ini}
                - *database
                - *broker
                - &nova {name: OS_NOVA__PASSWORD, valueFrom: {secretKeyRef: {name: neutron-nova, key: password}}}
                - {name: OS_KEYSTONE_AUTHTOKEN__PASSWORD, valueFrom: {secretKeyRef: {name: neutron-keystone, key: password}}}
              resources: {requests: {cpu: 70m, memory: 720Mi}, limits: {memory: 720Mi}}
              securityContext: *restricted
              lifecycle: &pause {preStop: {exec: {command: [/bin/sh, -c, sleep 5]}}}
              startupProbe: {httpGet: &root {path: /, port: 9696}, periodSeconds: 10, timeoutSeconds: 8, failureThreshold: 30}
              livenessProbe: {httpGet: *root, initialDelaySeconds: 15, periodSeconds: 20, timeoutSeconds: 10}
              readinessProbe: {httpGet: *root, initialDelaySeconds: 10, periodSeconds: 15, timeoutSeconds: 10, failureThreshold: 3}
              volumeMounts: &mounts
                - *config-mount
                - *ovn-mount
                - {name: state, mountPath: /var/lib/neutron}
                - *db-mount
                - {name: rabbitmq-ca, mountPath: /etc/rabbitmq-ca, readOnly: true}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: neutron-periodic-workers
      labels: &periodic-labels {<<: *api-labels, app.kubernetes.io/component: periodic-workers}
    spec:
      replicas: 1
      selector: &periodic {matchLabels: {<<: *api, app.kubernetes.io/component: periodic-workers}}
      strategy: *rolling
      template:
        metadata: {labels: *periodic-labels, annotations: *digests}
        spec:
          terminationGracePeriodSeconds: 30
          securityContext: {fsGroup: 42424}
          topologySpreadConstraints: [{<<: *zones, labelSelector: *periodic}, {<<: *hosts, labelSelector: *periodic}]
          volumes: *volumes
          containers:
            - <<: &worker
                image: ghcr.io/c5c3/neutron:2026.1
                imagePullPolicy: Always
                env: [*database, *broker, *nova]
                securityContext: *restricted
                volumeMounts: *mounts
              name: periodic-workers
              command: [neutron-periodic-workers, --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini]
              resources: *small
              lifecycle: *pause
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: neutron-ovn-maintenance-worker
      labels: &maintenance-labels {<<: *api-labels, app.kubernetes.io/component: ovn-maintenance-worker}
    spec:
      replicas: 1
      selector: &maintenance {matchLabels: {<<: *api, app.kubernetes.io/component: ovn-maintenance-worker}}
      strategy: *rolling
      template:
        metadata: {labels: *maintenance-labels, annotations: *digests}
        spec:
          terminationGracePeriodSeconds: 30
          securityContext: {fsGroup: 42424}
          topologySpreadConstraints: [{<<: *zones, labelSelector: *maintenance}, {<<: *hosts, labelSelector: *maintenance}]
          volumes: *volumes
          containers:
            - <<: *worker
              name: ovn-maintenance-worker
              command: [neutron-ovn-maintenance-worker, --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini]
              resources: *small
              lifecycle: *pause
  - apiVersion: v1
    kind: Service
    metadata:
      name: neutron
      labels: &common {app.kubernetes.io/name: neutron, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator}
    spec: {selector: *api, ports: [{port: 9696, targetPort: 9696, protocol: TCP}]}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: neutron, labels: *common}
    spec:
      minAvailable: 1
      selector: {matchLabels: *api, matchExpressions: [{key: batch.kubernetes.io/job-name, operator: DoesNotExist}]}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: neutron-ovn-db-sync, labels: *common}
    spec:
      schedule: 0 * * * *
      suspend: true
      concurrencyPolicy: Forbid
      jobTemplate:
        metadata: &sync {labels: {<<: *common, app.kubernetes.io/component: ovn-db-sync}}
        spec:
          activeDeadlineSeconds: 3600
          backoffLimit: 0
          template:
            metadata: *sync
            spec:
              restartPolicy: Never
              securityContext: {fsGroup: 42424}
              nodeSelector: *nodes
              volumes: *volumes
              containers:
                - <<: *worker
                  name: ovn-db-sync
                  command: [neutron-ovn-db-sync-util, --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini, --ovn-neutron_sync_mode, log]
                  resources: {requests: {cpu: 70m, memory: 256Mi}}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: neutron, labels: *common, annotations: {example.com/team: network}}
    spec:
      parentRefs: [{name: edge, namespace: ingress}]
      hostnames: [neutron.example.com]
      rules: [{matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{kind: Service, name: neutron, port: 9696}]}]
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: neutron, labels: *common}
    spec:
      podSelector: {matchLabels: {app.kubernetes.io/name: neutron, app.kubernetes.io/instance: neutron}}
      policyTypes: [Ingress, Egress]
      ingress:
        - ports: [{protocol: TCP, port: 9696}]
          from: [{namespaceSelector: {}}, {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
      egress:
        - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
        - ports: [{protocol: TCP, port: 3306}]
        - ports: [{protocol: TCP, port: 5000}]
        - ports: [{protocol: TCP, port: 11211}]
        - ports: [{protocol: TCP, port: 6641}, {protocol: TCP, port: 6642}]
        - ports: [{protocol: TCP, port: 5672}]
