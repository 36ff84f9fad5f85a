# Argo Rollouts.

- kind: EdgeType
  name: rollout-secret.argoproj.io
  from: Rollout.argoproj.io
  to: Secret
  ref:
  - spec.template.spec.*[].env[].valueFrom.secretKeyRef
  - spec.template.spec.*[].envFrom[].secretRef
  - spec.template.spec.imagePullSecrets[]
  - spec.template.spec.volumes[].projected.sources[].secret
  - spec.template.spec.volumes[].azureFile.secretName
  - spec.template.spec.volumes[].csi.nodePublishSecretRef
  - spec.template.spec.volumes[].*.secretRef
  - path: spec.template.spec.volumes[].secret
    as: {name: secretName, optional: optional}
- kind: EdgeType
  name: rollout-configmap.argoproj.io
  from: Rollout.argoproj.io
  to: ConfigMap
  ref:
  - spec.template.spec.*[].env[].valueFrom.configMapKeyRef
  - spec.template.spec.*[].envFrom[].configMapRef
  - spec.template.spec.volumes[].configMap
  - spec.template.spec.volumes[].projected.sources[].configMap
- kind: EdgeType
  name: rollout-serviceaccount.argoproj.io
  from: Rollout.argoproj.io
  to: ServiceAccount
  ref:
  - spec.template.spec.serviceAccountName
  - spec.template.spec.serviceAccount
- kind: EdgeType
  name: rollout-persistentvolumeclaim.argoproj.io
  from: Rollout.argoproj.io
  to: PersistentVolumeClaim
  ref:
  - spec.template.spec.volumes[].persistentVolumeClaim.claimName
- kind: EdgeType
  name: rollout-priorityclass.argoproj.io
  from: Rollout.argoproj.io
  to: PriorityClass
  ref:
  - spec.template.spec.priorityClassName
- kind: EdgeType
  name: rollout-runtimeclass.argoproj.io
  from: Rollout.argoproj.io
  to: RuntimeClass
  ref:
  - spec.template.spec.runtimeClassName
- kind: EdgeType
  name: rollout-storageclass.argoproj.io
  from: Rollout.argoproj.io
  to: StorageClass
  ref:
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
- kind: EdgeType
  name: rollout-resourceclaim.argoproj.io
  from: Rollout.argoproj.io
  to: ResourceClaim
  ref:
  - spec.template.spec.resourceClaims[].resourceClaimName
- kind: EdgeType
  name: rollout-resourceclaimtemplate.argoproj.io
  from: Rollout.argoproj.io
  to: ResourceClaimTemplate
  ref:
  - spec.template.spec.resourceClaims[].resourceClaimTemplateName
- kind: EdgeType
  name: rollout-node.argoproj.io
  from: Rollout.argoproj.io
  to: Node
  ref:
  - spec.template.spec.nodeName
# The workload whose Pod template it borrows, and the App Mesh objects that it steers.
- kind: EdgeType
  name: rollout-object.argoproj.io
  from: Rollout.argoproj.io
  ref:
  - spec.workloadRef
  - path: spec.strategy.canary.trafficRouting.appMesh.virtualService
    as: {name: name, group: {value: appmesh.k8s.aws}, kind: {value: VirtualService}}
  - path: spec.strategy.canary.trafficRouting.appMesh.virtualNodeGroup.*
    as: {name: name, group: {value: appmesh.k8s.aws}, kind: {value: VirtualNode}}

- kind: EdgeType
  name: rollout-service.argoproj.io
  from: Rollout.argoproj.io
  to: Service
  ref:
  - spec.strategy.blueGreen.activeService
  - spec.strategy.blueGreen.previewService
  - spec.strategy.canary.canaryService
  - spec.strategy.canary.stableService
  - spec.strategy.canary.pingPong.*
  - path: spec.strategy.canary.trafficRouting.*
    as: {name: rootService, optional: {value: true}}
- kind: EdgeType
  name: rollout-ingress.argoproj.io
  from: Rollout.argoproj.io
  to: Ingress
  ref:
  - spec.strategy.canary.trafficRouting.alb.ingress
  - spec.strategy.canary.trafficRouting.alb.ingresses[]
  - spec.strategy.canary.trafficRouting.nginx.stableIngress
  - spec.strategy.canary.trafficRouting.nginx.stableIngresses[]
