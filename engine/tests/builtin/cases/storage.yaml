- object: PersistentVolumeClaim/shop/data
  with:
    spec:
      volumeName: disk
      storageClassName: fast
      volumeAttributesClassName: gold
      dataSource: {kind: PersistentVolumeClaim, name: seed}
      dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, namespace: ops, name: nightly}
  edges:
    k8s.persistentvolumeclaim-persistentvolume PersistentVolume: disk
    k8s.persistentvolumeclaim-storageclass StorageClass: fast
    k8s.persistentvolumeclaim-volumeattributesclass VolumeAttributesClass: gold
    k8s.persistentvolumeclaim-datasource PersistentVolumeClaim/shop: seed?
    k8s.persistentvolumeclaim-datasource VolumeSnapshot.snapshot.storage.k8s.io/ops: nightly?
- object: PersistentVolumeClaim/shop/annotated
  with: &annotated {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: slow}}}
  edges: {k8s.persistentvolumeclaim-storageclass StorageClass: slow}
- object: PersistentVolumeClaim/shop/classless
  with: {spec: {storageClassName: ""}}
  edges: {}

- object: PersistentVolume/disk
  with:
    spec: &volume
      claimRef: {apiVersion: v1, kind: PersistentVolumeClaim, namespace: shop, name: data}
      storageClassName: fast
      volumeAttributesClassName: gold
      csi:
        driver: disk.example.com
        controllerPublishSecretRef: {namespace: ops, name: controller-publish}
        controllerExpandSecretRef: {namespace: ops, name: controller-expand}
        nodeStageSecretRef: {namespace: ops, name: node-stage}
        nodePublishSecretRef: {namespace: ops, name: node-publish}
        nodeExpandSecretRef: {namespace: ops, name: node-expand}
      azureFile: {secretNamespace: ops, secretName: azure}
      cephfs: {secretRef: {namespace: ops, name: cephfs}}
      rbd: {secretRef: {name: beside-the-claim}}
  edges:
    k8s.persistentvolume-persistentvolumeclaim PersistentVolumeClaim/shop: data?
    k8s.persistentvolume-storageclass StorageClass: fast?
    k8s.persistentvolume-volumeattributesclass VolumeAttributesClass: gold
    k8s.persistentvolume-csidriver CSIDriver: disk.example.com?
    k8s.persistentvolume-secret Secret/shop: beside-the-claim
    k8s.persistentvolume-secret Secret/ops: &secrets >-
      controller-publish controller-expand node-stage node-publish node-expand azure cephfs
- object: PersistentVolume/annotated
  with: *annotated
  edges:
    k8s.persistentvolume-storageclass StorageClass: slow?

- object: VolumeAttachment/named
  with: {spec: {attacher: disk.example.com, nodeName: east, source: {persistentVolumeName: disk}}}
  edges:
    k8s.volumeattachment-node Node: east
    k8s.volumeattachment-persistentvolume PersistentVolume: disk
    k8s.volumeattachment-csidriver CSIDriver: disk.example.com?
- object: VolumeAttachment/inline
  with: {spec: {source: {inlineVolumeSpec: *volume}}}
  edges:
    k8s.volumeattachment-persistentvolumeclaim PersistentVolumeClaim/shop: data?
    k8s.volumeattachment-storageclass StorageClass: fast?
    k8s.volumeattachment-csidriver CSIDriver: disk.example.com?
    k8s.volumeattachment-secret Secret/shop: beside-the-claim
    k8s.volumeattachment-secret Secret/ops: *secrets

- object: StorageClass/fast
  with:
    provisioner: disk.example.com
    parameters:
      csi.storage.k8s.io/provisioner-secret-name: provisioner
      csi.storage.k8s.io/provisioner-secret-namespace: ops
      csi.storage.k8s.io/controller-publish-secret-name: controller-publish
      csi.storage.k8s.io/controller-publish-secret-namespace: ops
      csi.storage.k8s.io/controller-expand-secret-name: controller-expand
      csi.storage.k8s.io/controller-expand-secret-namespace: ops
      csi.storage.k8s.io/node-stage-secret-name: node-stage
      csi.storage.k8s.io/node-stage-secret-namespace: ops
      csi.storage.k8s.io/node-publish-secret-name: node-publish
      csi.storage.k8s.io/node-publish-secret-namespace: ops
      csi.storage.k8s.io/node-expand-secret-name: node-expand
      csi.storage.k8s.io/node-expand-secret-namespace: ops
  edges:
    k8s.storageclass-csidriver CSIDriver: disk.example.com?
    k8s.storageclass-secret Secret/ops: >-
      provisioner controller-publish controller-expand node-stage node-publish node-expand
- object: StorageClass/in-tree-with-templates
  with:
    provisioner: kubernetes.io/no-provisioner
    parameters:
      csi.storage.k8s.io/provisioner-secret-name: ${pvc.name}
      csi.storage.k8s.io/provisioner-secret-namespace: ops
      csi.storage.k8s.io/node-stage-secret-name: node-stage
      csi.storage.k8s.io/node-stage-secret-namespace: ${pvc.namespace}
  edges: {}

- object: CSINode/east
  with: {spec: {drivers: [{name: disk.example.com, nodeID: i-1}]}}
  edges:
    k8s.csinode-node Node: east
    k8s.csinode-csidriver CSIDriver: disk.example.com?
- object: CSIStorageCapacity/ops/west
  with: {storageClassName: fast, nodeTopology: {matchLabels: {zone: west}}}
  edges:
    k8s.csistoragecapacity-storageclass StorageClass: fast
    k8s.csistoragecapacity-node Node: west

- object: StorageClass/modifiable
  with:
    parameters:
      csi.storage.k8s.io/secret-name: every-use
      csi.storage.k8s.io/secret-namespace: ops
      csi.storage.k8s.io/controller-modify-secret-name: modify
      csi.storage.k8s.io/controller-modify-secret-namespace: ops
  edges: {k8s.storageclass-secret Secret/ops: every-use modify}

- object: VolumeSnapshot.snapshot.storage.k8s.io/shop/nightly
  with:
    spec: {volumeSnapshotClassName: cold, source: {persistentVolumeClaimName: data, volumeSnapshotContentName: given}}
    status: {boundVolumeSnapshotContentName: bound}
  edges:
    k8s.volumesnapshot-persistentvolumeclaim PersistentVolumeClaim/shop: data?
    k8s.volumesnapshot-volumesnapshotclass VolumeSnapshotClass.snapshot.storage.k8s.io: cold
    k8s.volumesnapshot-volumesnapshotcontent VolumeSnapshotContent.snapshot.storage.k8s.io: given bound
- object: VolumeSnapshotContent.snapshot.storage.k8s.io/bound
  with: {spec: {volumeSnapshotRef: {namespace: shop, name: nightly}}}
  edges: {k8s.volumesnapshotcontent-volumesnapshot VolumeSnapshot.snapshot.storage.k8s.io/shop: nightly?}
- object: VolumeSnapshotClass.snapshot.storage.k8s.io/cold
  with:
    parameters:
      csi.storage.k8s.io/snapshotter-secret-name: snapshotter
      csi.storage.k8s.io/snapshotter-secret-namespace: ops
      csi.storage.k8s.io/snapshotter-list-secret-name: ${volumesnapshotcontent.name}
      csi.storage.k8s.io/snapshotter-list-secret-namespace: ops
  edges: {k8s.volumesnapshotclass-secret Secret/ops: snapshotter}
