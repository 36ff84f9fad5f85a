# Pod templates

# The edges of a CronJob's Pod template mirror pod.yaml.

kind: EdgeType
name: k8s.cronjob-secret
from: CronJob
to: Secret
ref:
- spec.jobTemplate.spec.template.spec.containers[].env[].valueFrom.secretKeyRef
- spec.jobTemplate.spec.template.spec.containers[].envFrom[].secretRef
- spec.jobTemplate.spec.template.spec.initContainers[].env[].valueFrom.secretKeyRef
- spec.jobTemplate.spec.template.spec.initContainers[].envFrom[].secretRef
- spec.jobTemplate.spec.template.spec.imagePullSecrets[]
- spec.jobTemplate.spec.template.spec.volumes[].projected.sources[].secret
- path: spec.jobTemplate.spec.template.spec.volumes[].secret
  as: {name: secretName, optional: optional}
- spec.jobTemplate.spec.template.spec.volumes[].azureFile.secretName
- spec.jobTemplate.spec.template.spec.volumes[].csi.nodePublishSecretRef
- spec.jobTemplate.spec.template.spec.volumes[].*.secretRef
---
kind: EdgeType
name: k8s.cronjob-configmap
from: CronJob
to: ConfigMap
ref:
- spec.jobTemplate.spec.template.spec.containers[].env[].valueFrom.configMapKeyRef
- spec.jobTemplate.spec.template.spec.containers[].envFrom[].configMapRef
- spec.jobTemplate.spec.template.spec.initContainers[].env[].valueFrom.configMapKeyRef
- spec.jobTemplate.spec.template.spec.initContainers[].envFrom[].configMapRef
- spec.jobTemplate.spec.template.spec.volumes[].configMap
- spec.jobTemplate.spec.template.spec.volumes[].projected.sources[].configMap
---
kind: EdgeType
name: k8s.cronjob-persistentvolumeclaim
from: CronJob
to: PersistentVolumeClaim
ref:
- spec.jobTemplate.spec.template.spec.volumes[].persistentVolumeClaim.claimName
- spec.jobTemplate.spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
- spec.jobTemplate.spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
---
kind: EdgeType
name: k8s.cronjob-storageclass
from: CronJob
to: StorageClass
ref:
- spec.jobTemplate.spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
- spec.jobTemplate.spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
---
kind: EdgeType
name: k8s.cronjob-volumeattributesclass
from: CronJob
to: VolumeAttributesClass
ref: spec.jobTemplate.spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.cronjob-csidriver
from: CronJob
to: CSIDriver
ref: spec.jobTemplate.spec.template.spec.volumes[].csi.driver
optional: true
---
kind: EdgeType
name: k8s.cronjob-clustertrustbundle
from: CronJob
to: ClusterTrustBundle
ref: spec.jobTemplate.spec.template.spec.volumes[].projected.sources[].clusterTrustBundle
---
kind: EdgeType
name: k8s.cronjob-serviceaccount
from: CronJob
to: ServiceAccount
ref:
- spec.jobTemplate.spec.template.spec.serviceAccountName
- spec.jobTemplate.spec.template.spec.serviceAccount
---
kind: EdgeType
name: k8s.cronjob-node
from: CronJob
to: Node
ref: spec.jobTemplate.spec.template.spec.nodeName
---
kind: EdgeType
name: k8s.cronjob-priorityclass
from: CronJob
to: PriorityClass
ref: spec.jobTemplate.spec.template.spec.priorityClassName
---
kind: EdgeType
name: k8s.cronjob-runtimeclass
from: CronJob
to: RuntimeClass
ref: spec.jobTemplate.spec.template.spec.runtimeClassName
---
kind: EdgeType
name: k8s.cronjob-resourceclaim
from: CronJob
to: ResourceClaim
ref: spec.jobTemplate.spec.template.spec.resourceClaims[].resourceClaimName
---
kind: EdgeType
name: k8s.cronjob-resourceclaimtemplate
from: CronJob
to: ResourceClaimTemplate
ref: spec.jobTemplate.spec.template.spec.resourceClaims[].resourceClaimTemplateName
---
kind: EdgeType
name: k8s.cronjob-podgroup
from: CronJob
to: PodGroup.scheduling.k8s.io
ref: spec.jobTemplate.spec.template.spec.schedulingGroup.podGroupName
