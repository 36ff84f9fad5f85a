# Reconcile a HelmRelease or a Kustomization as soon as a ConfigMap or Secret that it reads changes.
kind: EdgeType
name: flux.values-from
from: HelmRelease.helm.toolkit.fluxcd.io
to: [ConfigMap, Secret]
ref: spec.valuesFrom[]
---
kind: Controller
name: flux.helm-releases
for:
  kind: HelmRelease.helm.toolkit.fluxcd.io
  where: "!self.spec.?suspend.orValue(false)"
watches:
- {via: flux.values-from, fields: data}
nudge:
  annotations: {reconcile.fluxcd.io/requestedAt: "{token}"}
---
kind: EdgeType
name: flux.substitute-from
from: Kustomization.kustomize.toolkit.fluxcd.io
to: [ConfigMap, Secret]
ref: spec.postBuild.substituteFrom[]
---
kind: Controller
name: flux.kustomizations
for:
  kind: Kustomization.kustomize.toolkit.fluxcd.io
  where: "!self.spec.?suspend.orValue(false)"
watches:
- {via: flux.substitute-from, fields: data}
nudge:
  annotations: {reconcile.fluxcd.io/requestedAt: "{token}"}
