# What a ReplicaSet names. The edges of its Pod template mirror pod.yaml.
kind: EdgeType
name: k8s.replicaset-secret
from: ReplicaSet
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
---
kind: EdgeType
name: k8s.replicaset-configmap
from: ReplicaSet
to: ConfigMap
ref:
- spec.template.spec.containers[].env[].valueFrom.configMapKeyRef
- spec.template.spec.containers[].envFrom[].configMapRef
- spec.template.spec.initContainers[].env[].valueFrom.configMapKeyRef
- spec.template.spec.initContainers[].envFrom[].configMapRef
- spec.template.spec.volumes[].configMap
- spec.template.spec.volumes[].projected.sources[].configMap
---
kind: EdgeType
name: k8s.replicaset-persistentvolumeclaim
from: ReplicaSet
to: PersistentVolumeClaim
ref:
- spec.template.spec.volumes[].persistentVolumeClaim.claimName
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
---
kind: EdgeType
name: k8s.replicaset-storageclass
from: ReplicaSet
to: StorageClass
ref: spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
---
kind: EdgeType
name: k8s.replicaset-volumeattributesclass
from: ReplicaSet
to: VolumeAttributesClass
ref: spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.replicaset-csidriver
from: ReplicaSet
to: CSIDriver
ref: spec.template.spec.volumes[].csi.driver
optional: true
---
kind: EdgeType
name: k8s.replicaset-clustertrustbundle
from: ReplicaSet
to: ClusterTrustBundle
ref: spec.template.spec.volumes[].projected.sources[].clusterTrustBundle
---
kind: EdgeType
name: k8s.replicaset-serviceaccount
from: ReplicaSet
to: ServiceAccount
ref:
- spec.template.spec.serviceAccountName
- spec.template.spec.serviceAccount
---
kind: EdgeType
name: k8s.replicaset-node
from: ReplicaSet
to: Node
ref: spec.template.spec.nodeName
---
kind: EdgeType
name: k8s.replicaset-priorityclass
from: ReplicaSet
to: PriorityClass
ref: spec.template.spec.priorityClassName
---
kind: EdgeType
name: k8s.replicaset-runtimeclass
from: ReplicaSet
to: RuntimeClass
ref: spec.template.spec.runtimeClassName
---
kind: EdgeType
name: k8s.replicaset-resourceclaim
from: ReplicaSet
to: ResourceClaim
ref: spec.template.spec.resourceClaims[].resourceClaimName
---
kind: EdgeType
name: k8s.replicaset-resourceclaimtemplate
from: ReplicaSet
to: ResourceClaimTemplate
ref: spec.template.spec.resourceClaims[].resourceClaimTemplateName
