{{- $made := include "wakegraph.madeTokenSecret" . -}}
{{- if $made }}
{{- $token := lookup "v1" "Secret" .Release.Namespace $made | dig "data" "token" "" | b64dec | default (randAlphaNum 43) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "wakegraph.metadata" (list . "-metrics") | nindent 2 }}
data:
  token: {{ b64enc $token }}
  tokens: {{ printf "prometheus read sha256:%s\n" (sha256sum $token) | b64enc }}
{{- end }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "wakegraph.metadata" (list . "") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "wakegraph.labels" . | nindent 6 }}
  endpoints:
  - port: {{ include "wakegraph.scheme" . }}
    scheme: {{ include "wakegraph.scheme" . }}
    interval: {{ quote .Values.serviceMonitor.interval }}
    authorization:
      credentials: {name: {{ $made | default .Values.serviceMonitor.tokenSecret | quote }}, key: token}
    {{- if .Values.tls.enabled }}
    tlsConfig:
      serverName: {{ include "wakegraph.host" . }}
      ca:
        secret: {name: {{ include "wakegraph.tlsSecret" . | quote }}, key: ca.crt}
    {{- end }}
    # The alerts expect this job.
    relabelings:
    - {action: replace, targetLabel: job, replacement: wakegraph}
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "wakegraph.metadata" (list . "") | nindent 2 }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
