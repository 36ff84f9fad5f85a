# Pod templates
# A workload's edges come from its Pod template, so they exist while it has no Pods. The fields are
# given from the template, except for a StatefulSet's `volumeClaimTemplates` and `serviceName`.
# A workload's own selector makes no edge: `^owner+` leads to its Pods, and
# `[^owner, k8s.pod-persistentvolumeclaim]` to the claims that a StatefulSet generates.

# The workloads whose Pod template is at spec.template. Their edges mirror pod.yaml.
# This is one list, since an anchor cannot cross documents.

- &secret
  kind: EdgeType
  name: k8s.deployment-secret
  from: Deployment
  to: Secret
  ref:
  - spec.template.spec.containers[].env[].valueFrom.secretKeyRef
  - spec.template.spec.containers[].envFrom[].secretRef
  - spec.template.spec.initContainers[].env[].valueFrom.secretKeyRef
  - spec.template.spec.initContainers[].envFrom[].secretRef
  - spec.template.spec.imagePullSecrets[]
  - spec.template.spec.volumes[].projected.sources[].secret
  - path: spec.template.spec.volumes[].secret
    as: {name: secretName, optional: optional}
  - spec.template.spec.volumes[].azureFile.secretName
  - spec.template.spec.volumes[].csi.nodePublishSecretRef
  - spec.template.spec.volumes[].*.secretRef
- {<<: *secret, name: k8s.daemonset-secret, from: DaemonSet}
- {<<: *secret, name: k8s.job-secret, from: Job}
- {<<: *secret, name: k8s.replicaset-secret, from: ReplicaSet}
- {<<: *secret, name: k8s.replicationcontroller-secret, from: ReplicationController}
- {<<: *secret, name: k8s.statefulset-secret, from: StatefulSet}

- &configmap
  kind: EdgeType
  name: k8s.deployment-configmap
  from: Deployment
  to: ConfigMap
  ref:
  - spec.template.spec.containers[].env[].valueFrom.configMapKeyRef
  - spec.template.spec.containers[].envFrom[].configMapRef
  - spec.template.spec.initContainers[].env[].valueFrom.configMapKeyRef
  - spec.template.spec.initContainers[].envFrom[].configMapRef
  - spec.template.spec.volumes[].configMap
  - spec.template.spec.volumes[].projected.sources[].configMap
- {<<: *configmap, name: k8s.daemonset-configmap, from: DaemonSet}
- {<<: *configmap, name: k8s.job-configmap, from: Job}
- {<<: *configmap, name: k8s.replicaset-configmap, from: ReplicaSet}
- {<<: *configmap, name: k8s.replicationcontroller-configmap, from: ReplicationController}
- {<<: *configmap, name: k8s.statefulset-configmap, from: StatefulSet}

- &persistentvolumeclaim
  kind: EdgeType
  name: k8s.deployment-persistentvolumeclaim
  from: Deployment
  to: PersistentVolumeClaim
  ref:
  - spec.template.spec.volumes[].persistentVolumeClaim.claimName
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
- {<<: *persistentvolumeclaim, name: k8s.daemonset-persistentvolumeclaim, from: DaemonSet}
- {<<: *persistentvolumeclaim, name: k8s.job-persistentvolumeclaim, from: Job}
- {<<: *persistentvolumeclaim, name: k8s.replicaset-persistentvolumeclaim, from: ReplicaSet}
- {<<: *persistentvolumeclaim, name: k8s.replicationcontroller-persistentvolumeclaim, from: ReplicationController}
- kind: EdgeType
  name: k8s.statefulset-persistentvolumeclaim
  from: StatefulSet
  to: PersistentVolumeClaim
  ref:
  - spec.template.spec.volumes[].persistentVolumeClaim.claimName
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
  - spec.volumeClaimTemplates[].spec.dataSource
  - spec.volumeClaimTemplates[].spec.dataSourceRef

