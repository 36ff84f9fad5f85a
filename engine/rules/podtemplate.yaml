# Pod templates

# The edges of a PodTemplate mirror pod.yaml.

kind: EdgeType
name: k8s.podtemplate-secret
from: PodTemplate
to: Secret
ref:
- template.spec.containers[].env[].valueFrom.secretKeyRef
- template.spec.containers[].envFrom[].secretRef
- template.spec.initContainers[].env[].valueFrom.secretKeyRef
- template.spec.initContainers[].envFrom[].secretRef
- template.spec.imagePullSecrets[]
- template.spec.volumes[].projected.sources[].secret
- path: template.spec.volumes[].secret
  as: {name: secretName, optional: optional}
- template.spec.volumes[].azureFile.secretName
- template.spec.volumes[].csi.nodePublishSecretRef
- template.spec.volumes[].*.secretRef
---
kind: EdgeType
name: k8s.podtemplate-configmap
from: PodTemplate
to: ConfigMap
ref:
- template.spec.containers[].env[].valueFrom.configMapKeyRef
- template.spec.containers[].envFrom[].configMapRef
- template.spec.initContainers[].env[].valueFrom.configMapKeyRef
- template.spec.initContainers[].envFrom[].configMapRef
- template.spec.volumes[].configMap
- template.spec.volumes[].projected.sources[].configMap
---
kind: EdgeType
name: k8s.podtemplate-persistentvolumeclaim
from: PodTemplate
to: PersistentVolumeClaim
ref:
- template.spec.volumes[].persistentVolumeClaim.claimName
- template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
- template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
---
kind: EdgeType
name: k8s.podtemplate-storageclass
from: PodTemplate
to: StorageClass
ref:
- template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
- template.spec.volumes[].ephemeral.volumeClaimTemplate.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
---
kind: EdgeType
name: k8s.podtemplate-volumeattributesclass
from: PodTemplate
to: VolumeAttributesClass
ref: template.spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.podtemplate-csidriver
from: PodTemplate
to: CSIDriver
ref: template.spec.volumes[].csi.driver
optional: true
---
kind: EdgeType
name: k8s.podtemplate-clustertrustbundle
from: PodTemplate
to: ClusterTrustBundle
ref: template.spec.volumes[].projected.sources[].clusterTrustBundle
---
kind: EdgeType
name: k8s.podtemplate-serviceaccount
from: PodTemplate
to: ServiceAccount
ref:
- template.spec.serviceAccountName
- template.spec.serviceAccount
---
kind: EdgeType
name: k8s.podtemplate-node
from: PodTemplate
to: Node
ref: template.spec.nodeName
---
kind: EdgeType
name: k8s.podtemplate-priorityclass
from: PodTemplate
to: PriorityClass
ref: template.spec.priorityClassName
---
kind: EdgeType
name: k8s.podtemplate-runtimeclass
from: PodTemplate
to: RuntimeClass
ref: template.spec.runtimeClassName
---
kind: EdgeType
name: k8s.podtemplate-resourceclaim
from: PodTemplate
to: ResourceClaim
ref: template.spec.resourceClaims[].resourceClaimName
---
kind: EdgeType
name: k8s.podtemplate-resourceclaimtemplate
from: PodTemplate
to: ResourceClaimTemplate
ref: template.spec.resourceClaims[].resourceClaimTemplateName
---
kind: EdgeType
name: k8s.podtemplate-podgroup
from: PodTemplate
to: PodGroup.scheduling.k8s.io
ref: template.spec.schedulingGroup.podGroupName
