apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronMetadataAgent
metadata:
  name: agent
  namespace: openstack
spec:
  openStackRelease: "2026.1"
  image: {repository: registry.example/neutron, tag: "2026.1"}
  chassis:
    nodeSelector: {example.com/hypervisor: "true"}
    southbound: ssl:192.0.2.20:6642
    clientSecretRef: {name: ovn-client}
  novaMetadata:
    host: nova-metadata.openstack.svc
    sharedSecretRef: {name: nova-metadata}