- &storageclass
  kind: EdgeType
  name: k8s.deployment-storageclass
  from: Deployment
  to: StorageClass
  ref:
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
- {<<: *storageclass, name: k8s.daemonset-storageclass, from: DaemonSet}
- {<<: *storageclass, name: k8s.job-storageclass, from: Job}
- {<<: *storageclass, name: k8s.replicaset-storageclass, from: ReplicaSet}
- {<<: *storageclass, name: k8s.replicationcontroller-storageclass, from: ReplicationController}
- kind: EdgeType
  name: k8s.statefulset-storageclass
  from: StatefulSet
  to: StorageClass
  ref:
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
  - spec.volumeClaimTemplates[].spec.storageClassName
  - spec.volumeClaimTemplates[].metadata.annotations["volume.beta.kubernetes.io/storage-class"]

- &volumeattributesclass
  kind: EdgeType
  name: k8s.deployment-volumeattributesclass
  from: Deployment
  to: VolumeAttributesClass
  ref: spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
- {<<: *volumeattributesclass, name: k8s.daemonset-volumeattributesclass, from: DaemonSet}
- {<<: *volumeattributesclass, name: k8s.job-volumeattributesclass, from: Job}
- {<<: *volumeattributesclass, name: k8s.replicaset-volumeattributesclass, from: ReplicaSet}
- {<<: *volumeattributesclass, name: k8s.replicationcontroller-volumeattributesclass, from: ReplicationController}
- kind: EdgeType
  name: k8s.statefulset-volumeattributesclass
  from: StatefulSet
  to: VolumeAttributesClass
  ref:
  - spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
  - spec.volumeClaimTemplates[].spec.volumeAttributesClassName

- &csidriver
  kind: EdgeType
  name: k8s.deployment-csidriver
  from: Deployment
  to: CSIDriver
  ref: spec.template.spec.volumes[].csi.driver
  optional: true
- {<<: *csidriver, name: k8s.daemonset-csidriver, from: DaemonSet}
- {<<: *csidriver, name: k8s.job-csidriver, from: Job}
- {<<: *csidriver, name: k8s.replicaset-csidriver, from: ReplicaSet}
- {<<: *csidriver, name: k8s.replicationcontroller-csidriver, from: ReplicationController}
- {<<: *csidriver, name: k8s.statefulset-csidriver, from: StatefulSet}

- &clustertrustbundle
  kind: EdgeType
  name: k8s.deployment-clustertrustbundle
  from: Deployment
  to: ClusterTrustBundle
  ref: spec.template.spec.volumes[].projected.sources[].clusterTrustBundle
- {<<: *clustertrustbundle, name: k8s.daemonset-clustertrustbundle, from: DaemonSet}
- {<<: *clustertrustbundle, name: k8s.job-clustertrustbundle, from: Job}
- {<<: *clustertrustbundle, name: k8s.replicaset-clustertrustbundle, from: ReplicaSet}
- {<<: *clustertrustbundle, name: k8s.replicationcontroller-clustertrustbundle, from: ReplicationController}
- {<<: *clustertrustbundle, name: k8s.statefulset-clustertrustbundle, from: StatefulSet}

- &serviceaccount
  kind: EdgeType
  name: k8s.deployment-serviceaccount
  from: Deployment
  to: ServiceAccount
  ref:
  - spec.template.spec.serviceAccountName
  - spec.template.spec.serviceAccount
- {<<: *serviceaccount, name: k8s.daemonset-serviceaccount, from: DaemonSet}
- {<<: *serviceaccount, name: k8s.job-serviceaccount, from: Job}
- {<<: *serviceaccount, name: k8s.replicaset-serviceaccount, from: ReplicaSet}
- {<<: *serviceaccount, name: k8s.replicationcontroller-serviceaccount, from: ReplicationController}
- {<<: *serviceaccount, name: k8s.statefulset-serviceaccount, from: StatefulSet}

- &node
  kind: EdgeType
  name: k8s.deployment-node
  from: Deployment
  to: Node
  ref: spec.template.spec.nodeName
