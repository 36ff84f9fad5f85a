# Flux.

# Sources, and the other kinds that name their credentials alike.
- &secret
  kind: EdgeType
  name: gitrepository-secret.source.toolkit.fluxcd.io
  from: GitRepository.source.toolkit.fluxcd.io
  to: Secret
  ref:
  - spec.secretRef
  - spec.certSecretRef
  - spec.proxySecretRef
  - spec.sts.secretRef
  - spec.sts.certSecretRef
  - spec.verify.secretRef
  - spec.verify.trustedRootSecretRef
- {<<: *secret, name: bucket-secret.source.toolkit.fluxcd.io, from: Bucket.source.toolkit.fluxcd.io}
- {<<: *secret, name: helmchart-secret.source.toolkit.fluxcd.io, from: HelmChart.source.toolkit.fluxcd.io}
- {<<: *secret, name: helmrepository-secret.source.toolkit.fluxcd.io, from: HelmRepository.source.toolkit.fluxcd.io}
- {<<: *secret, name: ocirepository-secret.source.toolkit.fluxcd.io, from: OCIRepository.source.toolkit.fluxcd.io}
- {<<: *secret, name: imagerepository-secret.image.toolkit.fluxcd.io, from: ImageRepository.image.toolkit.fluxcd.io}
- {<<: *secret, name: provider-secret.notification.toolkit.fluxcd.io, from: Provider.notification.toolkit.fluxcd.io}
- {<<: *secret, name: receiver-secret.notification.toolkit.fluxcd.io, from: Receiver.notification.toolkit.fluxcd.io}
- &serviceaccount
  kind: EdgeType
  name: gitrepository-serviceaccount.source.toolkit.fluxcd.io
  from: GitRepository.source.toolkit.fluxcd.io
  to: ServiceAccount
  ref:
  - spec.serviceAccountName
- {<<: *serviceaccount, name: bucket-serviceaccount.source.toolkit.fluxcd.io, from: Bucket.source.toolkit.fluxcd.io}
- {<<: *serviceaccount, name: ocirepository-serviceaccount.source.toolkit.fluxcd.io, from: OCIRepository.source.toolkit.fluxcd.io}
- {<<: *serviceaccount, name: imagerepository-serviceaccount.image.toolkit.fluxcd.io, from: ImageRepository.image.toolkit.fluxcd.io}
- {<<: *serviceaccount, name: provider-serviceaccount.notification.toolkit.fluxcd.io, from: Provider.notification.toolkit.fluxcd.io}
- kind: EdgeType
  name: gitrepository-gitrepository.source.toolkit.fluxcd.io
  from: GitRepository.source.toolkit.fluxcd.io
  to: GitRepository.source.toolkit.fluxcd.io
  ref:
  - spec.include[].repository
- &chart-source
  kind: EdgeType
  name: helmchart-helmrepository.source.toolkit.fluxcd.io
  from: HelmChart.source.toolkit.fluxcd.io
  to: HelmRepository.source.toolkit.fluxcd.io
  ref:
  - spec.sourceRef
- {<<: *chart-source, name: helmchart-bucket.source.toolkit.fluxcd.io, to: Bucket.source.toolkit.fluxcd.io}
- {<<: *chart-source, name: helmchart-gitrepository.source.toolkit.fluxcd.io, to: GitRepository.source.toolkit.fluxcd.io}
# Only a record of what produced it.
- kind: EdgeType
  name: externalartifact-object.source.toolkit.fluxcd.io
  from: ExternalArtifact.source.toolkit.fluxcd.io
  optional: true
  ref:
  - spec.sourceRef

- &kustomization-source
  kind: EdgeType
  name: kustomization-gitrepository.kustomize.toolkit.fluxcd.io
  from: Kustomization.kustomize.toolkit.fluxcd.io
  to: GitRepository.source.toolkit.fluxcd.io
  ref:
  - spec.sourceRef
