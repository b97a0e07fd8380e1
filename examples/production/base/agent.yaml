apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronMetadataAgent
metadata:
  name: agent
spec:
  openStackRelease: "2026.1"
  image: {repository: registry.example/neutron, tag: "2026.1"}
  chassis:
    nodeSelector: {example.com/hypervisor: "true"}
    southbound: ssl:192.0.2.10:6642
    clientSecretRef: {name: ovn-client}
  novaMetadata:
    host: nova-metadata.openstack.svc
    protocol: https
    sharedSecretRef: {name: nova-metadata}
    caBundleSecretRef: {name: internal-ca}
  priorityClassName: system-node-critical
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 5%, maxUnavailable: 0}
  logging: {format: json}
  podLabels: {example.com/team: networking}
