# CloudNativePG, and its Barman Cloud plugin.

# Custom queries that are missing are skipped, with a warning.
- kind: EdgeType
  name: cluster-secret.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: Secret
  ref:
  - spec.superuserSecret
  - spec.bootstrap.*.secret
  - spec.bootstrap.initdb.*.secretRefs[]
  - spec.bootstrap.recovery.backup.endpointCA
  - spec.certificates.clientCASecret
  - spec.certificates.replicationTLSSecret
  - spec.certificates.serverCASecret
  - spec.certificates.serverTLSSecret
  - spec.backup.barmanObjectStore.azureCredentials.*.name
  - spec.backup.barmanObjectStore.endpointCA
  - spec.backup.barmanObjectStore.googleCredentials.applicationCredentials
  - spec.backup.barmanObjectStore.s3Credentials.*.name
  - spec.externalClusters[].barmanObjectStore.azureCredentials.*.name
  - spec.externalClusters[].barmanObjectStore.endpointCA
  - spec.externalClusters[].barmanObjectStore.googleCredentials.applicationCredentials
  - spec.externalClusters[].barmanObjectStore.s3Credentials.*.name
  - spec.externalClusters[].password
  - spec.externalClusters[].sslCert
  - spec.externalClusters[].sslKey
  - spec.externalClusters[].sslRootCert
  - spec.managed.roles[].passwordSecret
  - spec.postgresql.ldap.bindSearchAuth.bindPassword
  - spec.env[].valueFrom.secretKeyRef
  - spec.envFrom[].secretRef
  - spec.imagePullSecrets[]
  - spec.projectedVolumeTemplate.sources[].secret
  - path: spec.monitoring.customQueriesSecret[]
    as: {name: name, optional: {value: true}}
- kind: EdgeType
  name: cluster-configmap.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: ConfigMap
  ref:
  - spec.bootstrap.initdb.*.configMapRefs[]
  - spec.env[].valueFrom.configMapKeyRef
  - spec.envFrom[].configMapRef
  - spec.projectedVolumeTemplate.sources[].configMap
  - path: spec.monitoring.customQueriesConfigMap[]
    as: {name: name, optional: {value: true}}
- kind: EdgeType
  name: cluster-serviceaccount.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: ServiceAccount
  ref:
  - spec.serviceAccountName
- kind: EdgeType
  name: cluster-priorityclass.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: PriorityClass
  ref:
  - spec.priorityClassName
- &catalog
  kind: EdgeType
  name: cluster-imagecatalog.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: ImageCatalog.postgresql.cnpg.io
  ref:
  - spec.imageCatalogRef
- {<<: *catalog, name: cluster-clusterimagecatalog.postgresql.cnpg.io, to: ClusterImageCatalog.postgresql.cnpg.io}
- kind: EdgeType
  name: cluster-storageclass.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: StorageClass
  ref:
  - spec.*.storageClass
  - spec.tablespaces[].storage.storageClass
  - spec.*.pvcTemplate.storageClassName
  - spec.tablespaces[].storage.pvcTemplate.storageClassName
  - spec.ephemeralVolumeSource.volumeClaimTemplate.spec.storageClassName
- kind: EdgeType
  name: cluster-volumeattributesclass.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: VolumeAttributesClass
  ref:
  - spec.*.pvcTemplate.volumeAttributesClassName
  - spec.tablespaces[].storage.pvcTemplate.volumeAttributesClassName
  - spec.ephemeralVolumeSource.volumeClaimTemplate.spec.volumeAttributesClassName
- kind: EdgeType
  name: cluster-volumesnapshotclass.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: VolumeSnapshotClass.snapshot.storage.k8s.io
  ref:
  - spec.backup.volumeSnapshot.className
  - spec.backup.volumeSnapshot.walClassName
  - spec.backup.volumeSnapshot.tablespaceClassName.*
# What a cluster starts from may go once it has been copied.
- kind: EdgeType
  name: cluster-backup.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: Backup.postgresql.cnpg.io
  optional: true
  ref:
  - spec.bootstrap.recovery.backup.name
- kind: EdgeType
  name: cluster-object.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  optional: true
  ref:
  - spec.bootstrap.recovery.volumeSnapshots.storage
  - spec.bootstrap.recovery.volumeSnapshots.walStorage
  - spec.bootstrap.recovery.volumeSnapshots.tablespaceStorage.*
  - spec.*.pvcTemplate.dataSource
  - spec.*.pvcTemplate.dataSourceRef
  - spec.tablespaces[].storage.pvcTemplate.dataSource
  - spec.tablespaces[].storage.pvcTemplate.dataSourceRef
  - spec.ephemeralVolumeSource.volumeClaimTemplate.spec.dataSource
  - spec.ephemeralVolumeSource.volumeClaimTemplate.spec.dataSourceRef
- kind: EdgeType
  name: cluster-objectstore.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: ObjectStore.barmancloud.cnpg.io
  ref:
  - spec.plugins[].parameters.barmanObjectName
  - spec.externalClusters[].plugin.parameters.barmanObjectName
- kind: EdgeType
  name: objectstore-secret.barmancloud.cnpg.io
  from: ObjectStore.barmancloud.cnpg.io
  to: Secret
  ref:
  - spec.configuration.azureCredentials.*.name
  - spec.configuration.endpointCA
  - spec.configuration.googleCredentials.applicationCredentials
  - spec.configuration.s3Credentials.*.name

