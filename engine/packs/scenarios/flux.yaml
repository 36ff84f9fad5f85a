name: Flux's objects are woken by their sources, values, credentials and dependencies
rules:
- {kind: Controller, name: releases, for: HelmRelease.helm.toolkit.fluxcd.io, watches: [{via: "*"}]}
- {kind: Controller, name: kustomizations, for: Kustomization.kustomize.toolkit.fluxcd.io, watches: [{via: "*"}]}
- {kind: Controller, name: repositories, for: GitRepository.source.toolkit.fluxcd.io, watches: [{via: "*"}]}
- {kind: Controller, name: alerts, for: Alert.notification.toolkit.fluxcd.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {namespace: shop, name: web}
    spec:
      chart: {spec: {sourceRef: {kind: HelmRepository, namespace: flux, name: charts}}}
      valuesFrom: [{kind: Secret, name: values}]
      dependsOn: [{namespace: ops, name: db}]
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {namespace: shop, name: apps}
    spec:
      sourceRef: {kind: OCIRepository, name: apps}
      postBuild: {substituteFrom: [{kind: ConfigMap, name: values}]}
      healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}]
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata: {namespace: shop, name: apps}
    spec: {secretRef: {name: git}}
  - apiVersion: notification.toolkit.fluxcd.io/v1
    kind: Alert
    metadata: {namespace: shop, name: chat}
    spec: {providerRef: {name: slack}, eventSources: [{kind: OCIRepository, name: apps}, {kind: Bucket, name: "*"}]}
  may: any
- note: a source of the wrong kind or namespace
  apply:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: Bucket, metadata: {namespace: shop, name: apps}}
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {namespace: shop, name: charts}}
- note: a source
  apply:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {namespace: shop, name: apps}}
  wakes: {kustomizations: [shop/apps], alerts: [shop/chat]}
- note: a chart's source
  apply:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {namespace: flux, name: charts}}
  wakes: {releases: [shop/web]}
- note: the chart, beside its source
  apply:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {namespace: flux, name: shop-web}}
  wakes: {releases: [shop/web]}
- note: values
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: values}}
  wakes: {releases: [shop/web]}
- note: substitutions of the same name
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: values}}
  wakes: {kustomizations: [shop/apps]}
- note: a dependency
  apply:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: ops, name: db}}
  wakes: {releases: [shop/web, ops/db]}
- note: a health check
  apply:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}}
  wakes: {kustomizations: [shop/apps]}
- note: credentials
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: git}}
  wakes: {repositories: [shop/apps]}
- note: a provider
  apply:
  - {apiVersion: notification.toolkit.fluxcd.io/v1, kind: Provider, metadata: {namespace: shop, name: slack}}
  wakes: {alerts: [shop/chat]}
