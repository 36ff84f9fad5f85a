# Cluster API, in its v1beta1 and v1beta2 forms, with kubeadm, add-ons and IPAM. A provider's kinds are open.

# The Cluster that an object belongs to.
- &cluster
  kind: EdgeType
  name: machine-cluster.cluster.x-k8s.io
  from: Machine.cluster.x-k8s.io
  to: Cluster.cluster.x-k8s.io
  ref:
  - spec.clusterName
  - spec.template.spec.clusterName
  - path: metadata.labels
    as: {name: '["cluster.x-k8s.io/cluster-name"]', optional: {value: true}}
- {<<: *cluster, name: machinedeployment-cluster.cluster.x-k8s.io, from: MachineDeployment.cluster.x-k8s.io}
- {<<: *cluster, name: machinehealthcheck-cluster.cluster.x-k8s.io, from: MachineHealthCheck.cluster.x-k8s.io}
- {<<: *cluster, name: machinepool-cluster.cluster.x-k8s.io, from: MachinePool.cluster.x-k8s.io}
- {<<: *cluster, name: machineset-cluster.cluster.x-k8s.io, from: MachineSet.cluster.x-k8s.io}
- {<<: *cluster, name: clusterresourcesetbinding-cluster.addons.cluster.x-k8s.io, from: ClusterResourceSetBinding.addons.cluster.x-k8s.io}
- {<<: *cluster, name: kubeadmconfig-cluster.bootstrap.cluster.x-k8s.io, from: KubeadmConfig.bootstrap.cluster.x-k8s.io}
- {<<: *cluster, name: kubeadmcontrolplane-cluster.controlplane.cluster.x-k8s.io, from: KubeadmControlPlane.controlplane.cluster.x-k8s.io}
- {<<: *cluster, name: ipaddressclaim-cluster.ipam.cluster.x-k8s.io, from: IPAddressClaim.ipam.cluster.x-k8s.io}

- kind: EdgeType
  name: cluster-object.cluster.x-k8s.io
  from: Cluster.cluster.x-k8s.io
  ref:
  - spec.controlPlaneRef
  - spec.infrastructureRef
  - spec.topology.controlPlane.healthCheck.remediation.templateRef
  - spec.topology.controlPlane.machineHealthCheck.remediationTemplate
  - spec.topology.workers.*[].healthCheck.remediation.templateRef
  - spec.topology.workers.*[].machineHealthCheck.remediationTemplate
- kind: EdgeType
  name: cluster-clusterclass.cluster.x-k8s.io
  from: Cluster.cluster.x-k8s.io
  to: ClusterClass.cluster.x-k8s.io
  ref:
  - spec.topology.classRef
  - {path: spec.topology, as: {name: class, namespace: classNamespace}}
# Its control plane provider writes these, unless they are already there.
- kind: EdgeType
  name: cluster-makes-secret.cluster.x-k8s.io
  from: Cluster.cluster.x-k8s.io
  to: Secret
  makes: true
  ref:
  - cel: >-
      ['kubeconfig', 'ca', 'etcd', 'proxy', 'sa'].map(purpose, self.metadata.name + '-' + purpose)
- kind: EdgeType
  name: clusterclass-object.cluster.x-k8s.io
  from: ClusterClass.cluster.x-k8s.io
  ref:
  - spec.*.templateRef
  - spec.*.ref
  - spec.controlPlane.machineInfrastructure.*
  - spec.controlPlane.healthCheck.remediation.templateRef
  - spec.controlPlane.machineHealthCheck.remediationTemplate
  - spec.workers.*[].*.templateRef
  - spec.workers.*[].template.*.ref
  - spec.workers.*[].healthCheck.remediation.templateRef
  - spec.workers.*[].machineHealthCheck.remediationTemplate

- kind: EdgeType
  name: machine-object.cluster.x-k8s.io
  from: Machine.cluster.x-k8s.io
  ref:
  - spec.bootstrap.configRef
  - spec.infrastructureRef
