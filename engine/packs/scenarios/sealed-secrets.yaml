name: a SealedSecret is woken by the Secret of its own name
rules:
- {kind: Controller, name: sealed, for: SealedSecret.bitnami.com, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: bitnami.com/v1alpha1
    kind: SealedSecret
    metadata: {namespace: shop, name: db}
    spec: {template: {metadata: {name: ignored}}}
  may: any
- note: the template's name, and another namespace
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: ignored}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: db}}
- note: its Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}
  wakes: {sealed: [shop/db]}
