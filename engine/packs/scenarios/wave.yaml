name: a workload is woken by its extra Secrets and ConfigMaps, in its own namespace or another
rules:
- {kind: Controller, name: deployments, for: Deployment, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      namespace: shop
      name: web
      annotations: {wave.pusher.com/extra-secrets: "db,ops/login", wave.pusher.com/extra-configmaps: flags}
  may: any
- note: the wrong namespace or kind
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: login}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: flags}}
- note: a name
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}
  wakes: {deployments: [shop/web]}
- note: a namespace and a name
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: login}}
  wakes: {deployments: [shop/web]}
- note: a ConfigMap
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: flags}}
  wakes: {deployments: [shop/web]}
