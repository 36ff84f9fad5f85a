- object: RoleBinding/shop/local
  with:
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
    subjects:
    - {kind: ServiceAccount, name: web}
    - {kind: ServiceAccount, apiGroup: "", namespace: ops, name: probe}
    - {kind: User, apiGroup: rbac.authorization.k8s.io, name: a-user}
    - {kind: Group, apiGroup: rbac.authorization.k8s.io, name: a-group}
  edges:
    k8s.rolebinding-role Role/shop: reader
    k8s.rolebinding-serviceaccount ServiceAccount/shop: web
    k8s.rolebinding-serviceaccount ServiceAccount/ops: probe
- object: RoleBinding/kube-system/default-binding
  with:
    metadata: {labels: {kubernetes.io/bootstrapping: rbac-defaults}}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read}
    subjects: [{kind: ServiceAccount, namespace: kube-system, name: cloud-provider}]
  edges:
    k8s.rolebinding-clusterrole ClusterRole: read
    k8s.rolebinding-serviceaccount ServiceAccount/kube-system: cloud-provider?

- object: ClusterRoleBinding/probe
  with:
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read}
    subjects: [{kind: ServiceAccount, namespace: ops, name: probe}, {kind: Group, name: a-group}]
  edges:
    k8s.clusterrolebinding-clusterrole ClusterRole: read
    k8s.clusterrolebinding-serviceaccount ServiceAccount/ops: probe
- object: ClusterRoleBinding/default-binding
  with:
    metadata: {labels: {kubernetes.io/bootstrapping: rbac-defaults}}
    subjects: [{kind: ServiceAccount, namespace: kube-system, name: kube-dns}]
  edges:
    k8s.clusterrolebinding-serviceaccount ServiceAccount/kube-system: kube-dns?

- object: ClusterRole/edit
  with:
    aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: view}}, {matchLabels: {into: edit}}]}
  edges: {k8s.clusterrole-clusterrole ClusterRole: read write}
- object: Role/shop/reader
  with: {rules: [{apiGroups: [""], resources: [secrets], resourceNames: [db], verbs: [get]}]}
  edges: {}

- object: ServiceAccount/shop/web
  with: {imagePullSecrets: [{name: pull}], secrets: [{name: token}]}
  edges:
    k8s.serviceaccount-secret Secret/shop: pull token?
- object: Secret/shop/token
  with: {metadata: {annotations: {kubernetes.io/service-account.name: web}}}
  edges: {k8s.secret-serviceaccount ServiceAccount/shop: web}
