# Restarts the Argo Rollouts that have Reloader's `auto` annotation. It needs `serve --allow-restart`.
kind: Controller
name: restart-rollouts
for:
  kind: Rollout.argoproj.io
  where: >-
    [self.metadata.?annotations.orValue({}), self.spec.?template.?metadata.?annotations.orValue({})]
    .exists(on, on[?'reloader.stakater.com/auto'].orValue('') == 'true')
watches:
- via: rollout-secret.argoproj.io
  where: &counts self.metadata.?annotations[?'reloader.stakater.com/ignore'].orValue('') != 'true'
- {via: rollout-configmap.argoproj.io, where: *counts}
restart: {}
