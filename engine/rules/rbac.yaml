# Roles, bindings and ServiceAccounts. Users and groups are not objects, and a role's
# `resourceNames` grant access without depending on anything, so neither makes an edge.
kind: EdgeType
name: k8s.rolebinding-role
from: RoleBinding
to: Role
ref: roleRef
---
kind: EdgeType
name: k8s.rolebinding-clusterrole
from: RoleBinding
to: ClusterRole
ref: roleRef
---
# Kubernetes' default bindings name accounts that many clusters never create: those are optional.
kind: EdgeType
name: k8s.rolebinding-serviceaccount
from: RoleBinding
to: ServiceAccount
ref:
- cel: >-
    self.?subjects.orValue([])
    .filter(subject, subject.?kind.orValue('') == 'ServiceAccount')
    .map(subject, {
    'name': subject.?name.orValue(''),
    'namespace': subject[?'namespace'].orValue(''),
    'optional': 'kubernetes.io/bootstrapping' in self.metadata.?labels.orValue({})})
---
kind: EdgeType
name: k8s.clusterrolebinding-clusterrole
from: ClusterRoleBinding
to: ClusterRole
ref: roleRef
---
kind: EdgeType
name: k8s.clusterrolebinding-serviceaccount
from: ClusterRoleBinding
to: ServiceAccount
ref:
- cel: >-
    self.?subjects.orValue([])
    .filter(subject, subject.?kind.orValue('') == 'ServiceAccount')
    .map(subject, {
    'name': subject.?name.orValue(''),
    'namespace': subject[?'namespace'].orValue(''),
    'optional': 'kubernetes.io/bootstrapping' in self.metadata.?labels.orValue({})})
---
kind: EdgeType
name: k8s.clusterrole-clusterrole
from: ClusterRole
to: ClusterRole
selector: aggregationRule.clusterRoleSelectors[]
---
kind: EdgeType
name: k8s.serviceaccount-secret
from: ServiceAccount
to: Secret
ref:
- imagePullSecrets[]
# These only list what its Pods may mount.
- path: secrets[]
  as: {name: name, optional: {value: true}}
---
kind: EdgeType
name: k8s.secret-serviceaccount
from: Secret
to: ServiceAccount
ref: metadata.annotations["kubernetes.io/service-account.name"]
