name: a Rollout is woken by its configuration, Services, routes and analysis templates
rules:
- {kind: Controller, name: rollouts, for: Rollout.argoproj.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {namespace: shop, name: web}
    spec:
      template: {spec: {containers: [{envFrom: [{secretRef: {name: db}}]}], volumes: [{configMap: {name: flags}}]}}
      strategy:
        canary:
          stableService: stable
          trafficRouting: {istio: {virtualServices: [{name: web.mesh}]}}
          analysis: {templates: [{templateName: errors, clusterScope: true}]}
          steps: [{setWeight: 5}, {analysis: {templates: [{templateName: latency}]}}]
  - apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {namespace: shop, name: borrowed}
    spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api}}
  may: any
- note: a Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}
  wakes: {rollouts: [shop/web]}
- note: a ConfigMap
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: flags}}
  wakes: {rollouts: [shop/web]}
- note: a Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: stable}}
  wakes: {rollouts: [shop/web]}
- note: a route in another namespace
  apply:
  - {apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {namespace: mesh, name: web}}
  wakes: {rollouts: [shop/web]}
- note: templates of the other scope
  apply:
  - {apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {namespace: shop, name: errors}}
  - {apiVersion: argoproj.io/v1alpha1, kind: ClusterAnalysisTemplate, metadata: {name: latency}}
- note: a template
  apply:
  - {apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {namespace: shop, name: latency}}
  wakes: {rollouts: [shop/web]}
- note: a cluster template
  apply:
  - {apiVersion: argoproj.io/v1alpha1, kind: ClusterAnalysisTemplate, metadata: {name: errors}}
  wakes: {rollouts: [shop/web]}
- note: a borrowed Pod template
  apply:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: api}}
  wakes: {rollouts: [shop/borrowed]}