- kind: EdgeType
  name: machine-secret.cluster.x-k8s.io
  from: Machine.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.bootstrap.dataSecretName
- &templates
  kind: EdgeType
  name: machinedeployment-object.cluster.x-k8s.io
  from: MachineDeployment.cluster.x-k8s.io
  ref:
  - spec.template.spec.bootstrap.configRef
  - spec.template.spec.infrastructureRef
- {<<: *templates, name: machinepool-object.cluster.x-k8s.io, from: MachinePool.cluster.x-k8s.io}
- {<<: *templates, name: machineset-object.cluster.x-k8s.io, from: MachineSet.cluster.x-k8s.io}
- &bootstrap-data
  kind: EdgeType
  name: machinedeployment-secret.cluster.x-k8s.io
  from: MachineDeployment.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.template.spec.bootstrap.dataSecretName
- {<<: *bootstrap-data, name: machinepool-secret.cluster.x-k8s.io, from: MachinePool.cluster.x-k8s.io}
- {<<: *bootstrap-data, name: machineset-secret.cluster.x-k8s.io, from: MachineSet.cluster.x-k8s.io}
- kind: EdgeType
  name: machinehealthcheck-object.cluster.x-k8s.io
  from: MachineHealthCheck.cluster.x-k8s.io
  ref:
  - spec.remediation.templateRef
  - spec.remediationTemplate
- kind: EdgeType
  name: machinehealthcheck-machine.cluster.x-k8s.io
  from: MachineHealthCheck.cluster.x-k8s.io
  to: Machine.cluster.x-k8s.io
  selector:
  - spec.selector

- kind: EdgeType
  name: kubeadmcontrolplane-object.controlplane.cluster.x-k8s.io
  from: KubeadmControlPlane.controlplane.cluster.x-k8s.io
  ref:
  - spec.machineTemplate.spec.infrastructureRef
  - spec.machineTemplate.infrastructureRef
- kind: EdgeType
  name: kubeadmconfig-secret.bootstrap.cluster.x-k8s.io
  from: KubeadmConfig.bootstrap.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.files[].contentFrom.secret
  - spec.users[].passwdFrom.secret
- kind: EdgeType
  name: kubeadmconfigtemplate-secret.bootstrap.cluster.x-k8s.io
  from: KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.template.spec.files[].contentFrom.secret
  - spec.template.spec.users[].passwdFrom.secret
- kind: EdgeType
  name: kubeadmcontrolplane-secret.controlplane.cluster.x-k8s.io
  from: KubeadmControlPlane.controlplane.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.kubeadmConfigSpec.files[].contentFrom.secret
  - spec.kubeadmConfigSpec.users[].passwdFrom.secret
- kind: EdgeType
  name: kubeadmcontrolplanetemplate-secret.controlplane.cluster.x-k8s.io
  from: KubeadmControlPlaneTemplate.controlplane.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.template.spec.kubeadmConfigSpec.files[].contentFrom.secret
  - spec.template.spec.kubeadmConfigSpec.users[].passwdFrom.secret
- kind: EdgeType
  name: kubeadmconfig-makes-secret.bootstrap.cluster.x-k8s.io
  from: KubeadmConfig.bootstrap.cluster.x-k8s.io
  to: Secret
  makes: true
  ref:
  - metadata.name

- &resources
  kind: EdgeType
  name: clusterresourceset-secret.addons.cluster.x-k8s.io
  from: ClusterResourceSet.addons.cluster.x-k8s.io
  to: Secret
  ref:
  - spec.resources[]
- {<<: *resources, name: clusterresourceset-configmap.addons.cluster.x-k8s.io, to: ConfigMap}
# Here an empty selector selects nothing.
- kind: EdgeType
  name: clusterresourceset-cluster.addons.cluster.x-k8s.io
  from: ClusterResourceSet.addons.cluster.x-k8s.io
  to: Cluster.cluster.x-k8s.io
  selector:
  - if: spec.clusterSelector
    cel: >-
      [self.spec.clusterSelector].filter(s, size(s.?matchLabels.orValue({})) + size(s.?matchExpressions.orValue([])) > 0)
