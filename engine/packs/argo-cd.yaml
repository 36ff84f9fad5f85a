# Argo CD. What it keeps in its own namespace may be in any, and is optional.

- kind: EdgeType
  name: application-appproject.argoproj.io
  from: Application.argoproj.io
  to: AppProject.argoproj.io
  ref:
  - path: spec
    as: {name: project, namespace: {value: "*"}, optional: {value: true}}
- kind: EdgeType
  name: applicationset-appproject.argoproj.io
  from: ApplicationSet.argoproj.io
  to: AppProject.argoproj.io
  ref:
  - if: spec.template.spec.project
    cel: >-
      [self.spec.template.spec.project].filter(name, !name.contains('{{'))
      .map(name, {'name': name, 'namespace': '*', 'optional': true})
# The accounts that it impersonates in its own cluster need not exist.
- kind: EdgeType
  name: appproject-serviceaccount.argoproj.io
  from: AppProject.argoproj.io
  to: ServiceAccount
  ref:
  - path: spec.destinationServiceAccounts[server=https://kubernetes.default.svc]
    as: {name: defaultServiceAccount, namespace: {value: "*"}, optional: {value: true}}

# A matrix or a merge holds generators, two deep at most.
- kind: EdgeType
  name: applicationset-secret.argoproj.io
  from: ApplicationSet.argoproj.io
  to: Secret
  ref:
  - spec.generators[].pullRequest.*.*.secretName
  - spec.generators[].pullRequest.*.*.*.secretName
  - spec.generators[].scmProvider.*.*.secretName
  - spec.generators[].scmProvider.*.*.*.secretName
  - spec.generators[].*.generators[].pullRequest.*.*.secretName
  - spec.generators[].*.generators[].pullRequest.*.*.*.secretName
  - spec.generators[].*.generators[].scmProvider.*.*.secretName
  - spec.generators[].*.generators[].scmProvider.*.*.*.secretName
  - spec.generators[].*.generators[].*.generators[].pullRequest.*.*.secretName
  - spec.generators[].*.generators[].*.generators[].pullRequest.*.*.*.secretName
  - spec.generators[].*.generators[].*.generators[].scmProvider.*.*.secretName
  - spec.generators[].*.generators[].*.generators[].scmProvider.*.*.*.secretName
  - path: spec.generators[].*.github
    as: {name: appSecretName, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].*.generators[].*.github
    as: {name: appSecretName, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].*.generators[].*.generators[].*.github
    as: {name: appSecretName, namespace: {value: "*"}, optional: {value: true}}
- kind: EdgeType
  name: applicationset-configmap.argoproj.io
  from: ApplicationSet.argoproj.io
  to: ConfigMap
  ref:
  - spec.generators[].*.*.caRef.configMapName
  - spec.generators[].*.generators[].*.*.caRef.configMapName
  - spec.generators[].*.generators[].*.generators[].*.*.caRef.configMapName
  - path: spec.generators[].plugin
    as: {name: configMapRef.name, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].clusterDecisionResource
    as: {name: configMapRef, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].*.generators[].plugin
    as: {name: configMapRef.name, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].*.generators[].clusterDecisionResource
    as: {name: configMapRef, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].*.generators[].*.generators[].plugin
    as: {name: configMapRef.name, namespace: {value: "*"}, optional: {value: true}}
  - path: spec.generators[].*.generators[].*.generators[].clusterDecisionResource
    as: {name: configMapRef, namespace: {value: "*"}, optional: {value: true}}
# The registered clusters. Without a selector, a generator takes them all.
- kind: EdgeType
  name: applicationset-selects-secret.argoproj.io
  from: ApplicationSet.argoproj.io
  to: {kind: Secret, labels: argocd.argoproj.io/secret-type=cluster}
  namespaces: all
  selector:
  - path: spec.generators[].clusters
    as: &selector {matchLabels: selector.matchLabels, matchExpressions: selector.matchExpressions}
  - path: spec.generators[].*.generators[].clusters
    as: *selector
  - path: spec.generators[].*.generators[].*.generators[].clusters
    as: *selector
