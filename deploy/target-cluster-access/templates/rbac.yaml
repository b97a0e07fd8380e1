{{- $rules := .Files.Get "rules.yaml" | fromYaml }}
{{- $roles := list (dict "kind" "ClusterRole" "rules" $rules.cluster) }}
{{- range .Values.namespaces }}
{{- $further := ternary $rules.privileged list (has . $.Values.privilegedNamespaces) }}
{{- $roles = append $roles (dict "kind" "Role" "namespace" . "rules" (concat $rules.namespace $further)) }}
{{- end }}
{{- range $roles }}
{{- $metadata := pick . "namespace" | merge (dict "name" "target-cluster-access" "labels" (include "access.labels" $ | fromYaml)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: target-cluster-access
subjects:
  - kind: ServiceAccount
    name: target-cluster-access
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
