name: a database is woken by what it is given and by what the operator makes for it
rules:
- {kind: Controller, name: clusters, for: Cluster.postgresql.cnpg.io, watches: [{via: "*"}]}
- {kind: Controller, name: poolers, for: Pooler.postgresql.cnpg.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {namespace: shop, name: pg}
    spec:
      storage: {storageClass: fast}
      managed: {services: {disabledDefaultServices: [ro]}}
      backup: {barmanObjectStore: {s3Credentials: {accessKeyId: {name: s3, key: id}}}}
      plugins: [{name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: archive}}]
  - apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {namespace: shop, name: given}
    spec: {enableSuperuserAccess: true, bootstrap: {initdb: {secret: {name: owner}}}}
  - {apiVersion: postgresql.cnpg.io/v1, kind: Pooler, metadata: {namespace: shop, name: front}, spec: {cluster: {name: later}}}
  may: any
- note: backup credentials
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: s3}}
  wakes: {clusters: [shop/pg]}
- note: a class
  apply:
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}
  wakes: {clusters: [shop/pg]}
- note: an object store
  apply:
  - {apiVersion: barmancloud.cnpg.io/v1, kind: ObjectStore, metadata: {namespace: shop, name: archive}}
  wakes: {clusters: [shop/pg]}
- note: the application's Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: pg-app}}
  wakes: {clusters: [shop/pg]}
- note: a Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: pg-rw}}
  wakes: {clusters: [shop/pg]}
- note: what is replaced or turned off
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: given-app}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: pg-superuser}}
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: pg-ro}}
- note: a Secret that is given
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: owner}}
  wakes: {clusters: [shop/given]}
- note: the superuser's
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: given-superuser}}
  wakes: {clusters: [shop/given]}
- note: a Pooler's Cluster
  apply:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {namespace: shop, name: later}}
  wakes: {clusters: [shop/later], poolers: [shop/front]}
