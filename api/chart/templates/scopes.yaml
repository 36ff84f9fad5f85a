{{- /* Roles for callers. None is bound, or aggregated to `view`: the graph shows Secrets' names and keys. */}}
{{- if and .Values.rbac.create .Values.auth.kubernetes }}
{{- range $role, $rule := dict
  "view" (list "get" "graphs")
  "read-all" (list "read" "clusters")
  "ingest" (list "ingest" "clusters")
  "worker" (list "work" "controllers")
  "admin" (list "administer" "graphs")
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "wakegraph.name" $ }}-{{ $role }}
rules:
- {apiGroups: [wakegraph.dev], resources: [{{ last $rule }}], verbs: [{{ first $rule }}]}
{{- end }}
{{- end }}
