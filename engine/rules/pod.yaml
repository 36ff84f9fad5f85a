# Pods
# Node selectors, affinities and trust bundles that are projected by signer make no edge.

# workloads.yaml, cronjob.yaml and podtemplate.yaml repeat these for Pod templates: change them
# together. Pods are most of a cluster's events, so prefer paths to CEL.

kind: EdgeType
name: k8s.pod-secret
from: Pod
to: Secret
ref:
- spec.containers[].env[].valueFrom.secretKeyRef
- spec.containers[].envFrom[].secretRef
- spec.initContainers[].env[].valueFrom.secretKeyRef
- spec.initContainers[].envFrom[].secretRef
- spec.ephemeralContainers[].env[].valueFrom.secretKeyRef
- spec.ephemeralContainers[].envFrom[].secretRef
- spec.imagePullSecrets[]
- spec.volumes[].projected.sources[].secret
- path: spec.volumes[].secret
  as: {name: secretName, optional: optional}
- spec.volumes[].azureFile.secretName
- spec.volumes[].csi.nodePublishSecretRef
- spec.volumes[].*.secretRef  # cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos
---
kind: EdgeType
name: k8s.pod-configmap
from: Pod
to: ConfigMap
ref:
- spec.containers[].env[].valueFrom.configMapKeyRef
- spec.containers[].envFrom[].configMapRef
- spec.initContainers[].env[].valueFrom.configMapKeyRef
- spec.initContainers[].envFrom[].configMapRef
- spec.ephemeralContainers[].env[].valueFrom.configMapKeyRef
- spec.ephemeralContainers[].envFrom[].configMapRef
- spec.volumes[].configMap
- spec.volumes[].projected.sources[].configMap
---
# This includes the claim that is generated for each generic ephemeral volume.
kind: EdgeType
name: k8s.pod-persistentvolumeclaim
from: Pod
to: PersistentVolumeClaim
ref:
- spec.volumes[].persistentVolumeClaim.claimName
- spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSource
- spec.volumes[].ephemeral.volumeClaimTemplate.spec.dataSourceRef
# A generic ephemeral volume's claim is named <pod>-<volume>, which no path can say.
- if: spec.volumes[].ephemeral
  cel: >-
    self.spec.volumes
    .filter(v, has(v.ephemeral) && has(v.name))
    .map(v, self.metadata.name + '-' + v.name)
---
kind: EdgeType
name: k8s.pod-storageclass
from: Pod
to: StorageClass
ref:
- spec.volumes[].ephemeral.volumeClaimTemplate.spec.storageClassName
- spec.volumes[].ephemeral.volumeClaimTemplate.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
---
kind: EdgeType
name: k8s.pod-volumeattributesclass
from: Pod
to: VolumeAttributesClass
ref: spec.volumes[].ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.pod-csidriver
from: Pod
to: CSIDriver
ref: spec.volumes[].csi.driver
optional: true
---
kind: EdgeType
name: k8s.pod-clustertrustbundle
from: Pod
to: ClusterTrustBundle
ref: spec.volumes[].projected.sources[].clusterTrustBundle
---
kind: EdgeType
name: k8s.pod-serviceaccount
from: Pod
to: ServiceAccount
ref:
- spec.serviceAccountName
- spec.serviceAccount
---
# The nominated Node is optional.
kind: EdgeType
name: k8s.pod-node
from: Pod
to: Node
ref:
- spec.nodeName
- path: status
  as: {name: nominatedNodeName, optional: {value: true}}
---
kind: EdgeType
name: k8s.pod-priorityclass
from: Pod
to: PriorityClass
ref: spec.priorityClassName
---
kind: EdgeType
name: k8s.pod-runtimeclass
from: Pod
to: RuntimeClass
ref: spec.runtimeClassName
---
kind: EdgeType
name: k8s.pod-resourceclaim
from: Pod
to: ResourceClaim
ref:
- spec.resourceClaims[].resourceClaimName
- status.resourceClaimStatuses[].resourceClaimName
- status.extendedResourceClaimStatus.resourceClaimName
---
kind: EdgeType
name: k8s.pod-resourceclaimtemplate
from: Pod
to: ResourceClaimTemplate
ref: spec.resourceClaims[].resourceClaimTemplateName
---
kind: EdgeType
name: k8s.pod-podgroup
from: Pod
to: PodGroup.scheduling.k8s.io
ref: spec.schedulingGroup.podGroupName
