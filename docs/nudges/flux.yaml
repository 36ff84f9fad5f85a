# Reconcile a HelmRelease or a Kustomization as soon as a ConfigMap or Secret that it reads changes.
kind: Controller
name: flux.helm-releases
for:
  kind: HelmRelease.helm.toolkit.fluxcd.io
  where: "!self.spec.?suspend.orValue(false)"
watches:
- {via: "*", kind: [ConfigMap, Secret], fields: data}
nudge:
  annotations: {reconcile.fluxcd.io/requestedAt: "{token}"}
---
kind: Controller
name: flux.kustomizations
for:
  kind: Kustomization.kustomize.toolkit.fluxcd.io
  where: "!self.spec.?suspend.orValue(false)"
watches:
- {via: "*", kind: [ConfigMap, Secret], fields: data}
nudge:
  annotations: {reconcile.fluxcd.io/requestedAt: "{token}"}
