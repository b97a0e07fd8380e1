# Argo CD's health checks for our kinds. Merge `data` into argocd-cm, as docs/gitops.md shows.
# They need none of Lua's optional libraries.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.neutron.openstack.c5c3.io_Neutron: &workloads |
    -- The reasons that waiting is unlikely to cure.
    local failed = {}
    for _, reason in ipairs({
      "InvalidSpec", "ApplyFailed", "DeletionFailed", "CapabilityProbeFailed", "TargetClusterChanged",
      "ProgressDeadlineExceeded", "ConfigError", "ClusterSecretStoreUnsupported", "OVNCentralReadError",
      "OVNClientSecretReadError", "OVNClientSecretMirrorFailed", "CentralReadError", "ChassisReadError",
      "ChassisOnAnotherCluster", "DBSyncFailed", "ExpandFailed", "MigrateFailed", "ContractFailed",
      "DowngradeNotSupported", "ImageReleaseMismatch", "UpgradePathInvalid", "UpgradeTargetChanged",
      "VersionParseError", "OVNDBSyncJobFailed", "DaemonSetError", "VPAError", "DatabaseInUse",
      "DatabaseMoveRefused", "BackupFailed", "BackupClaimMissing", "RestoreFailed", "RestoreRefused",
      "SchemaNewerThanImage", "OVNCentralNotAllowed", "NoNodes", "RehearsalFailed", "RegistrationFailed",
    }) do
      failed[reason] = true
    end

    local current, paused = {}, nil
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.observedGeneration == obj.metadata.generation then
        current[condition.type] = condition
        -- A failed backup or rehearsal that an upgrade waits for shows on DatabaseReady.
        local report = condition.type == "BackupReady" or condition.type == "Rehearsed"
        if condition.status == "False" and failed[condition.reason] and not report then
          return {status = "Degraded", message = condition.reason .. ": " .. condition.message}
        end
        if condition.reason == "AwaitingApproval" or (condition.type == "Suspended" and condition.status == "True") then
          paused = condition
        end
      end
    end
    if paused then
      return {status = "Suspended", message = paused.message}
    end
    if current.Ready and current.Ready.status == "True" and current.RolledOut and current.RolledOut.reason == "ChangeHeld" then
      return {status = "Suspended", message = current.RolledOut.message}
    end
    for _, name in ipairs({"Ready", "RolledOut"}) do
      if not current[name] then
        return {status = "Progressing", message = "The operator has not reported on this generation"}
      elseif current[name].status ~= "True" then
        return {status = "Progressing", message = current[name].message}
      end
    end
    return {status = "Healthy", message = current.Ready.message}
  resource.customizations.health.neutron.openstack.c5c3.io_NeutronMetadataAgent: *workloads
  resource.customizations.health.neutron.openstack.c5c3.io_NeutronRollout: &rollouts |
    if not obj.status or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The operator has not reported on this generation"}
    end
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Ready" and condition.status == "True" then
        return {status = "Healthy", message = condition.message}
      elseif condition.reason == "Suspended" or condition.reason == "OutsideWindow" then
        return {status = "Suspended", message = condition.message}
      end
    end
    local health = {
      Succeeded = "Healthy",
      AwaitingApproval = "Suspended",
      Failed = "Degraded",
      RolledBack = "Degraded",
      Aborted = "Degraded",
    }
    return {status = health[obj.status.phase or ""] or "Progressing", message = obj.status.message or ""}
  resource.customizations.health.neutron.openstack.c5c3.io_ClusterNeutronRollout: *rollouts
