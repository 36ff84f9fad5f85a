{{/* It leaves room for a StatefulSet's revision hash, in a label of 63 characters. */}}
{{- define "wakegraph.name" -}}
{{- ternary .Release.Name (printf "%s-wakegraph" .Release.Name) (contains "wakegraph" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "wakegraph.labels" -}}
app.kubernetes.io/name: {{ include "wakegraph.name" . }}
{{- end -}}

{{- define "wakegraph.scheme" -}}
{{- ternary "https" "http" .Values.tls.enabled -}}
{{- end -}}

{{- define "wakegraph.host" -}}
{{ include "wakegraph.name" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "wakegraph.tlsSecret" -}}
{{- .Values.tls.secret | default (printf "%s-tls" (include "wakegraph.name" .)) -}}
{{- end -}}

{{/* Prometheus cannot ask for a token with our audience, so the chart makes it one. */}}
{{- define "wakegraph.madeTokenSecret" -}}
{{- if and .Values.serviceMonitor.enabled (not .Values.serviceMonitor.tokenSecret) (not .Values.auth.tokensSecret) -}}
{{ include "wakegraph.name" . }}-metrics
{{- end -}}
{{- end -}}

{{/* A start without --rules keeps the stored ones, so even an empty list gets a folder. Only null has none. */}}
{{- define "wakegraph.hasRules" -}}
{{- if or (kindIs "slice" .Values.rules) .Values.restart.enabled .Values.nudge.resources }}true{{ end -}}
{{- end -}}

{{/* Mistakes that the schema could only describe obscurely. */}}
{{- define "wakegraph.check" -}}
{{- if not (or .Values.auth.kubernetes .Values.auth.tokensSecret) -}}
{{- fail "nobody could get in: set auth.kubernetes or auth.tokensSecret" -}}
{{- end -}}
{{- if ne (empty .Values.clusters.from) (empty .Values.clusters.namespaces) -}}
{{- fail "clusters.from and clusters.namespaces need each other" -}}
{{- end -}}
{{- if and .Values.tls.secret .Values.tls.issuerRef -}}
{{- fail "set tls.secret or tls.issuerRef, not both" -}}
{{- end -}}
{{- if and .Values.serviceMonitor.enabled .Values.auth.tokensSecret (not .Values.serviceMonitor.tokenSecret) -}}
{{- fail "with auth.tokensSecret, put one of its tokens in a Secret and set serviceMonitor.tokenSecret" -}}
{{- end -}}
{{- range .Values.rules -}}
{{- if and (hasKey . "restart") (not $.Values.restart.enabled) -}}
{{- fail (printf "the rule %s restarts workloads, which needs restart.enabled" .name) -}}
{{- end -}}
{{- if and (hasKey . "nudge") (not $.Values.nudge.resources) -}}
{{- fail (printf "the rule %s nudges, which needs nudge.resources" .name) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes the context, and a suffix for the name. */}}
{{- define "wakegraph.metadata" -}}
{{- $top := first . -}}
name: {{ include "wakegraph.name" $top }}{{ last . }}
namespace: {{ quote $top.Release.Namespace }}
labels:
  {{- include "wakegraph.labels" $top | nindent 2 }}
{{- end -}}
