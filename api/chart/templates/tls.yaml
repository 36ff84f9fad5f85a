{{- if and .Values.tls.enabled (not .Values.tls.secret) -}}
{{- $name := include "wakegraph.name" . -}}
{{- $host := include "wakegraph.host" . -}}
{{- /* `localhost` is for port-forwards. */ -}}
{{- $names := concat (list $host (printf "%s.cluster.local" $host) (trimSuffix ".svc" $host) $name "localhost") .Values.tls.dnsNames -}}
{{- if .Values.tls.issuerRef -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "wakegraph.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "wakegraph.tlsSecret" . }}
  dnsNames: {{ toJson $names }}
  issuerRef: {{ toJson .Values.tls.issuerRef }}
{{- else -}}
{{- $old := lookup "v1" "Secret" .Release.Namespace (include "wakegraph.tlsSecret" .) -}}
{{- $data := $old.data -}}
{{- /* Without a cluster to ask, each rendering makes another CA, which must not replace the one that
clients trust. With a cluster, even an empty list has a kind. */ -}}
{{- $immutable := or $old.immutable (not (lookup "v1" "Secret" .Release.Namespace "")) -}}
{{- if ne (dig "metadata" "annotations" "wakegraph.dev/dns-names" "" $old) (join "," $names) -}}
{{- $ca := genCA (printf "%s-ca" $name) 3650 -}}
{{- $leaf := genSignedCert $name (list "127.0.0.1") $names 3650 $ca -}}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) -}}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "wakegraph.metadata" (list . "-tls") | nindent 2 }}
  annotations:
    wakegraph.dev/dns-names: {{ join "," $names | quote }}
type: kubernetes.io/tls
immutable: {{ $immutable }}
data:
  {{- toYaml $data | nindent 2 }}
---
# For clients, who should not need the right to read the key.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "wakegraph.metadata" (list . "-ca") | nindent 2 }}
immutable: {{ $immutable }}
data:
  ca.crt: {{ get $data "ca.crt" | b64dec | quote }}
{{- end }}
{{- end }}
