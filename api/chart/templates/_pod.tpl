{{- define "wakegraph.pod" -}}
{{- include "wakegraph.check" . -}}
{{- $name := include "wakegraph.name" . -}}
{{- $port := include "wakegraph.scheme" . -}}
{{- $tokens := .Values.auth.tokensSecret | default (include "wakegraph.madeTokenSecret" .) -}}
{{- $secrets := dict "tokens" $tokens "database" .Values.postgres.secret "clusters" .Values.clusters.kubeconfigSecret -}}
{{- if .Values.tls.enabled }}{{ $_ := set $secrets "tls" (include "wakegraph.tlsSecret" .) }}{{ end -}}
metadata:
  labels:
    {{- merge (include "wakegraph.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ $name }}
  # The Service's links would be variables that start with WAKEGRAPH_, as the settings do.
  enableServiceLinks: false
  # Requests in progress get 20 seconds, and the last commit comes after them.
  terminationGracePeriodSeconds: 45
  securityContext:
    {{- toYaml .Values.podSecurityContext | nindent 4 }}
  containers:
  - name: wakegraph
    {{- with .Values.image }}
    {{- if .digest }}
    image: {{ printf "%s@%s" .repository .digest | quote }}
    {{- else }}
    image: {{ printf "%s:%s" .repository (.tag | default $.Chart.AppVersion) | quote }}
    {{- end }}
    {{- with .pullPolicy }}
    imagePullPolicy: {{ . }}
    {{- end }}
    {{- end }}
    args: [serve]
    env:
    {{- include "wakegraph.env" . | nindent 4 }}
    ports:
    - name: {{ $port }}
      containerPort: 7420
    # /healthz passes while the graph loads, however long that takes. Probes need no TLS.
    livenessProbe:
      httpGet: {path: /healthz, port: {{ $port }}}
      periodSeconds: 10
      timeoutSeconds: 5
      failureThreshold: 6
    readinessProbe:
      httpGet: {path: /readyz, port: {{ $port }}}
      periodSeconds: 2
      timeoutSeconds: 2
      failureThreshold: 2
    resources:
      {{- toYaml .Values.resources | nindent 6 }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    volumeMounts:
    {{- range $volume, $secret := $secrets }}
    {{- if $secret }}
    - {name: {{ $volume }}, mountPath: /etc/wakegraph/{{ $volume }}, readOnly: true}
    {{- end }}
    {{- end }}
    {{- if include "wakegraph.hasRules" . }}
    - {name: rules, mountPath: /etc/wakegraph/rules, readOnly: true}
    {{- end }}
    {{- if not .Values.postgres.secret }}
    - {name: data, mountPath: /var/lib/wakegraph}
    {{- end }}
    # Backups are spooled here.
    - {name: tmp, mountPath: /tmp}
    {{- with .Values.extraVolumeMounts }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  volumes:
  {{- range $volume, $secret := $secrets }}
  {{- if $secret }}
  - name: {{ $volume }}
    secret: {secretName: {{ quote $secret }}, defaultMode: 0440}
  {{- end }}
  {{- end }}
  {{- if include "wakegraph.hasRules" . }}
  - name: rules
    configMap: {name: {{ $name }}-rules}
  {{- end }}
  - name: tmp
    emptyDir: {}
  {{- with .Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets:
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- range $field, $value := pick .Values "affinity" "nodeSelector" "priorityClassName" "tolerations" }}
  {{- if $value }}
  {{- dict $field $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- if and .Values.postgres.secret (not .Values.affinity) }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              {{- include "wakegraph.labels" . | nindent 14 }}
  {{- end }}
{{- end -}}
