# Wave's annotations for what a workload reads without mounting it. Wave needs none of them to exist.
- &secret
  kind: EdgeType
  name: deployment-secret.wave.pusher.com
  from: Deployment
  to: Secret
  optional: true
  format: namespace/name
  ref:
    if: metadata.annotations["wave.pusher.com/extra-secrets"]
    cel: self.metadata.annotations['wave.pusher.com/extra-secrets'].split(',').map(name, name.trim())
- {<<: *secret, name: daemonset-secret.wave.pusher.com, from: DaemonSet}
- {<<: *secret, name: statefulset-secret.wave.pusher.com, from: StatefulSet}

- &configmap
  <<: *secret
  name: deployment-configmap.wave.pusher.com
  to: ConfigMap
  ref:
    if: metadata.annotations["wave.pusher.com/extra-configmaps"]
    cel: self.metadata.annotations['wave.pusher.com/extra-configmaps'].split(',').map(name, name.trim())
- {<<: *configmap, name: daemonset-configmap.wave.pusher.com, from: DaemonSet}
- {<<: *configmap, name: statefulset-configmap.wave.pusher.com, from: StatefulSet}
