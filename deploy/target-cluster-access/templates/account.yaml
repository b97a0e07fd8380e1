{{- $namespaces := required "set namespaces to those in which the operator may work" (join "," .Values.namespaces) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: target-cluster-access
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "access.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: target-cluster-access-token
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "access.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: target-cluster-access
    neutron.c5c3.io/namespaces: {{ quote $namespaces }}  # `neutronctl cluster add` copies it into the registration
type: kubernetes.io/service-account-token
