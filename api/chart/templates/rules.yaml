{{- if include "wakegraph.hasRules" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "wakegraph.metadata" (list . "-rules") | nindent 2 }}
data:
  {{- with .Values.rules }}
  rules.yaml: |
    {{- range . }}
    ---
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
  {{- if .Values.restart.enabled }}
  {{- (.Files.Glob "files/restart.yaml").AsConfig | nindent 2 }}
  {{- if .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Rollout" }}
  {{- (.Files.Glob "files/restart-rollouts.yaml").AsConfig | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}
