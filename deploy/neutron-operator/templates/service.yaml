apiVersion: v1
kind: Service
metadata:
  {{- include "operator.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "operator.selector" . | nindent 4 }}
  ports:
    {{- if .Values.webhook.enabled }}
    - {name: webhook, port: 443, targetPort: 9443}
    {{- end }}
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
