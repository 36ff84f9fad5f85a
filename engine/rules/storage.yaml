# Storage
# A driver need not have a CSIDriver object, so edges to one are optional.

kind: EdgeType
name: k8s.persistentvolumeclaim-persistentvolume
from: PersistentVolumeClaim
to: PersistentVolume
ref: spec.volumeName
---
kind: EdgeType
name: k8s.persistentvolumeclaim-storageclass
from: PersistentVolumeClaim
to: StorageClass
ref:
- spec.storageClassName
- metadata.annotations["volume.beta.kubernetes.io/storage-class"]
---
kind: EdgeType
name: k8s.persistentvolumeclaim-volumeattributesclass
from: PersistentVolumeClaim
to: VolumeAttributesClass
ref: spec.volumeAttributesClassName
---
# The source may go once it has been copied.
kind: EdgeType
name: k8s.persistentvolumeclaim-datasource
from: PersistentVolumeClaim
ref:
- spec.dataSource
- spec.dataSourceRef
optional: true
---
# A released volume still names the claim that it had.
kind: EdgeType
name: k8s.persistentvolume-persistentvolumeclaim
from: PersistentVolume
to: PersistentVolumeClaim
ref: spec.claimRef
optional: true
---
# On a volume the class is only a name for claims to match.
kind: EdgeType
name: k8s.persistentvolume-storageclass
from: PersistentVolume
to: StorageClass
ref:
- spec.storageClassName
- metadata.annotations["volume.beta.kubernetes.io/storage-class"]
optional: true
---
kind: EdgeType
name: k8s.persistentvolume-volumeattributesclass
from: PersistentVolume
to: VolumeAttributesClass
ref: spec.volumeAttributesClassName
---
kind: EdgeType
name: k8s.persistentvolume-csidriver
from: PersistentVolume
to: CSIDriver
ref: spec.csi.driver
optional: true
---
kind: EdgeType
name: k8s.persistentvolume-secret
from: PersistentVolume
to: Secret
ref:
- spec.csi.controllerPublishSecretRef
- spec.csi.controllerExpandSecretRef
- spec.csi.nodeStageSecretRef
- spec.csi.nodePublishSecretRef
- spec.csi.nodeExpandSecretRef
- spec.*.secretRef  # cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos
- path: spec.azureFile
  as: {name: secretName, namespace: secretNamespace}
namespace: spec.claimRef.namespace
---
# An in-tree plugin makes no edge.
kind: EdgeType
name: k8s.storageclass-csidriver
from:
  kind: StorageClass
  where: "!self.?provisioner.orValue('').startsWith('kubernetes.io/')"  # not an in-tree plugin
to: CSIDriver
ref: provisioner
optional: true
---
# The Secrets in its `csi.storage.k8s.io/` parameters. One with a template, such as `${pvc.name}`,
# names no Secret until there is a claim.
kind: EdgeType
name: k8s.storageclass-secret
from: StorageClass
to: Secret
ref:
- cel: >-
    ['', 'provisioner-', 'controller-publish-', 'controller-expand-', 'controller-modify-',
    'node-stage-', 'node-publish-', 'node-expand-']
    .map(use, 'csi.storage.k8s.io/' + use + 'secret-')
    .map(prefix, {
    'name': self.?parameters[?(prefix + 'name')].orValue(''),
    'namespace': self.?parameters[?(prefix + 'namespace')].orValue('')})
    .filter(secret, !(secret['name'] + secret['namespace']).contains('${'))
---
kind: EdgeType
name: k8s.csinode-node
from: CSINode
to: Node
ref: metadata.name
---
kind: EdgeType
name: k8s.csinode-csidriver
from: CSINode
to: CSIDriver
ref: spec.drivers[].name
optional: true
---
kind: EdgeType
name: k8s.csistoragecapacity-storageclass
from: CSIStorageCapacity
to: StorageClass
ref: storageClassName
---
kind: EdgeType
name: k8s.csistoragecapacity-node
from: CSIStorageCapacity
to: Node
selector: nodeTopology
---
kind: EdgeType
name: k8s.volumeattachment-node
from: VolumeAttachment
to: Node
ref: spec.nodeName
---
kind: EdgeType
name: k8s.volumeattachment-persistentvolume
from: VolumeAttachment
to: PersistentVolume
ref: spec.source.persistentVolumeName
---
kind: EdgeType
name: k8s.volumeattachment-csidriver
from: VolumeAttachment
to: CSIDriver
ref:
- spec.attacher
- spec.source.inlineVolumeSpec.csi.driver
optional: true
---
kind: EdgeType
name: k8s.volumeattachment-persistentvolumeclaim
from: VolumeAttachment
to: PersistentVolumeClaim
ref: spec.source.inlineVolumeSpec.claimRef
optional: true
---
kind: EdgeType
name: k8s.volumeattachment-storageclass
from: VolumeAttachment
to: StorageClass
ref: spec.source.inlineVolumeSpec.storageClassName
optional: true
---
kind: EdgeType
name: k8s.volumeattachment-secret
from: VolumeAttachment
to: Secret
ref:
- spec.source.inlineVolumeSpec.csi.controllerPublishSecretRef
- spec.source.inlineVolumeSpec.csi.controllerExpandSecretRef
- spec.source.inlineVolumeSpec.csi.nodeStageSecretRef
- spec.source.inlineVolumeSpec.csi.nodePublishSecretRef
- spec.source.inlineVolumeSpec.csi.nodeExpandSecretRef
- spec.source.inlineVolumeSpec.*.secretRef  # cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos
- path: spec.source.inlineVolumeSpec.azureFile
  as: {name: secretName, namespace: secretNamespace}
namespace: spec.source.inlineVolumeSpec.claimRef.namespace
