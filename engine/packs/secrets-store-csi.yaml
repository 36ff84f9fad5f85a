# The Secrets Store CSI driver.

# The driver writes these once a Pod mounts the class.
- kind: EdgeType
  name: secretproviderclass-makes-secret.secrets-store.csi.x-k8s.io
  from: SecretProviderClass.secrets-store.csi.x-k8s.io
  to: Secret
  makes: true
  ref:
  - spec.secretObjects[].secretName

- &class
  kind: EdgeType
  name: deployment-secretproviderclass.secrets-store.csi.x-k8s.io
  from: Deployment
  to: SecretProviderClass.secrets-store.csi.x-k8s.io
  ref: spec.template.spec.volumes[].csi.volumeAttributes.secretProviderClass
- {<<: *class, name: daemonset-secretproviderclass.secrets-store.csi.x-k8s.io, from: DaemonSet}
- {<<: *class, name: job-secretproviderclass.secrets-store.csi.x-k8s.io, from: Job}
- {<<: *class, name: replicaset-secretproviderclass.secrets-store.csi.x-k8s.io, from: ReplicaSet}
- {<<: *class, name: replicationcontroller-secretproviderclass.secrets-store.csi.x-k8s.io, from: ReplicationController}
- {<<: *class, name: rollout-secretproviderclass.secrets-store.csi.x-k8s.io, from: Rollout.argoproj.io}
- {<<: *class, name: statefulset-secretproviderclass.secrets-store.csi.x-k8s.io, from: StatefulSet}
- <<: *class
  name: cronjob-secretproviderclass.secrets-store.csi.x-k8s.io
  from: CronJob
  ref: spec.jobTemplate.spec.template.spec.volumes[].csi.volumeAttributes.secretProviderClass
- <<: *class
  name: pod-secretproviderclass.secrets-store.csi.x-k8s.io
  from: Pod
  ref: spec.volumes[].csi.volumeAttributes.secretProviderClass
