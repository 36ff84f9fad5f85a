# Crossplane's own kinds. Those of providers and composites are inferred from their CRDs.

- &function
  kind: EdgeType
  name: composition-function.apiextensions.crossplane.io
  from: Composition.apiextensions.crossplane.io
  to: Function.pkg.crossplane.io
  ref:
  - spec.pipeline[].functionRef
  - spec.operationTemplate.spec.pipeline[].functionRef
- {<<: *function, name: compositionrevision-function.apiextensions.crossplane.io, from: CompositionRevision.apiextensions.crossplane.io}
- {<<: *function, name: operation-function.ops.crossplane.io, from: Operation.ops.crossplane.io}
- {<<: *function, name: cronoperation-function.ops.crossplane.io, from: CronOperation.ops.crossplane.io}
- {<<: *function, name: watchoperation-function.ops.crossplane.io, from: WatchOperation.ops.crossplane.io}
- &credentials
  kind: EdgeType
  name: composition-secret.apiextensions.crossplane.io
  from: Composition.apiextensions.crossplane.io
  to: Secret
  ref:
  - spec.pipeline[].credentials[].secretRef
  - spec.operationTemplate.spec.pipeline[].credentials[].secretRef
- {<<: *credentials, name: compositionrevision-secret.apiextensions.crossplane.io, from: CompositionRevision.apiextensions.crossplane.io}
- {<<: *credentials, name: operation-secret.ops.crossplane.io, from: Operation.ops.crossplane.io}
- {<<: *credentials, name: cronoperation-secret.ops.crossplane.io, from: CronOperation.ops.crossplane.io}
- {<<: *credentials, name: watchoperation-secret.ops.crossplane.io, from: WatchOperation.ops.crossplane.io}
- kind: EdgeType
  name: composition-compositeresourcedefinition.apiextensions.crossplane.io
  from: Composition.apiextensions.crossplane.io
  to: CompositeResourceDefinition.apiextensions.crossplane.io
  join:
    from:
      if: spec.compositeTypeRef.apiVersion
      cel: self.spec.compositeTypeRef.?kind.orValue('') + '.' + self.spec.compositeTypeRef.apiVersion.split('/')[0]
    to:
      if: spec.names.kind
      cel: self.spec.names.kind + '.' + self.spec.?group.orValue('')
# Only a composite needs it. The definition is established without.
- kind: EdgeType
  name: compositeresourcedefinition-composition.apiextensions.crossplane.io
  from: CompositeResourceDefinition.apiextensions.crossplane.io
  to: Composition.apiextensions.crossplane.io
  optional: true
  ref:
  - spec.defaultCompositionRef
  - spec.enforcedCompositionRef
- kind: EdgeType
  name: compositeresourcedefinition-service.apiextensions.crossplane.io
  from: CompositeResourceDefinition.apiextensions.crossplane.io
  to: Service
  ref:
  - spec.conversion.webhook.clientConfig.service

# Packages. Their Secrets are in Crossplane's namespace.
- &package-secret
  kind: EdgeType
  name: provider-secret.pkg.crossplane.io
  from: Provider.pkg.crossplane.io
  to: Secret
  optional: true
  ref:
  - spec.packagePullSecrets[]
  - spec.tlsClientSecretName
  - spec.tlsServerSecretName
- {<<: *package-secret, name: configuration-secret.pkg.crossplane.io, from: Configuration.pkg.crossplane.io}
- {<<: *package-secret, name: configurationrevision-secret.pkg.crossplane.io, from: ConfigurationRevision.pkg.crossplane.io}
- {<<: *package-secret, name: function-secret.pkg.crossplane.io, from: Function.pkg.crossplane.io}
- {<<: *package-secret, name: functionrevision-secret.pkg.crossplane.io, from: FunctionRevision.pkg.crossplane.io}
- {<<: *package-secret, name: providerrevision-secret.pkg.crossplane.io, from: ProviderRevision.pkg.crossplane.io}
# Crossplane makes the one that is named `default`.
- &runtime
  kind: EdgeType
  name: provider-deploymentruntimeconfig.pkg.crossplane.io
  from: Provider.pkg.crossplane.io
  to: DeploymentRuntimeConfig.pkg.crossplane.io
  ref:
  - if: spec.runtimeConfigRef.name
    cel: >-
      {'name': self.spec.runtimeConfigRef.name, 'optional': self.spec.runtimeConfigRef.name == 'default'}
- {<<: *runtime, name: function-deploymentruntimeconfig.pkg.crossplane.io, from: Function.pkg.crossplane.io}
- {<<: *runtime, name: functionrevision-deploymentruntimeconfig.pkg.crossplane.io, from: FunctionRevision.pkg.crossplane.io}
- {<<: *runtime, name: providerrevision-deploymentruntimeconfig.pkg.crossplane.io, from: ProviderRevision.pkg.crossplane.io}
- kind: EdgeType
  name: imageconfig-secret.pkg.crossplane.io
  from: ImageConfig.pkg.crossplane.io
  to: Secret
  optional: true
  ref:
  - spec.registry.authentication.pullSecretRef
  - spec.verification.cosign.authorities[].key.secretRef
- kind: EdgeType
  name: imageconfig-deploymentruntimeconfig.pkg.crossplane.io
  from: ImageConfig.pkg.crossplane.io
  to: DeploymentRuntimeConfig.pkg.crossplane.io
  ref:
  - spec.runtime.configRef
- kind: EdgeType
  name: deploymentruntimeconfig-secret.pkg.crossplane.io
  from: DeploymentRuntimeConfig.pkg.crossplane.io
  to: Secret
  optional: true
  ref:
  - spec.deploymentTemplate.spec.template.spec.*[].env[].valueFrom.secretKeyRef
  - spec.deploymentTemplate.spec.template.spec.*[].envFrom[].secretRef
  - spec.deploymentTemplate.spec.template.spec.imagePullSecrets[]
  - spec.deploymentTemplate.spec.template.spec.volumes[].secret.secretName
  - spec.deploymentTemplate.spec.template.spec.volumes[].projected.sources[].secret
- kind: EdgeType
  name: deploymentruntimeconfig-configmap.pkg.crossplane.io
  from: DeploymentRuntimeConfig.pkg.crossplane.io
  to: ConfigMap
  optional: true
  ref:
  - spec.deploymentTemplate.spec.template.spec.*[].env[].valueFrom.configMapKeyRef
  - spec.deploymentTemplate.spec.template.spec.*[].envFrom[].configMapRef
  - spec.deploymentTemplate.spec.template.spec.volumes[].configMap
  - spec.deploymentTemplate.spec.template.spec.volumes[].projected.sources[].configMap
- kind: EdgeType
  name: deploymentruntimeconfig-serviceaccount.pkg.crossplane.io
  from: DeploymentRuntimeConfig.pkg.crossplane.io
  to: ServiceAccount
  optional: true
  ref:
  - spec.deploymentTemplate.spec.template.spec.serviceAccountName

- &usage
  kind: EdgeType
  name: usage-object.protection.crossplane.io
  from: Usage.protection.crossplane.io
  ref:
  - path: spec.of
    as: &used {apiVersion: apiVersion, kind: kind, name: resourceRef.name, namespace: resourceRef.namespace}
  - {path: spec.by, as: *used}
- {<<: *usage, name: clusterusage-object.protection.crossplane.io, from: ClusterUsage.protection.crossplane.io}
- {<<: *usage, name: usage-object.apiextensions.crossplane.io, from: Usage.apiextensions.crossplane.io}
