# KEDA.

- kind: EdgeType
  name: scaledobject-object.keda.sh
  from: ScaledObject.keda.sh
  ref:
  - path: spec.scaleTargetRef
    as: {name: name, kind: [kind, {value: Deployment}], apiVersion: [apiVersion, {value: apps/v1}]}
- kind: EdgeType
  name: scaledobject-makes-horizontalpodautoscaler.keda.sh
  from: ScaledObject.keda.sh
  to: HorizontalPodAutoscaler
  makes: true
  ref:
  - spec.advanced.horizontalPodAutoscalerConfig.name
  - cel: >-
      self.?spec.?advanced.?horizontalPodAutoscalerConfig.?name.orValue('') == '' ? 'keda-hpa-' + self.metadata.name : ''

- &authentication
  kind: EdgeType
  name: scaledobject-triggerauthentication.keda.sh
  from: ScaledObject.keda.sh
  to: TriggerAuthentication.keda.sh
  ref:
  - path: spec.triggers[].authenticationRef
    as: &authentication-ref {name: name, kind: [kind, {value: TriggerAuthentication}]}
  - {path: spec.authenticationRef, as: *authentication-ref}
- {<<: *authentication, name: scaledjob-triggerauthentication.keda.sh, from: ScaledJob.keda.sh}
- {<<: *authentication, name: cloudeventsource-triggerauthentication.eventing.keda.sh, from: CloudEventSource.eventing.keda.sh}
- &cluster-authentication
  <<: *authentication
  name: scaledobject-clustertriggerauthentication.keda.sh
  to: ClusterTriggerAuthentication.keda.sh
- {<<: *cluster-authentication, name: scaledjob-clustertriggerauthentication.keda.sh, from: ScaledJob.keda.sh}
- {<<: *cluster-authentication, name: cloudeventsource-clustertriggerauthentication.eventing.keda.sh, from: CloudEventSource.eventing.keda.sh}
- {<<: *cluster-authentication, name: clustercloudeventsource-clustertriggerauthentication.eventing.keda.sh, from: ClusterCloudEventSource.eventing.keda.sh}

# A ClusterTriggerAuthentication reads from the namespace that KEDA is set up with.
- &secret
  kind: EdgeType
  name: triggerauthentication-secret.keda.sh
  from: TriggerAuthentication.keda.sh
  to: Secret
  ref:
  - spec.secretTargetRef[]
  - spec.*.credentials.*.valueFrom.secretKeyRef
  - spec.oauth2.clientSecret.valueFrom.secretKeyRef
- {<<: *secret, name: clustertriggerauthentication-secret.keda.sh, from: ClusterTriggerAuthentication.keda.sh, optional: true}
- &configmap
  kind: EdgeType
  name: triggerauthentication-configmap.keda.sh
  from: TriggerAuthentication.keda.sh
  to: ConfigMap
  ref:
  - spec.configMapTargetRef[]
- {<<: *configmap, name: clustertriggerauthentication-configmap.keda.sh, from: ClusterTriggerAuthentication.keda.sh, optional: true}
- &serviceaccount
  kind: EdgeType
  name: triggerauthentication-serviceaccount.keda.sh
  from: TriggerAuthentication.keda.sh
  to: ServiceAccount
  ref:
  - spec.boundServiceAccountToken[].serviceAccountName
  - spec.hashiCorpVault.credential.serviceAccountName
  - {if: spec.hashiCorpVault.credential.serviceAccount, cel: "[]"}  # the path of a token file
- {<<: *serviceaccount, name: clustertriggerauthentication-serviceaccount.keda.sh, from: ClusterTriggerAuthentication.keda.sh, optional: true}

# A ScaledJob's Pod template.
- kind: EdgeType
  name: scaledjob-secret.keda.sh
  from: ScaledJob.keda.sh
  to: Secret
  ref:
  - spec.jobTargetRef.template.spec.*[].env[].valueFrom.secretKeyRef
  - spec.jobTargetRef.template.spec.*[].envFrom[].secretRef
  - spec.jobTargetRef.template.spec.imagePullSecrets[]
  - spec.jobTargetRef.template.spec.volumes[].projected.sources[].secret
  - spec.jobTargetRef.template.spec.volumes[].azureFile.secretName
  - spec.jobTargetRef.template.spec.volumes[].csi.nodePublishSecretRef
  - spec.jobTargetRef.template.spec.volumes[].*.secretRef
  - path: spec.jobTargetRef.template.spec.volumes[].secret
    as: {name: secretName, optional: optional}
- kind: EdgeType
  name: scaledjob-configmap.keda.sh
  from: ScaledJob.keda.sh
  to: ConfigMap
  ref:
  - spec.jobTargetRef.template.spec.*[].env[].valueFrom.configMapKeyRef
  - spec.jobTargetRef.template.spec.*[].envFrom[].configMapRef
  - spec.jobTargetRef.template.spec.volumes[].configMap
  - spec.jobTargetRef.template.spec.volumes[].projected.sources[].configMap
- kind: EdgeType
  name: scaledjob-serviceaccount.keda.sh
  from: ScaledJob.keda.sh
  to: ServiceAccount
  ref:
  - spec.jobTargetRef.template.spec.serviceAccountName
  - spec.jobTargetRef.template.spec.serviceAccount
- kind: EdgeType
  name: scaledjob-persistentvolumeclaim.keda.sh
  from: ScaledJob.keda.sh
  to: PersistentVolumeClaim
  ref:
  - spec.jobTargetRef.template.spec.volumes[].persistentVolumeClaim.claimName
- kind: EdgeType
  name: scaledjob-priorityclass.keda.sh
  from: ScaledJob.keda.sh
  to: PriorityClass
  ref:
  - spec.jobTargetRef.template.spec.priorityClassName
- kind: EdgeType
  name: scaledjob-runtimeclass.keda.sh
  from: ScaledJob.keda.sh
  to: RuntimeClass
  ref:
  - spec.jobTargetRef.template.spec.runtimeClassName
- kind: EdgeType
  name: scaledjob-storageclass.keda.sh
  from: ScaledJob.keda.sh
  to: StorageClass
  ref:
  - spec.jobTargetRef.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
- kind: EdgeType
  name: scaledjob-resourceclaim.keda.sh
  from: ScaledJob.keda.sh
  to: ResourceClaim
  ref:
  - spec.jobTargetRef.template.spec.resourceClaims[].resourceClaimName
- kind: EdgeType
  name: scaledjob-resourceclaimtemplate.keda.sh
  from: ScaledJob.keda.sh
  to: ResourceClaimTemplate
  ref:
  - spec.jobTargetRef.template.spec.resourceClaims[].resourceClaimTemplateName
- kind: EdgeType
  name: scaledjob-node.keda.sh
  from: ScaledJob.keda.sh
  to: Node
  ref:
  - spec.jobTargetRef.template.spec.nodeName
