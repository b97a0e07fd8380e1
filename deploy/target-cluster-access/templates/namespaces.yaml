{{- range .Values.privilegedNamespaces }}
{{- if not (has . $.Values.namespaces) }}
{{- fail (printf "privilegedNamespaces names %q, which is not in namespaces" .) }}
{{- end }}
{{- if not (or $.Values.createNamespaces $.Values.privilegedNamespacesAreLabelled) }}
{{- fail "privilegedNamespaces needs createNamespaces=true; or label them pod-security.kubernetes.io/enforce=privileged yourself and set privilegedNamespacesAreLabelled=true" }}
{{- end }}
{{- end }}
{{- if .Values.createNamespaces }}
{{- range .Values.namespaces }}
{{- if eq . $.Release.Namespace }}
{{- fail (printf "install this chart in a namespace other than %q, or set createNamespaces=false" .) }}
{{- end }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote . }}
  labels:
    {{- include "access.labels" $ | nindent 4 }}
    {{- if has . $.Values.privilegedNamespaces }}
    pod-security.kubernetes.io/enforce: privileged
    {{- end }}
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}
