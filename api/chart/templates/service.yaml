# Only the leader is ready, so this always points at it.
apiVersion: v1
kind: Service
metadata:
  {{- include "wakegraph.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "wakegraph.labels" . | nindent 4 }}
  ports:
  - name: {{ include "wakegraph.scheme" . }}
    port: 7420
    targetPort: {{ include "wakegraph.scheme" . }}