- {<<: *node, name: k8s.daemonset-node, from: DaemonSet}
- {<<: *node, name: k8s.job-node, from: Job}
- {<<: *node, name: k8s.replicaset-node, from: ReplicaSet}
- {<<: *node, name: k8s.replicationcontroller-node, from: ReplicationController}
- {<<: *node, name: k8s.statefulset-node, from: StatefulSet}

- &priorityclass
  kind: EdgeType
  name: k8s.deployment-priorityclass
  from: Deployment
  to: PriorityClass
  ref: spec.template.spec.priorityClassName
- {<<: *priorityclass, name: k8s.daemonset-priorityclass, from: DaemonSet}
- {<<: *priorityclass, name: k8s.job-priorityclass, from: Job}
- {<<: *priorityclass, name: k8s.replicaset-priorityclass, from: ReplicaSet}
- {<<: *priorityclass, name: k8s.replicationcontroller-priorityclass, from: ReplicationController}
- {<<: *priorityclass, name: k8s.statefulset-priorityclass, from: StatefulSet}

- &runtimeclass
  kind: EdgeType
  name: k8s.deployment-runtimeclass
  from: Deployment
  to: RuntimeClass
  ref: spec.template.spec.runtimeClassName
- {<<: *runtimeclass, name: k8s.daemonset-runtimeclass, from: DaemonSet}
- {<<: *runtimeclass, name: k8s.job-runtimeclass, from: Job}
- {<<: *runtimeclass, name: k8s.replicaset-runtimeclass, from: ReplicaSet}
- {<<: *runtimeclass, name: k8s.replicationcontroller-runtimeclass, from: ReplicationController}
- {<<: *runtimeclass, name: k8s.statefulset-runtimeclass, from: StatefulSet}

- &resourceclaim
  kind: EdgeType
  name: k8s.deployment-resourceclaim
  from: Deployment
  to: ResourceClaim
  ref: spec.template.spec.resourceClaims[].resourceClaimName
- {<<: *resourceclaim, name: k8s.daemonset-resourceclaim, from: DaemonSet}
- {<<: *resourceclaim, name: k8s.job-resourceclaim, from: Job}
- {<<: *resourceclaim, name: k8s.replicaset-resourceclaim, from: ReplicaSet}
- {<<: *resourceclaim, name: k8s.replicationcontroller-resourceclaim, from: ReplicationController}
- {<<: *resourceclaim, name: k8s.statefulset-resourceclaim, from: StatefulSet}

- &resourceclaimtemplate
  kind: EdgeType
  name: k8s.deployment-resourceclaimtemplate
  from: Deployment
  to: ResourceClaimTemplate
  ref: spec.template.spec.resourceClaims[].resourceClaimTemplateName
- {<<: *resourceclaimtemplate, name: k8s.daemonset-resourceclaimtemplate, from: DaemonSet}
- {<<: *resourceclaimtemplate, name: k8s.job-resourceclaimtemplate, from: Job}
- {<<: *resourceclaimtemplate, name: k8s.replicaset-resourceclaimtemplate, from: ReplicaSet}
- {<<: *resourceclaimtemplate, name: k8s.replicationcontroller-resourceclaimtemplate, from: ReplicationController}
- {<<: *resourceclaimtemplate, name: k8s.statefulset-resourceclaimtemplate, from: StatefulSet}

- &podgroup
  kind: EdgeType
  name: k8s.deployment-podgroup
  from: Deployment
  to: PodGroup.scheduling.k8s.io
  ref: spec.template.spec.schedulingGroup.podGroupName
- {<<: *podgroup, name: k8s.daemonset-podgroup, from: DaemonSet}
- {<<: *podgroup, name: k8s.job-podgroup, from: Job}
- {<<: *podgroup, name: k8s.replicaset-podgroup, from: ReplicaSet}
- {<<: *podgroup, name: k8s.replicationcontroller-podgroup, from: ReplicationController}
- {<<: *podgroup, name: k8s.statefulset-podgroup, from: StatefulSet}

- kind: EdgeType
  name: k8s.statefulset-service
  from: StatefulSet
  to: Service
  ref: spec.serviceName
