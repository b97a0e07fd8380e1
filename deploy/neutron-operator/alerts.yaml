# Each rule aggregates the pod away, so that a change of leader does not restart its `for`.
groups:
  - name: neutron-operator
    rules:
      - alert: NeutronNotReady
        expr: |
          max by (kind, namespace, name) (neutron_operator_resource_condition{type="Ready", kind!="NeutronRollout"}) == 0
          unless on (kind, namespace, name) neutron_operator_resource_condition{type="Suspended"} == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been Ready for 15 minutes."
          description: "`neutronctl status -n {{ $labels.namespace }} {{ $labels.name }}` names the step that blocks it."
      - alert: NeutronUpgradeStalled
        expr: max by (namespace, name, phase) (neutron_operator_upgrade_phase) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The upgrade of {{ $labels.namespace }}/{{ $labels.name }} has been in {{ $labels.phase }} for an hour."
          description: "`neutronctl status -n {{ $labels.namespace }} {{ $labels.name }}` shows the failed Job, the pods or the approval that it waits for."
      - alert: NeutronTargetClusterUnreachable
        expr: max by (cluster) (neutron_operator_cluster_reachable) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The operator cannot reach the target cluster {{ $labels.cluster }}, so nothing there is repaired."
          description: "`neutronctl doctor` tells a network fault from a refused token. Pods there keep running."
      - alert: NeutronSuspendForgotten
        expr: max by (kind, namespace, name) (neutron_operator_resource_condition{type="Suspended"}) == 1
        for: 24h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been suspended for a day."
          description: "Rotated passwords do not reach its pods. Check with `neutronctl preview`, then remove spec.suspend."
      - alert: NeutronRolloutFailed
        expr: max by (namespace, name, phase) (neutron_operator_rollout_phase{phase=~"Failed|RolledBack"}) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The rollout {{ $labels.namespace }}/{{ $labels.name }} ended as {{ $labels.phase }}."
          description: "`neutronctl rollout status -n {{ $labels.namespace }} {{ $labels.name }}` names the target. Delete the rollout once that is handled."
      - alert: NeutronOperatorDown
        expr: absent(up{job="neutron-operator"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No operator pod answers, so the other alerts are silent and edits to resources are refused."
          description: "`neutronctl doctor` checks the Deployment. Neutron itself keeps running."