- {<<: *kustomization-source, name: kustomization-bucket.kustomize.toolkit.fluxcd.io, to: Bucket.source.toolkit.fluxcd.io}
- {<<: *kustomization-source, name: kustomization-externalartifact.kustomize.toolkit.fluxcd.io, to: ExternalArtifact.source.toolkit.fluxcd.io}
- {<<: *kustomization-source, name: kustomization-ocirepository.kustomize.toolkit.fluxcd.io, to: OCIRepository.source.toolkit.fluxcd.io}
- kind: EdgeType
  name: kustomization-kustomization.kustomize.toolkit.fluxcd.io
  from: Kustomization.kustomize.toolkit.fluxcd.io
  to: Kustomization.kustomize.toolkit.fluxcd.io
  ref:
  - spec.dependsOn[]
- kind: EdgeType
  name: kustomization-secret.kustomize.toolkit.fluxcd.io
  from: Kustomization.kustomize.toolkit.fluxcd.io
  to: Secret
  ref:
  - spec.decryption.secretRef
  - spec.kubeConfig.secretRef
  - spec.postBuild.substituteFrom[kind=Secret]
- kind: EdgeType
  name: kustomization-configmap.kustomize.toolkit.fluxcd.io
  from: Kustomization.kustomize.toolkit.fluxcd.io
  to: ConfigMap
  ref:
  - spec.kubeConfig.configMapRef
  - spec.postBuild.substituteFrom[kind=ConfigMap]
# An account that is only impersonated need not exist, and may be in another cluster.
- kind: EdgeType
  name: kustomization-serviceaccount.kustomize.toolkit.fluxcd.io
  from: Kustomization.kustomize.toolkit.fluxcd.io
  to: ServiceAccount
  ref:
  - spec.decryption.serviceAccountName
  - path: spec
    as: {name: serviceAccountName, optional: {value: true}}
# These are mostly what it is about to apply.
- kind: EdgeType
  name: kustomization-object.kustomize.toolkit.fluxcd.io
  from: Kustomization.kustomize.toolkit.fluxcd.io
  optional: true
  ref:
  - spec.healthChecks[]

- &release-source
  kind: EdgeType
  name: helmrelease-helmrepository.helm.toolkit.fluxcd.io
  from: HelmRelease.helm.toolkit.fluxcd.io
  to: HelmRepository.source.toolkit.fluxcd.io
  ref:
  - spec.chart.spec.sourceRef
  - spec.chartRef
- {<<: *release-source, name: helmrelease-bucket.helm.toolkit.fluxcd.io, to: Bucket.source.toolkit.fluxcd.io}
- {<<: *release-source, name: helmrelease-externalartifact.helm.toolkit.fluxcd.io, to: ExternalArtifact.source.toolkit.fluxcd.io}
- {<<: *release-source, name: helmrelease-gitrepository.helm.toolkit.fluxcd.io, to: GitRepository.source.toolkit.fluxcd.io}
- {<<: *release-source, name: helmrelease-helmchart.helm.toolkit.fluxcd.io, to: HelmChart.source.toolkit.fluxcd.io}
- {<<: *release-source, name: helmrelease-ocirepository.helm.toolkit.fluxcd.io, to: OCIRepository.source.toolkit.fluxcd.io}
# The chart is made beside its source.
- kind: EdgeType
  name: helmrelease-makes-helmchart.helm.toolkit.fluxcd.io
  from: HelmRelease.helm.toolkit.fluxcd.io
  to: HelmChart.source.toolkit.fluxcd.io
  makes: true
  ref:
  - if: spec.chart.spec.sourceRef.name
    cel: >-
      {'name': self.metadata[?'namespace'].orValue('') + '-' + self.metadata.name,
      'namespace': self.spec.chart.spec.sourceRef[?'namespace'].orValue('')}
