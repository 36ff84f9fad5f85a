name: ExternalSecrets and stores are woken by their stores, targets and credentials
rules:
- {kind: Controller, name: secrets, for: ExternalSecret.external-secrets.io, watches: [{via: "*"}]}
- {kind: Controller, name: pushes, for: PushSecret.external-secrets.io, watches: [{via: "*"}]}
- {kind: Controller, name: copies, for: ClusterExternalSecret.external-secrets.io, watches: [{via: "*"}]}
- {kind: Controller, name: stores, for: SecretStore.external-secrets.io, watches: [{via: "*"}]}
- {kind: Controller, name: cluster-stores, for: ClusterSecretStore.external-secrets.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {namespace: shop, name: db}
    spec: {secretStoreRef: {name: main}}
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {namespace: shop, name: api}
    spec:
      secretStoreRef: {kind: ClusterSecretStore, name: main}
      target: {name: api-key}
      dataFrom: [{sourceRef: {generatorRef: {kind: Password, name: strong}}}]
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {namespace: shop, name: merged}
    spec: {target: {name: shared, creationPolicy: Merge}}
  - apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {namespace: shop, name: settings}
    spec: {target: {manifest: {apiVersion: v1, kind: ConfigMap}}}
  - apiVersion: external-secrets.io/v1
    kind: PushSecret
    metadata: {namespace: shop, name: out}
    spec: {secretStoreRefs: [{labelSelector: {matchLabels: {push: open}}}], selector: {secret: {name: db}}}
  - apiVersion: external-secrets.io/v1
    kind: ClusterExternalSecret
    metadata: {name: pull}
    spec: {namespaceSelectors: [{matchLabels: {pull: private}}], externalSecretSpec: {}}
  - apiVersion: external-secrets.io/v1
    kind: SecretStore
    metadata: {namespace: shop, name: vault}
    spec:
      provider:
        vault: {caProvider: {type: ConfigMap, name: ca}, auth: {kubernetes: {serviceAccountRef: {name: reader}}}}
  - apiVersion: external-secrets.io/v1
    kind: ClusterSecretStore
    metadata: {name: aws}
    spec:
      provider:
        aws:
          auth:
            secretRef: {accessKeyIDSecretRef: {namespace: ops, name: id}, secretAccessKeySecretRef: {name: key}}
  may: any
- note: a store without a kind is a SecretStore
  apply:
  - {apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {namespace: shop, name: main}}
  wakes: {secrets: [shop/db], stores: [shop/main]}
- note: a ClusterSecretStore of that name
  apply:
  - {apiVersion: external-secrets.io/v1, kind: ClusterSecretStore, metadata: {name: main}}
  wakes: {secrets: [shop/api], cluster-stores: [main]}
- note: a selected store
  apply:
  - {apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {namespace: shop, name: other, labels: {push: open}}}
  wakes: {pushes: [shop/out], stores: [shop/other]}
- note: the target has the name of the ExternalSecret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}
  wakes: {secrets: [shop/db], pushes: [shop/out]}
- note: unless it has another name or kind
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: api}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: settings}}
- note: those targets
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: api-key}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: shared}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings}}
  wakes: {secrets: [shop/api, shop/merged, shop/settings]}
- note: a generator
  apply:
  - {apiVersion: generators.external-secrets.io/v1alpha1, kind: Password, metadata: {namespace: shop, name: strong}}
  wakes: {secrets: [shop/api]}
- note: a selected namespace
  apply:
  - {apiVersion: v1, kind: Namespace, metadata: {name: blog, labels: {pull: private}}}
  wakes: {copies: [pull]}
- note: the copy in it
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: blog, name: pull}}
  wakes: {copies: [pull]}
- note: credentials of the wrong kind or namespace
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: ca}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: reader}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: id}}
- note: a CA
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: ca}}
  wakes: {stores: [shop/vault]}
- note: an account
  apply:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: reader}}
  wakes: {stores: [shop/vault]}
- note: credentials in the namespace given
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: id}}
  wakes: {cluster-stores: [aws]}
- note: or in any
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: blog, name: key}}
  wakes: {cluster-stores: [aws]}
