# Each rule aggregates the pod away, so that a change of leader does not restart its `for`.
# Only an outage is critical.
groups:
  - name: neutron-operator
    rules:
      - alert: NeutronNotServing
        expr: |
          max by (kind, namespace, name) (neutron_operator_resource_condition{type="Serving"}) == 0
          unless on (kind, namespace, name) neutron_operator_serving_reason{reason=~"NotInstalled|PodsStarting|StoppedForRestore"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} does not serve its users."
          description: "`neutronctl status -n {{ $labels.namespace }} {{ $labels.name }}` says why. For a Neutron, `neutronctl check` names the part and the fix."
      - alert: NeutronCheckFailing
        expr: |
          max by (namespace, name) (neutron_operator_resource_condition{type="CheckPassed"}) == 0
          or time() - max by (namespace, name) (neutron_operator_check_due_timestamp_seconds) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The scheduled check of {{ $labels.namespace }}/{{ $labels.name }} fails, or does not run."
          description: "`neutronctl check -n {{ $labels.namespace }} {{ $labels.name }}` names the part and the fix."
      - alert: NeutronNotReady
        expr: |
          max by (kind, namespace, name) (neutron_operator_resource_condition{type="Ready", kind!="NeutronRollout"}) == 0
          unless on (kind, namespace, name) neutron_operator_resource_condition{type="Suspended"} == 1
        for: 15m
        labels: {severity: warning}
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
      - alert: NeutronPodsNotRolledOut
        expr: max by (kind, namespace, name) (neutron_operator_progress_deadline_exceeded) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "New pods of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} did not become ready in time."
          description: "Old pods may still serve. `neutronctl status -n {{ $labels.namespace }} {{ $labels.name }}` shows why."
      - alert: NeutronDriftRecurring
        expr: sum by (kind, namespace, name) (increase(neutron_operator_drift_repairs_total[1h])) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Something keeps changing the children of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}."
          description: "Its DriftRepaired events name the fields and the manager."
      - alert: NeutronTargetClusterUnreachable
        expr: max by (cluster) (neutron_operator_cluster_reachable) == 0
        for: 5m
        labels: {severity: warning}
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
          description: "`neutronctl rollout status {{ if $labels.namespace }}-n {{ $labels.namespace }} {{ else }}cluster/{{ end }}{{ $labels.name }}` names the target. Delete the rollout once that is handled, or commit a fix if it repeats."
      - alert: NeutronChangeHeldTooLong
        expr: time() - min by (kind, namespace, name) (neutron_operator_change_held_since_timestamp_seconds) > 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An edit of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been held for a day."
          description: "What runs is not what its spec asks for. See `neutronctl history` and the rollout; then accept or revert the edit."
      - alert: NeutronCertificateExpiring  # a short-lived one is renewed with a third of its life left
        expr: |
          min by (kind, namespace, name, source, key) (neutron_operator_certificate_expiry_timestamp_seconds) - time()
          < clamp_max(min by (kind, namespace, name, source, key) (
            neutron_operator_certificate_expiry_timestamp_seconds - neutron_operator_certificate_start_timestamp_seconds
          ) / 4, 14 * 86400)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} of {{ $labels.source }} expires soon, or has expired."
          description: "The pods of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} use it. Renew it, and they roll."
      - alert: NeutronCertificateBad
        expr: max by (kind, namespace, name) (neutron_operator_resource_condition{type="CertificatesValid"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A certificate of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} was refused, or is not valid."
          description: "`neutronctl status -n {{ $labels.namespace }} {{ $labels.name }}` names it."
      - alert: NeutronBackupFailing
        expr: max by (namespace, name) (neutron_operator_resource_condition{type="BackupReady"}) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The backups of {{ $labels.namespace }}/{{ $labels.name }} have been failing for an hour."
          description: "`neutronctl status -n {{ $labels.namespace }} {{ $labels.name }}` says why."
      - alert: NeutronBackupOld
        expr: time() - max by (namespace, name) (neutron_operator_backup_due_timestamp_seconds) > 3 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A scheduled backup of {{ $labels.namespace }}/{{ $labels.name }} is 3 hours overdue."
          description: "Check its schedule, and that the CronJob is not suspended."
      - alert: NeutronOperatorDown
        expr: absent(up{job="neutron-operator"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No operator pod answers, so the other alerts are silent and edits to resources are refused."
          description: "`neutronctl doctor` checks the Deployment. Neutron itself keeps running."
