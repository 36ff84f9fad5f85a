# What a StatefulSet names. The edges of its Pod template mirror pod.yaml.
kind: EdgeType
name: k8s.statefulset-secret
from: StatefulSet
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
name: k8s.statefulset-configmap
from: StatefulSet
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
name: k8s.statefulset-persistentvolumeclaim
from: StatefulSet
to: PersistentVolumeClaim
ref:
- spec.template.spec.volumes[].persistentVolumeClaim.claimName
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
- spec.volumeClaimTemplates[].spec.dataSource
- spec.volumeClaimTemplates[].spec.dataSourceRef
---
kind: EdgeType
name: k8s.statefulset-storageclass
from: StatefulSet
to: StorageClass
ref:
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
- spec.volumeClaimTemplates[].spec.storageClassName
---
kind: EdgeType
name: k8s.statefulset-volumeattributesclass
from: StatefulSet
to: VolumeAttributesClass
ref:
- spec.template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
- spec.volumeClaimTemplates[].spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.statefulset-csidriver
from: StatefulSet
to: CSIDriver
ref: spec.template.spec.volumes[].csi.driver
optional: true
---
kind: EdgeType
name: k8s.statefulset-clustertrustbundle
from: StatefulSet
to: ClusterTrustBundle
ref: spec.template.spec.volumes[].projected.sources[].clusterTrustBundle
---
kind: EdgeType
name: k8s.statefulset-serviceaccount
from: StatefulSet
to: ServiceAccount
ref:
- spec.template.spec.serviceAccountName
- spec.template.spec.serviceAccount
---
kind: EdgeType
name: k8s.statefulset-node
from: StatefulSet
to: Node
ref: spec.template.spec.nodeName
---
kind: EdgeType
name: k8s.statefulset-priorityclass
from: StatefulSet
to: PriorityClass
ref: spec.template.spec.priorityClassName
---
kind: EdgeType
name: k8s.statefulset-runtimeclass
from: StatefulSet
to: RuntimeClass
ref: spec.template.spec.runtimeClassName
---
kind: EdgeType
name: k8s.statefulset-resourceclaim
from: StatefulSet
to: ResourceClaim
ref: spec.template.spec.resourceClaims[].resourceClaimName
---
kind: EdgeType
name: k8s.statefulset-resourceclaimtemplate
from: StatefulSet
to: ResourceClaimTemplate
ref: spec.template.spec.resourceClaims[].resourceClaimTemplateName
---
kind: EdgeType
name: k8s.statefulset-service
from: StatefulSet
to: Service
ref: spec.serviceName
