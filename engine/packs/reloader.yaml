# Reloader's annotations, on a workload or on its Pod template. Its `auto` and `search` modes follow
# what the template uses, which the built-in edge types cover. Nothing that it names has to exist.

- &secret
  kind: EdgeType
  name: deployment-secret.reloader.stakater.com
  from: Deployment
  to: Secret
  optional: true
  ref:
  - &own-secret
    if: metadata.annotations["secret.reloader.stakater.com/reload"]
    cel: >-
      self.metadata.annotations['secret.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))
  - if: spec.template.metadata.annotations["secret.reloader.stakater.com/reload"]
    cel: >-
      self.spec.template.metadata.annotations['secret.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))
- {<<: *secret, name: daemonset-secret.reloader.stakater.com, from: DaemonSet}
- {<<: *secret, name: job-secret.reloader.stakater.com, from: Job}
- {<<: *secret, name: rollout-secret.reloader.stakater.com, from: Rollout.argoproj.io}
- {<<: *secret, name: statefulset-secret.reloader.stakater.com, from: StatefulSet}
- <<: *secret
  name: cronjob-secret.reloader.stakater.com
  from: CronJob
  ref:
  - *own-secret
  - if: spec.jobTemplate.spec.template.metadata.annotations["secret.reloader.stakater.com/reload"]
    cel: >-
      self.spec.jobTemplate.spec.template.metadata.annotations['secret.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))

- &configmap
  kind: EdgeType
  name: deployment-configmap.reloader.stakater.com
  from: Deployment
  to: ConfigMap
  optional: true
  ref:
  - &own-configmap
    if: metadata.annotations["configmap.reloader.stakater.com/reload"]
    cel: >-
      self.metadata.annotations['configmap.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))
  - if: spec.template.metadata.annotations["configmap.reloader.stakater.com/reload"]
    cel: >-
      self.spec.template.metadata.annotations['configmap.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))
- {<<: *configmap, name: daemonset-configmap.reloader.stakater.com, from: DaemonSet}
- {<<: *configmap, name: job-configmap.reloader.stakater.com, from: Job}
- {<<: *configmap, name: rollout-configmap.reloader.stakater.com, from: Rollout.argoproj.io}
- {<<: *configmap, name: statefulset-configmap.reloader.stakater.com, from: StatefulSet}
- <<: *configmap
  name: cronjob-configmap.reloader.stakater.com
  from: CronJob
  ref:
  - *own-configmap
  - if: spec.jobTemplate.spec.template.metadata.annotations["configmap.reloader.stakater.com/reload"]
    cel: >-
      self.spec.jobTemplate.spec.template.metadata.annotations['configmap.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))

- &secretproviderclass
  kind: EdgeType
  name: deployment-secretproviderclass.reloader.stakater.com
  from: Deployment
  to: SecretProviderClass.secrets-store.csi.x-k8s.io
  optional: true
  ref:
  - &own-secretproviderclass
    if: metadata.annotations["secretproviderclass.reloader.stakater.com/reload"]
    cel: >-
      self.metadata.annotations['secretproviderclass.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))
  - if: spec.template.metadata.annotations["secretproviderclass.reloader.stakater.com/reload"]
    cel: >-
      self.spec.template.metadata.annotations['secretproviderclass.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))
- {<<: *secretproviderclass, name: daemonset-secretproviderclass.reloader.stakater.com, from: DaemonSet}
- {<<: *secretproviderclass, name: job-secretproviderclass.reloader.stakater.com, from: Job}
- {<<: *secretproviderclass, name: rollout-secretproviderclass.reloader.stakater.com, from: Rollout.argoproj.io}
- {<<: *secretproviderclass, name: statefulset-secretproviderclass.reloader.stakater.com, from: StatefulSet}
- <<: *secretproviderclass
  name: cronjob-secretproviderclass.reloader.stakater.com
  from: CronJob
  ref:
  - *own-secretproviderclass
  - if: spec.jobTemplate.spec.template.metadata.annotations["secretproviderclass.reloader.stakater.com/reload"]
    cel: >-
      self.spec.jobTemplate.spec.template.metadata.annotations['secretproviderclass.reloader.stakater.com/reload']
      .split(',').map(name, name.trim()).filter(name, name.matches('^[a-z0-9.-]+$'))

# An entry that is not a plain name is a regular expression. The empty selector offers every object
# in the namespace, but only to a workload that has such an entry.
- kind: EdgeType
  name: object-selects-secret.reloader.stakater.com
  from: [CronJob, DaemonSet, Deployment, Job, Rollout.argoproj.io, StatefulSet]
  to: Secret
  each:
  - metadata.annotations["secret.reloader.stakater.com/reload"]
  - spec.template.metadata.annotations["secret.reloader.stakater.com/reload"]
  - spec.jobTemplate.spec.template.metadata.annotations["secret.reloader.stakater.com/reload"]
  selector: &any-pattern
    cel: "item.matches('^[a-z0-9., -]*$') ? [] : [{}]"
  match: &matches item.split(',').exists(entry, target.metadata.name.matches('^' + entry.trim() + '$'))
- kind: EdgeType
  name: object-selects-configmap.reloader.stakater.com
  from: [CronJob, DaemonSet, Deployment, Job, Rollout.argoproj.io, StatefulSet]
  to: ConfigMap
  each:
  - metadata.annotations["configmap.reloader.stakater.com/reload"]
  - spec.template.metadata.annotations["configmap.reloader.stakater.com/reload"]
  - spec.jobTemplate.spec.template.metadata.annotations["configmap.reloader.stakater.com/reload"]
  selector: *any-pattern
  match: *matches
