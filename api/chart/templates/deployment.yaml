{{- if .Values.postgres.secret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "wakegraph.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.postgres.replicas }}
  # No new Pod is ready until the old leader has gone, so an update must not wait for one.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 100%
      maxSurge: 100%
  # This value turns the deadline off. The standby would make every update miss it.
  progressDeadlineSeconds: 2147483647
  selector:
    matchLabels:
      {{- include "wakegraph.labels" . | nindent 6 }}
  template:
    {{- include "wakegraph.pod" . | nindent 4 }}
{{- end }}
