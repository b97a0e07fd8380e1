# The same three regions under one operator, so that ../../gitops/rollout.yaml can take each commit to north first.
# Apply this to the management cluster, in place of ../regions/ on each region's own. The regions' clusters must be
# registered as north, south and west, and each keeps its own Secrets and claim.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [north, south, west]
labels:
  - pairs: {fleet: prod}
patches:
  - target: {group: neutron.openstack.c5c3.io}
    patch: |
      - {op: add, path: /spec/changePolicy, value: Held}
