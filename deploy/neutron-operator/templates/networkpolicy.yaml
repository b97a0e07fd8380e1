{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "operator.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "operator.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if or .Values.webhook.enabled $policy.allowMetricsFrom }}
  ingress:
    {{- if .Values.webhook.enabled }}
    - ports: [{protocol: TCP, port: 9443}]
      from:
        {{- range $policy.webhookClients.cidrs | default $policy.kubeApiServer.cidrs }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
    {{- end }}
    {{- with $policy.allowMetricsFrom }}
    - ports: [{protocol: TCP, port: {{ $.Values.metrics.port }}}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- end }}
  egress:
    {{- if $policy.dns.enabled }}
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
      to:
        - namespaceSelector:
            matchLabels: {{ $policy.dns.namespaceSelector | default (dict "kubernetes.io/metadata.name" "kube-system") | toJson }}
          podSelector:
            matchLabels: {{ $policy.dns.podSelector | default (dict "k8s-app" "kube-dns") | toJson }}
    {{- end }}
    - ports:
        {{- range $policy.kubeApiServer.ports }}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
      to:
        {{- range $policy.kubeApiServer.cidrs }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
    # The health probe of each Neutron API.
    - ports: [{protocol: TCP, port: 9696}]
      to:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: neutron
              app.kubernetes.io/managed-by: neutron-operator
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
