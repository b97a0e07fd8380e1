apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../regions/north]
nameSuffix: -north
labels:
  - pairs: {ring: canary}
patches:
  - target: {group: neutron.openstack.c5c3.io}
    patch: |
      - {op: add, path: /spec/targetClusterRef, value: {name: north}}
