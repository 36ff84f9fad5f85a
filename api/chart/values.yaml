image:
  repository: wakegraph
  # The default is the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: ""
  pullSecrets: []

# One replica keeps its graph and queues here, unless postgres.secret is set.
persistence:
  size: 10Gi
  storageClass: ""

postgres:
  # A Secret with the keys `url` and `password`. Each key is a file in /etc/wakegraph/database.
  secret: ""
  # One leads, and is the only one that is ready.
  replicas: 2

auth:
  # Take the cluster's tokens, and ask its RBAC what each may do.
  kubernetes: true
  audience: wakegraph
  # A Secret whose key `tokens` is a file that `wakegraph token --append` wrote.
  tokensSecret: ""

# With neither `secret` nor `issuerRef`, Helm makes a certificate for ten years, and keeps it across
# upgrades. `helm template` and Argo CD cannot see the old one, so what they render is immutable,
# and a later apply of it fails. With them, set one of those two.
tls:
  enabled: true
  # A Secret with tls.crt, tls.key and ca.crt.
  secret: ""
  # A cert-manager issuer, such as {kind: ClusterIssuer, name: internal}.
  issuerRef: {}
  # Besides the Service's names.
  dnsNames: []

rbac:
  create: true
  # List and watch every kind, so that each new operator's objects are seen. Otherwise only the
  # kinds of Kubernetes and of the packs. Both include Secrets.
  allKinds: true
  extraRules: []

# Rules for all clusters and namespaces, as a list of EdgeTypes and Controllers.
rules: []

restart:
  # Roll the workloads that have Reloader's or Wave's annotations when their configuration changes.
  enabled: false

nudge:
  # What rules may annotate, such as [{apiGroups: [cert-manager.io], resources: [certificates]}].
  resources: []

clusters:
  # cluster-api, argo-cd or both.
  from: []
  # The namespaces whose Secrets are trusted to register clusters.
  namespaces: []
  # A Secret in which each key is a cluster's name, and holds its kubeconfig.
  kubeconfigSecret: ""
  # The clusters whose ClusterRuleSets may concern all others. This one is `default`.
  trusted: []

serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # A Secret whose key `token` has the scope `read`. One is made unless auth.tokensSecret is set.
  tokenSecret: ""

alerts:
  enabled: false
  labels: {}

# The graph is in memory, so a limit that it outgrows would stop every start.
resources:
  requests:
    cpu: 250m
    memory: 512Mi

# Set the three ids to null on a platform that assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

# Every flag of `wakegraph serve` has a variable, such as {name: WAKEGRAPH_MINIMAL, value: "true"}.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
serviceAccountAnnotations: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Replicas on PostgreSQL prefer different nodes, unless this is set.
affinity: {}
