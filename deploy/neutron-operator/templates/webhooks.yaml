{{- if .Values.webhook.enabled }}
{{- $full := include "operator.fullname" . }}
{{- $host := printf "%s.%s.svc" $full .Release.Namespace }}
{{- $hosts := list $host (printf "%s.cluster.local" $host) }}
{{- $caBundle := "" }}
{{- if .Values.webhook.certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "operator.metadata" (list . "-selfsigned") | nindent 2 }}
spec:
  selfSigned: {}
---
{{- /* The CA outlives many certificates, so the webhooks' caBundle stays right through each renewal. */}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "operator.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: neutron-operator-ca
  duration: 87600h
  secretName: {{ $full }}-ca
  issuerRef: {kind: Issuer, name: {{ $full }}-selfsigned}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "operator.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: {secretName: {{ $full }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "operator.metadata" (list . "-webhook") | nindent 2 }}
spec:
  secretName: {{ $full }}-webhook-cert
  commonName: neutron-operator
  dnsNames: {{ toJson $hosts }}
  issuerRef: {kind: Issuer, name: {{ $full }}-ca}
{{- else }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (printf "%s-webhook-cert" $full)).data }}
{{- if not $data }}
{{- $ca := genCA "neutron-operator-ca" 3650 }}
{{- $pair := genSignedCert "neutron-operator" nil $hosts 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "operator.metadata" (list . "-webhook-cert") | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
{{- range $phase, $verb := dict "mutating" "mutate" "validating" "validate" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ title $phase }}WebhookConfiguration
metadata:
  name: {{ $full }}-{{ $phase }}
  labels:
    {{- include "operator.labels" $ | nindent 4 }}
  {{- if $.Values.webhook.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $full }}-webhook
  {{- end }}
webhooks:
  {{- range list "neutron" "neutronmetadataagent" "neutronrollout" "clusterneutronrollout" }}
  - name: {{ substr 0 1 $verb }}{{ . }}.kb.io
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    clientConfig:
      service:
        name: {{ $full }}
        namespace: {{ $.Release.Namespace | quote }}
        path: /{{ $verb }}-neutron-openstack-c5c3-io-v1alpha1-{{ . }}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - apiGroups: [neutron.openstack.c5c3.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [{{ . }}s]
  {{- end }}
{{- end }}
{{- end }}