- kind: EdgeType
  name: helmrelease-helmrelease.helm.toolkit.fluxcd.io
  from: HelmRelease.helm.toolkit.fluxcd.io
  to: HelmRelease.helm.toolkit.fluxcd.io
  ref:
  - spec.dependsOn[]
- kind: EdgeType
  name: helmrelease-secret.helm.toolkit.fluxcd.io
  from: HelmRelease.helm.toolkit.fluxcd.io
  to: Secret
  ref:
  - spec.valuesFrom[kind=Secret]
  - spec.kubeConfig.secretRef
  - spec.chart.spec.verify.secretRef
- kind: EdgeType
  name: helmrelease-configmap.helm.toolkit.fluxcd.io
  from: HelmRelease.helm.toolkit.fluxcd.io
  to: ConfigMap
  ref:
  - spec.valuesFrom[kind=ConfigMap]
  - spec.kubeConfig.configMapRef
- kind: EdgeType
  name: helmrelease-serviceaccount.helm.toolkit.fluxcd.io
  from: HelmRelease.helm.toolkit.fluxcd.io
  to: ServiceAccount
  optional: true
  ref:
  - spec.serviceAccountName

- kind: EdgeType
  name: alert-provider.notification.toolkit.fluxcd.io
  from: Alert.notification.toolkit.fluxcd.io
  to: Provider.notification.toolkit.fluxcd.io
  ref:
  - spec.providerRef
# An Alert waits for events, so their sources need not exist.
- kind: EdgeType
  name: alert-object.notification.toolkit.fluxcd.io
  from: Alert.notification.toolkit.fluxcd.io
  to: &flux-kinds
  - Bucket.source.toolkit.fluxcd.io
  - ExternalArtifact.source.toolkit.fluxcd.io
  - GitRepository.source.toolkit.fluxcd.io
  - HelmChart.source.toolkit.fluxcd.io
  - HelmRepository.source.toolkit.fluxcd.io
  - OCIRepository.source.toolkit.fluxcd.io
  - HelmRelease.helm.toolkit.fluxcd.io
  - Kustomization.kustomize.toolkit.fluxcd.io
  - ImagePolicy.image.toolkit.fluxcd.io
  - ImageRepository.image.toolkit.fluxcd.io
  - ImageUpdateAutomation.image.toolkit.fluxcd.io
  optional: true
  ref:
  - if: spec.eventSources[].name
    cel: >-
      self.spec.eventSources.filter(source, source.?name.orValue('') != '*')
- kind: EdgeType
  name: receiver-object.notification.toolkit.fluxcd.io
  from: Receiver.notification.toolkit.fluxcd.io
  to: *flux-kinds
  ref:
  - if: spec.resources[].name
    cel: >-
      self.spec.resources.filter(resource, resource.?name.orValue('') != '*')

- kind: EdgeType
  name: imagepolicy-imagerepository.image.toolkit.fluxcd.io
  from: ImagePolicy.image.toolkit.fluxcd.io
  to: ImageRepository.image.toolkit.fluxcd.io
  ref:
  - spec.imageRepositoryRef
- kind: EdgeType
  name: imageupdateautomation-gitrepository.image.toolkit.fluxcd.io
  from: ImageUpdateAutomation.image.toolkit.fluxcd.io
  to: GitRepository.source.toolkit.fluxcd.io
  ref:
  - spec.sourceRef
- kind: EdgeType
  name: imageupdateautomation-secret.image.toolkit.fluxcd.io
  from: ImageUpdateAutomation.image.toolkit.fluxcd.io
  to: Secret
  ref:
  - spec.git.commit.signingKey.secretRef
- kind: EdgeType
  name: imageupdateautomation-imagepolicy.image.toolkit.fluxcd.io
  from: ImageUpdateAutomation.image.toolkit.fluxcd.io
  to: ImagePolicy.image.toolkit.fluxcd.io
  selector:
  - cel: >-
      self.?spec.?policySelector.orValue({})