# One in another namespace is written NAME.NAMESPACE.
- kind: EdgeType
  name: rollout-virtualservice.argoproj.io
  from: Rollout.argoproj.io
  to: VirtualService.networking.istio.io
  ref:
  - if: spec.strategy.canary.trafficRouting.istio.virtualService.name
    cel: >-
      [self.spec.strategy.canary.trafficRouting.istio.virtualService.name.split('.')]
      .map(parts, {'name': parts[0], 'namespace': size(parts) > 1 ? parts[1] : ''})
  - if: spec.strategy.canary.trafficRouting.istio.virtualServices[].name
    cel: >-
      self.spec.strategy.canary.trafficRouting.istio.virtualServices.map(service, service.?name.orValue('').split('.'))
      .map(parts, {'name': parts[0], 'namespace': size(parts) > 1 ? parts[1] : ''})
- kind: EdgeType
  name: rollout-destinationrule.argoproj.io
  from: Rollout.argoproj.io
  to: DestinationRule.networking.istio.io
  ref:
  - spec.strategy.canary.trafficRouting.istio.destinationRule.name

# `clusterScope` decides the kind of a template.
- kind: EdgeType
  name: rollout-analysistemplate.argoproj.io
  from: Rollout.argoproj.io
  to: AnalysisTemplate.argoproj.io
  ref:
  - if: spec.strategy.*.*.templates[].templateName
    cel: >-
      (self.spec.strategy.?blueGreen.?prePromotionAnalysis.?templates.orValue([])
      + self.spec.strategy.?blueGreen.?postPromotionAnalysis.?templates.orValue([])
      + self.spec.strategy.?canary.?analysis.?templates.orValue([]))
      .filter(t, !t.?clusterScope.orValue(false)).map(t, t.?templateName.orValue(''))
  - if: spec.strategy.canary.steps[].*.*[].templateName
    cel: >-
      self.spec.strategy.canary.steps
      .map(step, (step.?analysis.?templates.orValue([]) + step.?experiment.?analyses.orValue([]))
      .filter(t, !t.?clusterScope.orValue(false)).map(t, t.?templateName.orValue('')))
- kind: EdgeType
  name: rollout-clusteranalysistemplate.argoproj.io
  from: Rollout.argoproj.io
  to: ClusterAnalysisTemplate.argoproj.io
  ref:
  - spec.strategy.*.*.templates[clusterScope=true].templateName
  - spec.strategy.canary.steps[].*.*[clusterScope=true].templateName
- kind: EdgeType
  name: experiment-analysistemplate.argoproj.io
  from: Experiment.argoproj.io
  to: AnalysisTemplate.argoproj.io
  ref:
  - if: spec.analyses[].templateName
    cel: >-
      self.spec.analyses.filter(t, !t.?clusterScope.orValue(false)).map(t, t.?templateName.orValue(''))
- kind: EdgeType
  name: experiment-clusteranalysistemplate.argoproj.io
  from: Experiment.argoproj.io
  to: ClusterAnalysisTemplate.argoproj.io
  ref:
  - spec.analyses[clusterScope=true].templateName
- kind: EdgeType
  name: analysistemplate-analysistemplate.argoproj.io
  from: AnalysisTemplate.argoproj.io
  to: AnalysisTemplate.argoproj.io
  ref:
  - if: spec.templates[].templateName
    cel: >-
      self.spec.templates.filter(t, !t.?clusterScope.orValue(false)).map(t, t.?templateName.orValue(''))
- &nested
  kind: EdgeType
  name: analysistemplate-clusteranalysistemplate.argoproj.io
  from: AnalysisTemplate.argoproj.io
  to: ClusterAnalysisTemplate.argoproj.io
  ref:
  - spec.templates[clusterScope=true].templateName
- {<<: *nested, name: clusteranalysistemplate-clusteranalysistemplate.argoproj.io, from: ClusterAnalysisTemplate.argoproj.io}
# A provider's profile is in the controller's namespace, and so are Datadog's keys unless `namespaced`.
- &analysis-secret
  kind: EdgeType
  name: analysistemplate-secret.argoproj.io
  from: AnalysisTemplate.argoproj.io
  to: Secret
  ref:
  - spec.args[].valueFrom.secretKeyRef
  - path: spec.metrics[].provider.*
    as: {name: profile, namespace: {value: "*"}, optional: {value: true}}
  - if: spec.metrics[].provider.datadog.secretRef.name
    cel: >-
      self.spec.metrics.map(metric, metric.?provider.?datadog.?secretRef.orValue({}))
      .map(r, r.?namespaced.orValue(false) ? {'name': r.?name.orValue('')}
      : {'name': r.?name.orValue(''), 'namespace': '*', 'optional': true})
# Its Secrets are beside whichever Rollout uses it.
- {<<: *analysis-secret, name: clusteranalysistemplate-secret.argoproj.io, from: ClusterAnalysisTemplate.argoproj.io, optional: true}
