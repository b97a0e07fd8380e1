# Upgrades every Neutron and agent labelled `fleet: prod`. Those also labelled `ring: canary` go first.
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronRollout
metadata:
  name: to-2026-2
  namespace: openstack
spec:
  selector:
    matchLabels: {fleet: prod}
  patches:
    Neutron:
      spec: {openStackRelease: "2026.2", image: {tag: "2026.2"}}
    NeutronMetadataAgent:
      spec: {openStackRelease: "2026.2", image: {tag: "2026.2"}}
  waves:
    - name: canary
      selector:
        matchLabels: {ring: canary}
      soak: 10m
    - name: rest
      maxParallel: 2
      requireApproval: true
  timeout: 30m
  onFailure: Halt
