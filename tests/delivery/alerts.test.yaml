rule_files: [../../deploy/neutron-operator/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: An outage fires after a minute, and a blip or a restore does not
    interval: 1m
    input_series:
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="a", type="Serving"}', values: 1 0x5}
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="b", type="Serving"}', values: 1 1 0 1x3}
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="c", type="Serving"}', values: 0x6}
      - {series: 'neutron_operator_serving_reason{kind="Neutron", namespace="os", name="c", reason="StoppedForRestore"}', values: 1x6}
    alert_rule_test:
      - alertname: NeutronNotServing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, kind: Neutron, namespace: os, name: a}
            exp_annotations:
              summary: Neutron os/a does not serve its users.
              description: "`neutronctl status -n os a` says why. For a Neutron, `neutronctl check` names the part and the fix."

  - name: A check that fails fires, and so does one that does not run
    interval: 1m
    input_series:
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="a", type="CheckPassed"}', values: 0x20}
      - {series: 'neutron_operator_check_due_timestamp_seconds{namespace="os", name="b"}', values: 60+0x20}
      - {series: 'neutron_operator_check_due_timestamp_seconds{namespace="os", name="c"}', values: 300+60x20}
    alert_rule_test:
      - {alertname: NeutronCheckFailing, eval_time: 14m}
      - alertname: NeutronCheckFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: os, name: a}
            exp_annotations:
              summary: The scheduled check of os/a fails, or does not run.
              description: "`neutronctl check -n os a` names the part and the fix."
          - exp_labels: {severity: warning, namespace: os, name: b}
            exp_annotations:
              summary: The scheduled check of os/b fails, or does not run.
              description: "`neutronctl check -n os b` names the part and the fix."

  - name: Not Ready fires after 15 minutes, across a change of leader, and not for a suspended resource or a rollout
    interval: 1m
    input_series:
      - series: neutron_operator_resource_condition{pod="a", kind="Neutron", namespace="os", name="down", type="Ready"}
        values: 0x9 stale
      - series: neutron_operator_resource_condition{pod="b", kind="Neutron", namespace="os", name="down", type="Ready"}
        values: _x10 0x10 1x5
      - series: neutron_operator_resource_condition{kind="Neutron", namespace="os", name="fine", type="Ready"}
        values: 1x30
      - series: neutron_operator_resource_condition{kind="Neutron", namespace="os", name="paused", type="Ready"}
        values: 0x30
      - series: neutron_operator_resource_condition{kind="Neutron", namespace="os", name="paused", type="Suspended"}
        values: 1x30
      - series: neutron_operator_resource_condition{kind="NeutronRollout", namespace="os", name="slow", type="Ready"}
        values: 0x30
    alert_rule_test:
      - {alertname: NeutronNotReady, eval_time: 14m}
      - alertname: NeutronNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: down}
            exp_annotations:
              summary: Neutron os/down has not been Ready for 15 minutes.
              description: "`neutronctl status -n os down` names the step that blocks it."
      - {alertname: NeutronNotReady, eval_time: 23m}

  - name: An upgrade stalls only if it stays in one phase
    interval: 1m
    input_series:
      - {series: 'neutron_operator_upgrade_phase{namespace="os", name="stuck", phase="Migrating"}', values: 1x70}
      - {series: 'neutron_operator_upgrade_phase{namespace="os", name="moving", phase="Expanding"}', values: 1x40 stale}
      - {series: 'neutron_operator_upgrade_phase{namespace="os", name="moving", phase="Migrating"}', values: _x41 1x30}
    alert_rule_test:
      - {alertname: NeutronUpgradeStalled, eval_time: 59m}
      - alertname: NeutronUpgradeStalled
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: os, name: stuck, phase: Migrating}
            exp_annotations:
              summary: The upgrade of os/stuck has been in Migrating for an hour.
              description: "`neutronctl status -n os stuck` shows the failed Job, the pods or the approval that it waits for."

  - name: A cluster is unreachable after five minutes, and a blip is not
    interval: 1m
    input_series:
      - {series: 'neutron_operator_cluster_reachable{cluster="lost"}', values: 1 0x10}
      - {series: 'neutron_operator_cluster_reachable{cluster="blip"}', values: 1 0 0 1x4 0 0}
    alert_rule_test:
      - {alertname: NeutronTargetClusterUnreachable, eval_time: 5m}
      - alertname: NeutronTargetClusterUnreachable
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: lost}
            exp_annotations:
              summary: The operator cannot reach the target cluster lost, so nothing there is repaired.
              description: "`neutronctl doctor` tells a network fault from a refused token. Pods there keep running."

  - name: A suspend is forgotten after a day
    interval: 4m
    input_series:
      - series: neutron_operator_resource_condition{kind="Neutron", namespace="os", name="paused", type="Suspended"}
        values: 1x370
    alert_rule_test:
      - {alertname: NeutronSuspendForgotten, eval_time: 23h}
      - alertname: NeutronSuspendForgotten
        eval_time: 24h5m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: paused}
            exp_annotations:
              summary: Neutron os/paused has been suspended for a day.
              description: Rotated passwords do not reach its pods. Check with `neutronctl preview`, then remove spec.suspend.

  - name: Only a rollout that failed fires
    interval: 1m
    input_series:
      - {series: 'neutron_operator_rollout_phase{namespace="os", name="bad", phase="Failed"}', values: 1x5}
      - {series: 'neutron_operator_rollout_phase{namespace="os", name="good", phase="Succeeded"}', values: 1x5}
      - {series: 'neutron_operator_rollout_phase{namespace="os", name="good", phase="Failed"}', values: 0x5}
    alert_rule_test:
      - alertname: NeutronRolloutFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: os, name: bad, phase: Failed}
            exp_annotations:
              summary: The rollout os/bad ended as Failed.
              description: "`neutronctl rollout status -n os bad` names the target. Delete the rollout once that is handled, or commit a fix if it repeats."

  - name: The operator is down only when every pod is
    interval: 1m
    input_series:
      - {series: 'up{job="neutron-operator", pod="a"}', values: 0x40}
      - {series: 'up{job="neutron-operator", pod="b"}', values: 1x19 0x20}
    alert_rule_test:
      - {alertname: NeutronOperatorDown, eval_time: 29m}
      - alertname: NeutronOperatorDown
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No operator pod answers, so the other alerts are silent and edits to resources are refused.
              description: "`neutronctl doctor` checks the Deployment. Neutron itself keeps running."

  - name: A missed progress deadline fires although the resource is Ready
    interval: 1m
    input_series:
      - {series: 'neutron_operator_progress_deadline_exceeded{kind="Neutron", namespace="os", name="a"}', values: 1x5}
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="a", type="Ready"}', values: 1x5}
    alert_rule_test:
      - alertname: NeutronPodsNotRolledOut
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: a}
            exp_annotations:
              summary: New pods of Neutron os/a did not become ready in time.
              description: Old pods may still serve. `neutronctl status -n os a` shows why.

  - name: A repair every five minutes fires, and a few do not
    interval: 5m
    input_series:
      - {series: 'neutron_operator_drift_repairs_total{kind="Neutron", namespace="os", name="fought"}', values: 1+1x20}
      - {series: 'neutron_operator_drift_repairs_total{kind="Neutron", namespace="os", name="edited"}', values: 1x8 3x12}
    alert_rule_test:
      - alertname: NeutronDriftRecurring
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: fought}
            exp_annotations:
              summary: Something keeps changing the children of Neutron os/fought.
              description: Its DriftRepaired events name the fields and the manager.

  - name: An edit that is held fires after a day
    interval: 1m
    input_series:
      - {series: 'neutron_operator_change_held_since_timestamp_seconds{kind="Neutron", namespace="os", name="a"}', values: -85800+0x30}
    alert_rule_test:
      - {alertname: NeutronChangeHeldTooLong, eval_time: 9m}
      - alertname: NeutronChangeHeldTooLong
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: a}
            exp_annotations:
              summary: An edit of Neutron os/a has been held for a day.
              description: What runs is not what its spec asks for. See `neutronctl history` and the rollout; then accept or revert the edit.

  - name: Backups that keep failing fire
    interval: 1m
    input_series:
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="a", type="BackupReady"}', values: 0x70}
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="b", type="BackupReady"}', values: 0x30 1x40}
    alert_rule_test:
      - alertname: NeutronBackupFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: os, name: a}
            exp_annotations:
              summary: The backups of os/a have been failing for an hour.
              description: "`neutronctl status -n os a` says why."

  - name: A backup is old once it is 3 hours overdue  # the clock starts at 0, ten minutes short of that
    interval: 1m
    input_series:
      - {series: 'neutron_operator_backup_due_timestamp_seconds{namespace="os", name="a"}', values: -10200+0x30}
      - {series: 'neutron_operator_backup_due_timestamp_seconds{namespace="os", name="b"}', values: 86400+0x30}
    alert_rule_test:
      - {alertname: NeutronBackupOld, eval_time: 9m}
      - alertname: NeutronBackupOld
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: os, name: a}
            exp_annotations:
              summary: A scheduled backup of os/a is 3 hours overdue.
              description: Check its schedule, and that the CronJob is not suspended.

  - name: A certificate fires in its last 14 days, and a short-lived one in its last quarter
    interval: 1m
    input_series:
      - {series: 'neutron_operator_certificate_start_timestamp_seconds{kind="Neutron", namespace="os", name="ten-days-left", source="Secret os/tls", key="tls.crt"}', values: -30000000+0x30}
      - {series: 'neutron_operator_certificate_expiry_timestamp_seconds{kind="Neutron", namespace="os", name="ten-days-left", source="Secret os/tls", key="tls.crt"}', values: 864000+0x30}
      - {series: 'neutron_operator_certificate_start_timestamp_seconds{kind="Neutron", namespace="os", name="a-month-left", source="Secret os/tls", key="tls.crt"}', values: -30000000+0x30}
      - {series: 'neutron_operator_certificate_expiry_timestamp_seconds{kind="Neutron", namespace="os", name="a-month-left", source="Secret os/tls", key="tls.crt"}', values: 2600000+0x30}
      - {series: 'neutron_operator_certificate_start_timestamp_seconds{kind="Neutron", namespace="os", name="half-of-a-day-left", source="Secret os/tls", key="tls.crt"}', values: -43200+0x30}
      - {series: 'neutron_operator_certificate_expiry_timestamp_seconds{kind="Neutron", namespace="os", name="half-of-a-day-left", source="Secret os/tls", key="tls.crt"}', values: 43200+0x30}
      - {series: 'neutron_operator_resource_condition{kind="Neutron", namespace="os", name="a", type="CertificatesValid"}', values: 0x30}
    alert_rule_test:
      - alertname: NeutronCertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: ten-days-left, source: Secret os/tls, key: tls.crt}
            exp_annotations:
              summary: tls.crt of Secret os/tls expires soon, or has expired.
              description: The pods of Neutron os/ten-days-left use it. Renew it, and they roll.
      - alertname: NeutronCertificateBad
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Neutron, namespace: os, name: a}
            exp_annotations:
              summary: A certificate of Neutron os/a was refused, or is not valid.
              description: "`neutronctl status -n os a` names it."
