name: a workload is woken by what Reloader's annotations name
rules:
- {kind: Controller, name: deployments, for: Deployment, watches: [{via: "*"}]}
- {kind: Controller, name: cronjobs, for: CronJob, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: web, annotations: {secret.reloader.stakater.com/reload: "db, login"}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: api}
    spec: {template: {metadata: {annotations: {configmap.reloader.stakater.com/reload: flags}}}}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {namespace: shop, name: report, annotations: {secret.reloader.stakater.com/reload: login}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: proxy, annotations: {secret.reloader.stakater.com/reload: "plain, tls-[0-9]+"}}
  may: any
- note: the wrong namespace or kind
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: login}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: flags}}
- note: a name in a list
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: login}}
  wakes: {deployments: [shop/web], cronjobs: [shop/report]}
- note: an annotation on the Pod template
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: flags}}
  wakes: {deployments: [shop/api]}
- note: a name that a pattern matches
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: tls-7}}
  wakes: {deployments: [shop/proxy]}
- note: a pattern must match the whole name
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: tls-7-old}}