# A binding only records what was applied.
- kind: EdgeType
  name: clusterresourcesetbinding-clusterresourceset.addons.cluster.x-k8s.io
  from: ClusterResourceSetBinding.addons.cluster.x-k8s.io
  to: ClusterResourceSet.addons.cluster.x-k8s.io
  optional: true
  ref:
  - spec.bindings[].clusterResourceSetName
- &applied
  kind: EdgeType
  name: clusterresourcesetbinding-secret.addons.cluster.x-k8s.io
  from: ClusterResourceSetBinding.addons.cluster.x-k8s.io
  to: Secret
  optional: true
  ref:
  - spec.bindings[].resources[]
- {<<: *applied, name: clusterresourcesetbinding-configmap.addons.cluster.x-k8s.io, to: ConfigMap}
- kind: EdgeType
  name: extensionconfig-service.runtime.cluster.x-k8s.io
  from: ExtensionConfig.runtime.cluster.x-k8s.io
  to: Service
  ref:
  - spec.clientConfig.service
- kind: EdgeType
  name: extensionconfig-secret.runtime.cluster.x-k8s.io
  from: ExtensionConfig.runtime.cluster.x-k8s.io
  to: Secret
  ref:
  - path: metadata.annotations
    as: {name: '["runtime.cluster.x-k8s.io/inject-ca-from-secret"]', format: {value: namespace/name}}

# The in-cluster provider's pools, and then those of any other kind.
- &pool
  kind: EdgeType
  name: ipaddressclaim-inclusterippool.ipam.cluster.x-k8s.io
  from: IPAddressClaim.ipam.cluster.x-k8s.io
  to: InClusterIPPool.ipam.cluster.x-k8s.io
  ref:
  - spec.poolRef
- {<<: *pool, name: ipaddress-inclusterippool.ipam.cluster.x-k8s.io, from: IPAddress.ipam.cluster.x-k8s.io}
- &global-pool
  kind: EdgeType
  name: ipaddressclaim-globalinclusterippool.ipam.cluster.x-k8s.io
  from: IPAddressClaim.ipam.cluster.x-k8s.io
  to: GlobalInClusterIPPool.ipam.cluster.x-k8s.io
  ref:
  - spec.poolRef
- {<<: *global-pool, name: ipaddress-globalinclusterippool.ipam.cluster.x-k8s.io, from: IPAddress.ipam.cluster.x-k8s.io}
- &other-pool
  kind: EdgeType
  name: ipaddressclaim-object.ipam.cluster.x-k8s.io
  from: IPAddressClaim.ipam.cluster.x-k8s.io
  ref:
  - if: spec.poolRef.name
    cel: >-
      [self.spec.poolRef].filter(pool, pool.?apiGroup.orValue('ipam.cluster.x-k8s.io') != 'ipam.cluster.x-k8s.io'
      || !(pool.?kind.orValue('InClusterIPPool') in ['InClusterIPPool', 'GlobalInClusterIPPool']))
- {<<: *other-pool, name: ipaddress-object.ipam.cluster.x-k8s.io, from: IPAddress.ipam.cluster.x-k8s.io}
- kind: EdgeType
  name: ipaddressclaim-makes-ipaddress.ipam.cluster.x-k8s.io
  from: IPAddressClaim.ipam.cluster.x-k8s.io
  to: IPAddress.ipam.cluster.x-k8s.io
  makes: true
  ref:
  - status.addressRef
- kind: EdgeType
  name: ipaddress-ipaddressclaim.ipam.cluster.x-k8s.io
  from: IPAddress.ipam.cluster.x-k8s.io
  to: IPAddressClaim.ipam.cluster.x-k8s.io
  ref:
  - spec.claimRef
