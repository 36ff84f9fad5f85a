# What a ReplicationController names. The edges of its Pod template mirror pod.yaml.
kind: EdgeType
name: k8s.replicationcontroller-secret
from: ReplicationController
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
name: k8s.replicationcontroller-configmap
from: ReplicationController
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
name: k8s.replicationcontroller-persistentvolumeclaim
from: ReplicationController
to: PersistentVolumeClaim
ref:
- spec.template.spec.volumes[].persistentVolumeClaim.claimName
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
---
kind: EdgeType
name: k8s.replicationcontroller-storageclass
from: ReplicationController
to: StorageClass
ref: spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
---
kind: EdgeType
name: k8s.replicationcontroller-volumeattributesclass
from: ReplicationController
to: VolumeAttributesClass
ref: spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.replicationcontroller-csidriver
from: ReplicationController
to: CSIDriver
ref: spec.template.spec.volumes[].csi.driver
optional: true
---
kind: EdgeType
name: k8s.replicationcontroller-clustertrustbundle
from: ReplicationController
to: ClusterTrustBundle
ref: spec.template.spec.volumes[].projected.sources[].clusterTrustBundle
---
kind: EdgeType
name: k8s.replicationcontroller-serviceaccount
from: ReplicationController
to: ServiceAccount
ref:
- spec.template.spec.serviceAccountName
- spec.template.spec.serviceAccount
---
kind: EdgeType
name: k8s.replicationcontroller-node
from: ReplicationController
to: Node
ref: spec.template.spec.nodeName
---
kind: EdgeType
name: k8s.replicationcontroller-priorityclass
from: ReplicationController
to: PriorityClass
ref: spec.template.spec.priorityClassName
---
kind: EdgeType
name: k8s.replicationcontroller-runtimeclass
from: ReplicationController
to: RuntimeClass
ref: spec.template.spec.runtimeClassName
---
kind: EdgeType
name: k8s.replicationcontroller-resourceclaim
from: ReplicationController
to: ResourceClaim
ref: spec.template.spec.resourceClaims[].resourceClaimName
---
kind: EdgeType
name: k8s.replicationcontroller-resourceclaimtemplate
from: ReplicationController
to: ResourceClaimTemplate
ref: spec.template.spec.resourceClaims[].resourceClaimTemplateName
