# The children of a metadata agent as the Go operator leaves them, but for the text of its gate script.
created:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: agent-config-${config}
      labels: {cobaltcore.c5c3.io/config-base: agent-config}
    immutable: true
    data:
      neutron_ovn_metadata_agent.ini: |
        [DEFAULT]
        debug = false
        metadata_workers = 4
        nova_metadata_host = nova-metadata.openstack.svc
        nova_metadata_port = 8775
        state_path = /var/lib/neutron

        [agent]
        root_helper = env

        [oslo_concurrency]
        lock_path = /var/lib/neutron/lock

        [oslo_messaging_notifications]
        driver = noop

        [ovn]
        ovn_sb_ca_cert = /etc/ovn/tls/ca.crt
        ovn_sb_certificate = /etc/ovn/tls/tls.crt
        ovn_sb_connection = ssl:192.0.2.20:6642
        ovn_sb_private_key = /etc/ovn/tls/tls.key

        [ovs]
        ovsdb_connection = unix:/run/openvswitch/db.sock

applied:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: agent-metadata-agent
      labels: &labels
        <<: &selector {app.kubernetes.io/name: neutronmetadataagent, app.kubernetes.io/instance: agent, app.kubernetes.io/component: metadata-agent}
        app.kubernetes.io/managed-by: neutronmetadataagent-operator
    spec:
      selector: {matchLabels: *selector}
      updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
      template:
        metadata:
          labels: *labels
          annotations: {neutron.c5c3.io/metadata-secret-hash: "${metadata}"}
        spec:
          hostNetwork: true
          dnsPolicy: ClusterFirstWithHostNet
          terminationGracePeriodSeconds: 30
          securityContext: {seccompProfile: {type: RuntimeDefault}}
          nodeSelector: {example.com/hypervisor: "true"}
          volumes:
            - {name: run-ovs, hostPath: {path: /run/openvswitch, type: DirectoryOrCreate}}
            - {name: run-netns, hostPath: {path: /run/netns, type: DirectoryOrCreate}}
            - {name: config, configMap: {name: "agent-config-${config}"}}
            - {name: ovn-tls, secret: {secretName: ovn-client}}
            - {name: state, emptyDir: {}}
            - {name: tmp, emptyDir: {}}
          initContainers:
            - name: wait-for-chassis
              image: ghcr.io/c5c3/neutron:2026.1
              imagePullPolicy: Always
              command: [/bin/sh, -c, another script]
              env: [{name: OVN_SB_CONNECTION, value: "ssl:192.0.2.20:6642"}]
              resources: &resources {requests: {cpu: 230m, memory: 2Gi}, limits: {memory: 2Gi}}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                runAsUser: 42424
                runAsGroup: 42424
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - &ovs {name: run-ovs, mountPath: /run/openvswitch}
                - &ovn {name: ovn-tls, mountPath: /etc/ovn/tls, readOnly: true}
          containers:
            - name: metadata-agent
              image: ghcr.io/c5c3/neutron:2026.1
              imagePullPolicy: Always
              command: [neutron-ovn-metadata-agent, --config-file, /etc/neutron/neutron_ovn_metadata_agent.ini]
              env:
                - {name: OS_DEFAULT__METADATA_PROXY_SHARED_SECRET, valueFrom: {secretKeyRef: {name: nova-metadata, key: shared_secret}}}
              resources: *resources
              securityContext: {privileged: true, allowPrivilegeEscalation: true, readOnlyRootFilesystem: true, runAsNonRoot: false, runAsUser: 0}
              readinessProbe:
                exec: {command: [test, -S, /var/lib/neutron/metadata_proxy]}
                initialDelaySeconds: 5
                periodSeconds: 5
                timeoutSeconds: 5
              volumeMounts:
                - *ovs
                - {name: run-netns, mountPath: /run/netns, mountPropagation: Bidirectional}
                - {name: config, mountPath: /etc/neutron, readOnly: true}
                - *ovn
                - {name: state, mountPath: /var/lib/neutron}
                - {name: tmp, mountPath: /tmp}
