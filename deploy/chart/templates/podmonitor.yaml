{{- if .Values.podMonitor.enabled }}
{{- $self := list . "coordinator" -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict) .Values.podMonitor.labels (include "ringward.metadata" $self | fromYaml).labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "ringward.selector" $self | nindent 6 }}
  podMetricsEndpoints:
  - port: http
    path: /metrics
    scheme: {{ ternary "http" "https" .Values.insecure }}
    {{- with .Values.podMonitor.secret }}
    authorization:
      credentials: {name: {{ quote . }}, key: token}
    tlsConfig:
      ca:
        secret: {name: {{ quote . }}, key: ca.crt}
      # A pod is scraped at its address, which no certificate has.
      serverName: {{ $.Release.Name }}.{{ $.Release.Namespace }}.svc
    {{- end }}
    # The alerts know a job by "ringward" in its name.
    relabelings:
    - {action: replace, targetLabel: job, replacement: {{ print (ternary "" "ringward-" (contains "ringward" .Release.Name)) .Release.Name | quote }} }
{{- end }}
