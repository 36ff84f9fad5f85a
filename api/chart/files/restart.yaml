# Restarts the workloads that have the opt-in annotations of Reloader or Wave.
# It needs `serve --allow-restart`.

# What the template reads, for a workload that asks for all of that.
- kind: EdgeType
  name: restart-on-secret
  from:
    kind: [Deployment, StatefulSet, DaemonSet]
    where: >-
      [self.metadata.?annotations.orValue({}), self.spec.template.?metadata.?annotations.orValue({})]
      .exists(on, ['reloader.stakater.com/auto', 'secret.reloader.stakater.com/auto', 'reloader.stakater.com/search',
      'wave.pusher.com/update-on-config-change'].exists(key, on[?key].orValue('') == 'true'))
  to: Secret
  optional: true
  ref:
  - spec.template.spec.*[].env[].valueFrom.secretKeyRef
  - spec.template.spec.*[].envFrom[].secretRef
  - spec.template.spec.volumes[].projected.sources[].secret
  - spec.template.spec.volumes[].secret.secretName
  # `search` alone takes only what asks for it, and an exclusion always wins.
  match: >-
    (target.metadata.?annotations[?'reloader.stakater.com/match'].orValue('') == 'true'
    || source.metadata.?annotations[?'reloader.stakater.com/auto'].orValue('') == 'true'
    || source.metadata.?annotations[?'secret.reloader.stakater.com/auto'].orValue('') == 'true'
    || source.metadata.?annotations[?'reloader.stakater.com/search'].orValue('') != 'true'
    && source.spec.template.?metadata.?annotations[?'reloader.stakater.com/search'].orValue('') != 'true')
    && !source.metadata.?annotations[?'secrets.exclude.reloader.stakater.com/reload'].orValue('')
    .split(',').exists(name, name.trim() == target.metadata.name)

- kind: EdgeType
  name: restart-on-configmap
  from:
    kind: [Deployment, StatefulSet, DaemonSet]
    where: >-
      [self.metadata.?annotations.orValue({}), self.spec.template.?metadata.?annotations.orValue({})]
      .exists(on, ['reloader.stakater.com/auto', 'configmap.reloader.stakater.com/auto', 'reloader.stakater.com/search',
      'wave.pusher.com/update-on-config-change'].exists(key, on[?key].orValue('') == 'true'))
  to: ConfigMap
  optional: true
  ref:
  - spec.template.spec.*[].env[].valueFrom.configMapKeyRef
  - spec.template.spec.*[].envFrom[].configMapRef
  - spec.template.spec.volumes[].projected.sources[].configMap
  - spec.template.spec.volumes[].configMap
  # `search` alone takes only what asks for it, and an exclusion always wins.
  match: >-
    (target.metadata.?annotations[?'reloader.stakater.com/match'].orValue('') == 'true'
    || source.metadata.?annotations[?'reloader.stakater.com/auto'].orValue('') == 'true'
    || source.metadata.?annotations[?'configmap.reloader.stakater.com/auto'].orValue('') == 'true'
    || source.metadata.?annotations[?'reloader.stakater.com/search'].orValue('') != 'true'
    && source.spec.template.?metadata.?annotations[?'reloader.stakater.com/search'].orValue('') != 'true')
    && !source.metadata.?annotations[?'configmaps.exclude.reloader.stakater.com/reload'].orValue('')
    .split(',').exists(name, name.trim() == target.metadata.name)

- kind: Controller
  name: restart-deployments
  for:
    kind: Deployment
    where: &opted-in >-
      [self.metadata.?annotations.orValue({}), self.spec.template.?metadata.?annotations.orValue({})].exists(on,
      'secret.reloader.stakater.com/reload' in on || 'configmap.reloader.stakater.com/reload' in on
      || ['reloader.stakater.com/auto', 'secret.reloader.stakater.com/auto', 'configmap.reloader.stakater.com/auto',
      'reloader.stakater.com/search', 'wave.pusher.com/update-on-config-change']
      .exists(key, on[?key].orValue('') == 'true'))
  watches:
  - via: restart-on-secret
    where: &counts self.metadata.?annotations[?'reloader.stakater.com/ignore'].orValue('') != 'true'
  - {via: restart-on-configmap, where: *counts}
  - {via: deployment-secret.reloader.stakater.com, where: *counts}
  - {via: deployment-configmap.reloader.stakater.com, where: *counts}
  - {via: object-selects-secret.reloader.stakater.com, where: *counts}
  - {via: object-selects-configmap.reloader.stakater.com, where: *counts}
  - {via: deployment-secret.wave.pusher.com}
  - {via: deployment-configmap.wave.pusher.com}
  restart: &restart {}

- kind: Controller
  name: restart-statefulsets
  for:
    kind: StatefulSet
    where: *opted-in
  watches:
  - {via: restart-on-secret, where: *counts}
  - {via: restart-on-configmap, where: *counts}
  - {via: statefulset-secret.reloader.stakater.com, where: *counts}
  - {via: statefulset-configmap.reloader.stakater.com, where: *counts}
  - {via: object-selects-secret.reloader.stakater.com, where: *counts}
  - {via: object-selects-configmap.reloader.stakater.com, where: *counts}
  - {via: statefulset-secret.wave.pusher.com}
  - {via: statefulset-configmap.wave.pusher.com}
  restart: *restart

- kind: Controller
  name: restart-daemonsets
  for:
    kind: DaemonSet
    where: *opted-in
  watches:
  - {via: restart-on-secret, where: *counts}
  - {via: restart-on-configmap, where: *counts}
  - {via: daemonset-secret.reloader.stakater.com, where: *counts}
  - {via: daemonset-configmap.reloader.stakater.com, where: *counts}
  - {via: object-selects-secret.reloader.stakater.com, where: *counts}
  - {via: object-selects-configmap.reloader.stakater.com, where: *counts}
  - {via: daemonset-secret.wave.pusher.com}
  - {via: daemonset-configmap.wave.pusher.com}
  restart: *restart
