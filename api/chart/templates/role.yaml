{{- if .Values.rbac.create -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "wakegraph.name" . }}
rules:
{{- range (.Files.Get "files/role.yaml" | fromYaml).rules }}
{{- if not (and $.Values.rbac.allKinds (deepEqual .verbs (list "list" "watch"))) }}
- {{ toJson . }}
{{- end }}
{{- end }}
{{- if .Values.rbac.allKinds }}
- {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
{{- end }}
{{- if .Values.auth.kubernetes }}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- end }}
{{- if .Values.restart.enabled }}
- {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [patch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
{{- range .Values.nudge.resources }}
- {{ merge (dict "verbs" (list "patch")) . | toJson }}
{{- end }}
{{- range .Values.rbac.extraRules }}
- {{ toJson . }}
{{- end }}
{{- end }}
