apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../regions/west]
nameSuffix: -west
labels:
  - pairs: {ring: rest}
patches:
  - target: {group: neutron.openstack.c5c3.io}
    patch: |
      - {op: add, path: /spec/targetClusterRef, value: {name: west}}
