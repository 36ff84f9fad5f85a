name: compositions, packages and usages are woken by what they name
rules:
- {kind: Controller, name: compositions, for: Composition.apiextensions.crossplane.io, watches: [{via: "*"}]}
- {kind: Controller, name: providers, for: Provider.pkg.crossplane.io, watches: [{via: "*"}]}
- {kind: Controller, name: usages, for: Usage.protection.crossplane.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: apiextensions.crossplane.io/v1
    kind: Composition
    metadata: {name: bucket}
    spec:
      compositeTypeRef: {apiVersion: storage.example.com/v1, kind: Bucket}
      pipeline: [{functionRef: {name: render}, credentials: [{name: cloud, secretRef: {namespace: ops, name: key}}]}]
  - apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {name: cloud}
    spec: {packagePullSecrets: [{name: registry}], runtimeConfigRef: {name: default}}
  - apiVersion: protection.crossplane.io/v1
    kind: Usage
    metadata: {namespace: shop, name: keep}
    spec: {of: {apiVersion: storage.example.com/v1, kind: Bucket, resourceRef: {name: logs}}}
  may: any
- note: a function
  apply:
  - {apiVersion: pkg.crossplane.io/v1, kind: Function, metadata: {name: render}}
  wakes: {compositions: [bucket]}
- note: credentials
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: key}}
  wakes: {compositions: [bucket]}
- note: a step's own name for them is no Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: cloud}}
- note: the definition of its type
  apply:
  - apiVersion: apiextensions.crossplane.io/v1
    kind: CompositeResourceDefinition
    metadata: {name: buckets.storage.example.com}
    spec: {group: storage.example.com, names: {kind: Bucket}}
  wakes: {compositions: [bucket]}
- note: a pull Secret in any namespace
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: crossplane, name: registry}}
  wakes: {providers: [cloud]}
- note: a runtime configuration
  apply:
  - {apiVersion: pkg.crossplane.io/v1, kind: DeploymentRuntimeConfig, metadata: {name: default}}
  wakes: {providers: [cloud]}
- note: what is in use
  apply:
  - {apiVersion: storage.example.com/v1, kind: Bucket, metadata: {namespace: shop, name: logs}}
  wakes: {usages: [shop/keep]}
