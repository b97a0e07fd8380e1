# Commit this once. Each later commit to the Neutrons and agents labelled `fleet: prod`, which all have
# `changePolicy: Held`, goes to those labelled `ring: canary` first.
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: ClusterNeutronRollout
metadata:
  name: fleet
  annotations:
    # The selector and the waves cannot be edited, so Flux is to replace the rollout. Never put this on a Neutron.
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  selector:
    matchLabels: {fleet: prod}
  repeat: true
  waves:
    - name: canary
      selector:
        matchLabels: {ring: canary}
      checks:
        - builtIn: true
      soak: 10m
    - name: rest
      maxParallel: 2
      requireApproval: true
  onFailure: Rollback
