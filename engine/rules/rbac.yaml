# RBAC and ServiceAccounts
# Users and groups are not objects, and a role's `resourceNames` grant access without depending on
# anything, so neither makes an edge.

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
# The `subjects` that are ServiceAccounts. They are optional in Kubernetes' default bindings, which
# name accounts that many clusters never create.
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
# The `subjects` that are ServiceAccounts, as for a RoleBinding.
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
# `secrets` are optional, because they only list what its Pods may mount.
kind: EdgeType
name: k8s.serviceaccount-secret
from: ServiceAccount
to: Secret
ref:
- imagePullSecrets[]
- path: secrets[]
  as: {name: name, optional: {value: true}}
---
kind: EdgeType
name: k8s.secret-serviceaccount
from: Secret
to: ServiceAccount
ref: metadata.annotations["kubernetes.io/service-account.name"]
