name: Cluster API's objects are woken by their Cluster, templates and pools, in both API versions
rules:
- {kind: Controller, name: clusters, for: Cluster.cluster.x-k8s.io, watches: [{via: "*"}]}
- {kind: Controller, name: deployments, for: MachineDeployment.cluster.x-k8s.io, watches: [{via: "*"}]}
- {kind: Controller, name: claims, for: IPAddressClaim.ipam.cluster.x-k8s.io, watches: [{via: "*"}]}
- {kind: Controller, name: addons, for: ClusterResourceSet.addons.cluster.x-k8s.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {namespace: fleet, name: new}
    spec:
      topology: {classRef: {namespace: classes, name: small}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MetalCluster, name: new}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {namespace: fleet, name: old}
    spec: {topology: {class: small}}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {namespace: fleet, name: workers}
    spec:
      clusterName: alpha
      template:
        spec: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: MetalTemplate, name: big}}
  - apiVersion: ipam.cluster.x-k8s.io/v1beta2
    kind: IPAddressClaim
    metadata: {namespace: fleet, name: local, labels: {cluster.x-k8s.io/cluster-name: alpha}}
    spec: {poolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: nodes}}
  - apiVersion: ipam.cluster.x-k8s.io/v1beta2
    kind: IPAddressClaim
    metadata: {namespace: fleet, name: global}
    spec: {poolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: GlobalInClusterIPPool, name: nodes}}
  - apiVersion: ipam.cluster.x-k8s.io/v1beta2
    kind: IPAddressClaim
    metadata: {namespace: fleet, name: other}
    spec: {poolRef: {apiGroup: ipam.example.com, kind: Range, name: nodes}}
  - apiVersion: addons.cluster.x-k8s.io/v1beta2
    kind: ClusterResourceSet
    metadata: {namespace: fleet, name: cni}
    spec: {clusterSelector: {matchLabels: {cni: default}}, resources: [{kind: ConfigMap, name: cni}]}
  - apiVersion: addons.cluster.x-k8s.io/v1beta2
    kind: ClusterResourceSet
    metadata: {namespace: fleet, name: nowhere}
    spec: {clusterSelector: {}}
  may: any
- note: a Cluster, by name, by label and by selector
  apply:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: fleet, name: alpha, labels: {cni: default}}}
  wakes: {clusters: [fleet/alpha], deployments: [fleet/workers], claims: [fleet/local], addons: [fleet/cni]}
- note: a class in another namespace
  apply:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {namespace: classes, name: small}}
  wakes: {clusters: [fleet/new]}
- note: a class in the older form
  apply:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {namespace: fleet, name: small}}
  wakes: {clusters: [fleet/old]}
- note: a provider's kinds
  apply:
  - {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: MetalCluster, metadata: {namespace: fleet, name: new}}
  - {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: MetalTemplate, metadata: {namespace: fleet, name: big}}
  wakes: {clusters: [fleet/new], deployments: [fleet/workers]}
- note: a kubeconfig
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: fleet, name: old-kubeconfig}}
  wakes: {clusters: [fleet/old]}
- note: a pool
  apply:
  - {apiVersion: ipam.cluster.x-k8s.io/v1beta2, kind: InClusterIPPool, metadata: {namespace: fleet, name: nodes}}
  wakes: {claims: [fleet/local]}
- note: a global pool
  apply:
  - {apiVersion: ipam.cluster.x-k8s.io/v1beta2, kind: GlobalInClusterIPPool, metadata: {name: nodes}}
  wakes: {claims: [fleet/global]}
- note: another provider's pool
  apply:
  - {apiVersion: ipam.example.com/v1, kind: Range, metadata: {namespace: fleet, name: nodes}}
  wakes: {claims: [fleet/other]}
- note: an add-on's manifests
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleet, name: cni}}
  wakes: {addons: [fleet/cni]}
