name: a ScaledObject is woken by its target and its authentication
rules:
- {kind: Controller, name: scalers, for: ScaledObject.keda.sh, watches: [{via: "*"}]}
- {kind: Controller, name: jobs, for: ScaledJob.keda.sh, watches: [{via: "*"}]}
- {kind: Controller, name: logins, for: TriggerAuthentication.keda.sh, watches: [{via: "*"}]}
- {kind: Controller, name: cluster-logins, for: ClusterTriggerAuthentication.keda.sh, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {namespace: shop, name: web}
    spec: {scaleTargetRef: {name: web}, triggers: [{authenticationRef: {name: queue}}]}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {namespace: shop, name: db}
    spec: {scaleTargetRef: {kind: StatefulSet, name: web}}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {namespace: shop, name: mail}
    spec:
      triggers: [{authenticationRef: {kind: ClusterTriggerAuthentication, name: queue}}]
      jobTargetRef: {template: {spec: {containers: [{envFrom: [{configMapRef: {name: mail}}]}]}}}
  may: any
- note: a target without a kind is a Deployment
  apply:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}}
  wakes: {scalers: [shop/web]}
- note: one with a kind
  apply:
  - {apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: web}}
  wakes: {scalers: [shop/db]}
- note: the autoscaler that it makes
  apply:
  - {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: keda-hpa-web}}
  wakes: {scalers: [shop/web]}
- note: an authentication
  apply:
  - apiVersion: keda.sh/v1alpha1
    kind: TriggerAuthentication
    metadata: {namespace: shop, name: queue}
    spec: {secretTargetRef: [{name: broker}]}
  wakes: {scalers: [shop/web], logins: [shop/queue]}
- note: a cluster-wide one
  apply:
  - apiVersion: keda.sh/v1alpha1
    kind: ClusterTriggerAuthentication
    metadata: {name: queue}
    spec: {secretTargetRef: [{name: broker}]}
  wakes: {jobs: [shop/mail], cluster-logins: [queue]}
- note: its Secret may be in any namespace
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: keda, name: broker}}
  wakes: {cluster-logins: [queue]}
- note: the other's may not
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: broker}}
  wakes: {logins: [shop/queue], cluster-logins: [queue]}
- note: a job's configuration
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: mail}}
  wakes: {jobs: [shop/mail]}
