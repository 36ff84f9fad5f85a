{{- define "wakegraph.env" -}}
- name: WAKEGRAPH_LISTEN
  value: 0.0.0.0:7420
- name: WAKEGRAPH_IN_CLUSTER
  value: "true"
- name: WAKEGRAPH_LOG_FORMAT
  value: json
{{- if or .Values.auth.tokensSecret (include "wakegraph.madeTokenSecret" .) }}
- name: WAKEGRAPH_SERVE_TOKEN_FILE
  value: /etc/wakegraph/tokens/tokens
{{- end }}
{{- if .Values.auth.kubernetes }}
- name: WAKEGRAPH_AUTH
  value: kubernetes
- name: WAKEGRAPH_AUTH_AUDIENCE
  value: {{ quote .Values.auth.audience }}
{{- end }}
{{- if .Values.tls.enabled }}
- name: WAKEGRAPH_TLS_CERT
  value: /etc/wakegraph/tls/tls.crt
- name: WAKEGRAPH_TLS_KEY
  value: /etc/wakegraph/tls/tls.key
{{- end }}
{{- if .Values.postgres.secret }}
- name: WAKEGRAPH_STORE
  valueFrom:
    secretKeyRef: {name: {{ quote .Values.postgres.secret }}, key: url}
- name: WAKEGRAPH_STORE_PASSWORD_FILE
  value: /etc/wakegraph/database/password
{{- else }}
# Below the mount point, which may hold lost+found.
- name: WAKEGRAPH_DATA_DIR
  value: /var/lib/wakegraph/data
{{- end }}
{{- if include "wakegraph.hasRules" . }}
- name: WAKEGRAPH_RULES
  value: /etc/wakegraph/rules
{{- end }}
{{- if .Values.restart.enabled }}
- name: WAKEGRAPH_ALLOW_RESTART
  value: "true"
{{- end }}
{{- if .Values.nudge.resources }}
- name: WAKEGRAPH_ALLOW_NUDGE
  value: "true"
{{- end }}
{{- with .Values.clusters }}
{{- if .from }}
- name: WAKEGRAPH_CLUSTERS_FROM
  value: {{ join "," .from | quote }}
- name: WAKEGRAPH_CLUSTERS_NAMESPACE
  value: {{ join "," .namespaces | quote }}
{{- end }}
{{- if .kubeconfigSecret }}
- name: WAKEGRAPH_KUBECONFIG_DIR
  value: /etc/wakegraph/clusters
{{- end }}
{{- if .trusted }}
- name: WAKEGRAPH_TRUST_CLUSTER
  value: {{ join "," .trusted | quote }}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}
