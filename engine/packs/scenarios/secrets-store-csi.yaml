name: what mounts a SecretProviderClass is woken by it, and the class by the Secrets that it makes
rules:
- {kind: Controller, name: pods, for: Pod, watches: [{via: "*"}]}
- {kind: Controller, name: deployments, for: Deployment, watches: [{via: "*"}]}
- {kind: Controller, name: classes, for: SecretProviderClass.secrets-store.csi.x-k8s.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: web}
    spec: {volumes: [{csi: {driver: secrets-store.csi.k8s.io, volumeAttributes: {secretProviderClass: vault}}}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: web}
    spec:
      template:
        spec:
          volumes: [{csi: {driver: secrets-store.csi.k8s.io, volumeAttributes: {secretProviderClass: vault}}}]
  may: any
- note: the class
  apply:
  - apiVersion: secrets-store.csi.x-k8s.io/v1
    kind: SecretProviderClass
    metadata: {namespace: shop, name: vault}
    spec: {secretObjects: [{secretName: synced}]}
  wakes: {pods: [shop/web], deployments: [shop/web], classes: [shop/vault]}
- note: its Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: synced}}
  wakes: {classes: [shop/vault]}
