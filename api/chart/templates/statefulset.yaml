{{- if not .Values.postgres.secret -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "wakegraph.metadata" (list . "") | nindent 2 }}
spec:
  # A second replica would be a second service, with a graph and queues of its own.
  replicas: 1
  serviceName: {{ include "wakegraph.name" . }}
  # Otherwise a Pod that never became ready would hold up the update that mends it.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "wakegraph.labels" . | nindent 6 }}
  template:
    {{- include "wakegraph.pod" . | nindent 4 }}
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .Values.persistence.storageClass }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: {storage: {{ quote .Values.persistence.size }}}
{{- end }}
