{{- /* Combinations of values that the schema cannot refuse with a useful message. Renders nothing. */}}
{{- if .Values.rbac.namespaceScoped }}
{{- fail "rbac.namespaceScoped=true is not supported: the operator reads OVN resources and cluster registrations across namespaces" }}
{{- end }}
{{- if and .Values.webhook.standalone (not .Values.webhook.enabled) }}
{{- fail "webhook.standalone=true needs webhook.enabled=true" }}
{{- end }}
{{- if and .Values.webhook.standalone .Values.shards }}
{{- fail "webhook.standalone=true runs no controllers, so it cannot have shards" }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (not .Values.leaderElection.enabled) (not .Values.webhook.standalone) }}
{{- fail "leaderElection.enabled=false needs replicas=1, or two pods would run Pulumi on one resource at once" }}
{{- end }}
{{- if and (hasKey .Values.podDisruptionBudget "minAvailable") (hasKey .Values.podDisruptionBudget "maxUnavailable") }}
{{- fail "set only one of podDisruptionBudget.minAvailable and podDisruptionBudget.maxUnavailable" }}
{{- end }}
{{- with .Values.networkPolicy }}
{{- if and .enabled (not (and .kubeApiServer.cidrs .kubeApiServer.ports)) }}
{{- fail "networkPolicy.enabled=true needs networkPolicy.kubeApiServer.cidrs and .ports, or the operator could not reach the API server" }}
{{- end }}
{{- end }}
{{- with .Values.state }}
{{- if and .backendUrl (has .secretsProvider (list "" "passphrase")) (not .passphraseSecretRef.name) }}
{{- fail "state.backendUrl needs state.passphraseSecretRef.name or state.secretsProvider: a generated passphrase is lost with its pod" }}
{{- end }}
{{- end }}
{{- if and .Values.state.volume.persistentVolumeClaim (or (gt (int .Values.replicas) 1) (gt (len .Values.shards) 1)) }}
{{- fail "state.volume.persistentVolumeClaim needs replicas=1 and at most one shard: two pods must not share a state folder" }}
{{- end }}
{{- $seen := dict }}
{{- range .Values.shards }}
{{- range $field, $value := . }}
{{- $key := printf "%s %q" $field $value }}
{{- if hasKey $seen $key }}{{ fail (printf "two shards have the %s" $key) }}{{ end }}
{{- $_ := set $seen $key true }}
{{- end }}
{{- end }}
