# Volume snapshots

# The claim may go once it has been copied.
kind: EdgeType
name: k8s.volumesnapshot-persistentvolumeclaim
from: VolumeSnapshot.snapshot.storage.k8s.io
to: PersistentVolumeClaim
ref: spec.source.persistentVolumeClaimName
optional: true
---
kind: EdgeType
name: k8s.volumesnapshot-volumesnapshotclass
from: VolumeSnapshot.snapshot.storage.k8s.io
to: VolumeSnapshotClass.snapshot.storage.k8s.io
ref: spec.volumeSnapshotClassName
---
kind: EdgeType
name: k8s.volumesnapshot-volumesnapshotcontent
from: VolumeSnapshot.snapshot.storage.k8s.io
to: VolumeSnapshotContent.snapshot.storage.k8s.io
ref:
- spec.source.volumeSnapshotContentName
- status.boundVolumeSnapshotContentName
---
# Retained content still names the snapshot that it had.
kind: EdgeType
name: k8s.volumesnapshotcontent-volumesnapshot
from: VolumeSnapshotContent.snapshot.storage.k8s.io
to: VolumeSnapshot.snapshot.storage.k8s.io
ref: spec.volumeSnapshotRef
optional: true
---
# The Secrets in its `csi.storage.k8s.io/` parameters, as for a StorageClass.
kind: EdgeType
name: k8s.volumesnapshotclass-secret
from: VolumeSnapshotClass.snapshot.storage.k8s.io
to: Secret
ref:
- cel: >-
    ['snapshotter-', 'snapshotter-list-']
    .map(use, 'csi.storage.k8s.io/' + use + 'secret-')
    .map(prefix, {
    'name': self.?parameters[?(prefix + 'name')].orValue(''),
    'namespace': self.?parameters[?(prefix + 'namespace')].orValue('')})
    .filter(secret, !(secret['name'] + secret['namespace']).contains('${'))