# The operator makes whatever it is not given.
- kind: EdgeType
  name: cluster-makes-secret.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: Secret
  makes: true
  ref:
  - cel: >-
      [
      self.?spec.?bootstrap.?initdb.?secret.hasValue() || self.?spec.?bootstrap.?recovery.?secret.hasValue()
      || self.?spec.?bootstrap.?pg_basebackup.?secret.hasValue() ? '' : '-app',
      self.?spec.?enableSuperuserAccess.orValue(false) && !has(self.spec.superuserSecret) ? '-superuser' : '',
      self.?spec.?certificates.?serverCASecret.hasValue() && has(self.spec.certificates.clientCASecret) ? '' : '-ca',
      self.?spec.?certificates.?serverTLSSecret.hasValue() ? '' : '-server',
      self.?spec.?certificates.?replicationTLSSecret.hasValue() ? '' : '-replication'
      ].filter(suffix, suffix != '').map(suffix, self.metadata.name + suffix)
- kind: EdgeType
  name: cluster-makes-service.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: Service
  makes: true
  ref:
  - spec.managed.services.additional[].serviceTemplate.metadata.name
  - cel: >-
      ['rw', 'ro', 'r'].filter(role, !(role in self.?spec.?managed.?services.?disabledDefaultServices.orValue([])))
      .map(role, self.metadata.name + '-' + role)
- &account
  kind: EdgeType
  name: cluster-makes-serviceaccount.postgresql.cnpg.io
  from: Cluster.postgresql.cnpg.io
  to: ServiceAccount
  makes: true
  ref:
  - cel: >-
      self.?spec.?serviceAccountName.orValue('') == '' ? self.metadata.name : ''
- {<<: *account, name: pooler-makes-serviceaccount.postgresql.cnpg.io, from: Pooler.postgresql.cnpg.io}

- &cluster
  kind: EdgeType
  name: pooler-cluster.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: Cluster.postgresql.cnpg.io
  ref:
  - spec.cluster
- {<<: *cluster, name: database-cluster.postgresql.cnpg.io, from: Database.postgresql.cnpg.io}
- {<<: *cluster, name: databaserole-cluster.postgresql.cnpg.io, from: DatabaseRole.postgresql.cnpg.io}
- {<<: *cluster, name: publication-cluster.postgresql.cnpg.io, from: Publication.postgresql.cnpg.io}
- {<<: *cluster, name: scheduledbackup-cluster.postgresql.cnpg.io, from: ScheduledBackup.postgresql.cnpg.io}
- {<<: *cluster, name: subscription-cluster.postgresql.cnpg.io, from: Subscription.postgresql.cnpg.io}
# A Backup outlives its Cluster.
- {<<: *cluster, name: backup-cluster.postgresql.cnpg.io, from: Backup.postgresql.cnpg.io, optional: true}
- kind: EdgeType
  name: databaserole-secret.postgresql.cnpg.io
  from: DatabaseRole.postgresql.cnpg.io
  to: Secret
  ref:
  - spec.passwordSecret

- kind: EdgeType
  name: pooler-makes-service.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: Service
  makes: true
  ref:
  - metadata.name
- &pooler-catalog
  kind: EdgeType
  name: pooler-imagecatalog.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: ImageCatalog.postgresql.cnpg.io
  ref:
  - spec.pgbouncer.imageCatalogRef
- {<<: *pooler-catalog, name: pooler-clusterimagecatalog.postgresql.cnpg.io, to: ClusterImageCatalog.postgresql.cnpg.io}
- kind: EdgeType
  name: pooler-secret.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: Secret
  ref:
  - spec.pgbouncer.authQuerySecret
  - spec.pgbouncer.clientCASecret
  - spec.pgbouncer.clientTLSSecret
  - spec.pgbouncer.serverCASecret
  - spec.pgbouncer.serverTLSSecret
  - spec.template.spec.*[].env[].valueFrom.secretKeyRef
  - spec.template.spec.*[].envFrom[].secretRef
  - spec.template.spec.imagePullSecrets[]
  - spec.template.spec.volumes[].projected.sources[].secret
  - spec.template.spec.volumes[].azureFile.secretName
  - spec.template.spec.volumes[].csi.nodePublishSecretRef
  - spec.template.spec.volumes[].*.secretRef
  - path: spec.template.spec.volumes[].secret
    as: {name: secretName, optional: optional}
- kind: EdgeType
  name: pooler-configmap.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: ConfigMap
  ref:
  - spec.template.spec.*[].env[].valueFrom.configMapKeyRef
  - spec.template.spec.*[].envFrom[].configMapRef
  - spec.template.spec.volumes[].configMap
  - spec.template.spec.volumes[].projected.sources[].configMap
- kind: EdgeType
  name: pooler-serviceaccount.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: ServiceAccount
  ref:
  - spec.serviceAccountName
  - spec.template.spec.serviceAccountName
  - spec.template.spec.serviceAccount
- kind: EdgeType
  name: pooler-persistentvolumeclaim.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: PersistentVolumeClaim
  ref:
  - spec.template.spec.volumes[].persistentVolumeClaim.claimName
- kind: EdgeType
  name: pooler-priorityclass.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: PriorityClass
  ref:
  - spec.template.spec.priorityClassName
- kind: EdgeType
  name: pooler-runtimeclass.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: RuntimeClass
  ref:
  - spec.template.spec.runtimeClassName
- kind: EdgeType
  name: pooler-node.postgresql.cnpg.io
  from: Pooler.postgresql.cnpg.io
  to: Node
  ref:
  - spec.template.spec.nodeName
