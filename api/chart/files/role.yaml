# Rules do not show every kind that the service may come to watch: an owner reference, a reference
# that chooses its own kind and a dependency that a worker reports can each be of any kind.
# So can what `^owner` leads to, unless its watch has a `kind`.
# `wakegraph status` lists such a kind as forbidden; add it here with --watch KIND.
# A custom kind that no pack covers is here only if its CRD was given with --crds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "wakegraph"
rules:
# This one Namespace, whose uid and list version reveal a rebuilt or restored cluster.
- apiGroups: [""]
  resources: ["namespaces"]
  resourceNames: ["kube-system"]
  verbs: ["get", "list"]
- apiGroups: [""]
  resources:
  - "configmaps"
  - "endpoints"
  - "namespaces"
  - "nodes"
  - "persistentvolumeclaims"
  - "persistentvolumes"
  - "pods"
  - "podtemplates"
  - "replicationcontrollers"
  - "secrets"
  - "serviceaccounts"
  - "services"
  verbs: ["list", "watch"]
- apiGroups: ["acme.cert-manager.io"]
  resources:
  - "challenges"
  - "orders"
  verbs: ["list", "watch"]
- apiGroups: ["addons.cluster.x-k8s.io"]
  resources:
  - "clusterresourcesetbindings"
  - "clusterresourcesets"
  verbs: ["list", "watch"]
- apiGroups: ["admissionregistration.k8s.io"]
  resources:
  - "mutatingadmissionpolicies"
  - "mutatingadmissionpolicybindings"
  - "mutatingwebhookconfigurations"
  - "validatingadmissionpolicies"
  - "validatingadmissionpolicybindings"
  - "validatingwebhookconfigurations"
  verbs: ["list", "watch"]
- apiGroups: ["apiextensions.crossplane.io"]
  resources:
  - "compositeresourcedefinitions"
  - "compositionrevisions"
  - "compositions"
  - "usages"
  verbs: ["list", "watch"]
- apiGroups: ["apiextensions.k8s.io"]
  resources:
  - "customresourcedefinitions"
  verbs: ["list", "watch"]
- apiGroups: ["apiregistration.k8s.io"]
  resources:
  - "apiservices"
  verbs: ["list", "watch"]
- apiGroups: ["apps"]
  resources:
  - "daemonsets"
  - "deployments"
  - "replicasets"
  - "statefulsets"
  verbs: ["list", "watch"]
- apiGroups: ["argoproj.io"]
  resources:
  - "analysistemplates"
  - "applications"
  - "applicationsets"
  - "appprojects"
  - "clusteranalysistemplates"
  - "experiments"
  - "rollouts"
  verbs: ["list", "watch"]
- apiGroups: ["autoscaling"]
  resources:
  - "horizontalpodautoscalers"
  verbs: ["list", "watch"]
- apiGroups: ["autoscaling.k8s.io"]
  resources:
  - "verticalpodautoscalers"
  verbs: ["list", "watch"]
- apiGroups: ["barmancloud.cnpg.io"]
  resources:
  - "objectstores"
  verbs: ["list", "watch"]
- apiGroups: ["batch"]
  resources:
  - "cronjobs"
  - "jobs"
  verbs: ["list", "watch"]
- apiGroups: ["bitnami.com"]
  resources:
  - "sealedsecrets"
  verbs: ["list", "watch"]
- apiGroups: ["bootstrap.cluster.x-k8s.io"]
  resources:
  - "kubeadmconfigs"
  - "kubeadmconfigtemplates"
  verbs: ["list", "watch"]
- apiGroups: ["cert-manager.io"]
  resources:
  - "certificaterequests"
  - "certificates"
  - "clusterissuers"
  - "issuers"
  verbs: ["list", "watch"]
- apiGroups: ["certificates.k8s.io"]
  resources:
  - "clustertrustbundles"
  verbs: ["list", "watch"]
- apiGroups: ["cluster.x-k8s.io"]
  resources:
  - "clusterclasses"
  - "clusters"
  - "machinedeployments"
  - "machinehealthchecks"
  - "machinepools"
  - "machines"
  - "machinesets"
  verbs: ["list", "watch"]
- apiGroups: ["controlplane.cluster.x-k8s.io"]
  resources:
  - "kubeadmcontrolplanes"
  - "kubeadmcontrolplanetemplates"
  verbs: ["list", "watch"]
- apiGroups: ["discovery.k8s.io"]
  resources:
  - "endpointslices"
  verbs: ["list", "watch"]
- apiGroups: ["elbv2.k8s.aws"]
  resources:
  - "targetgroupbindings"
  verbs: ["list", "watch"]
- apiGroups: ["eventing.keda.sh"]
  resources:
  - "cloudeventsources"
  - "clustercloudeventsources"
  verbs: ["list", "watch"]
- apiGroups: ["extensions.istio.io"]
  resources:
  - "trafficextensions"
  - "wasmplugins"
  verbs: ["list", "watch"]
- apiGroups: ["external-secrets.io"]
  resources:
  - "clusterexternalsecrets"
  - "clusterpushsecrets"
  - "clustersecretstores"
  - "externalsecrets"
  - "pushsecrets"
  - "secretstores"
  verbs: ["list", "watch"]
- apiGroups: ["flowcontrol.apiserver.k8s.io"]
  resources:
  - "flowschemas"
  - "prioritylevelconfigurations"
  verbs: ["list", "watch"]
- apiGroups: ["gateway.networking.k8s.io"]
  resources:
  - "backendtlspolicies"
  - "gatewayclasses"
  - "gateways"
  - "grpcroutes"
  - "httproutes"
  - "listenersets"
  - "referencegrants"
  - "tcproutes"
  - "tlsroutes"
  - "udproutes"
  verbs: ["list", "watch"]
- apiGroups: ["generators.external-secrets.io"]
  resources:
  - "acraccesstokens"
  - "cloudsmithaccesstokens"
  - "clustergenerators"
  - "ecrauthorizationtokens"
  - "gcraccesstokens"
  - "githubaccesstokens"
  - "gitlabdeploytokens"
  - "grafanas"
  - "mfas"
  - "quayaccesstokens"
  - "stssessiontokens"
  - "vaultdynamicsecrets"
  - "webhooks"
  verbs: ["list", "watch"]
- apiGroups: ["helm.toolkit.fluxcd.io"]
  resources:
  - "helmreleases"
  verbs: ["list", "watch"]
- apiGroups: ["image.toolkit.fluxcd.io"]
  resources:
  - "imagepolicies"
  - "imagerepositories"
  - "imageupdateautomations"
  verbs: ["list", "watch"]
- apiGroups: ["ipam.cluster.x-k8s.io"]
  resources:
  - "globalinclusterippools"
  - "inclusterippools"
  - "ipaddressclaims"
  - "ipaddresses"
  verbs: ["list", "watch"]
- apiGroups: ["keda.sh"]
  resources:
  - "clustertriggerauthentications"
  - "scaledjobs"
  - "scaledobjects"
  - "triggerauthentications"
  verbs: ["list", "watch"]
- apiGroups: ["kustomize.toolkit.fluxcd.io"]
  resources:
  - "kustomizations"
  verbs: ["list", "watch"]
- apiGroups: ["monitoring.coreos.com"]
  resources:
  - "alertmanagerconfigs"
  - "alertmanagers"
  - "podmonitors"
  - "probes"
  - "prometheusagents"
  - "prometheuses"
  - "prometheusrules"
  - "scrapeconfigs"
  - "servicemonitors"
  - "thanosrulers"
  verbs: ["list", "watch"]
- apiGroups: ["networking.istio.io"]
  resources:
  - "destinationrules"
  - "envoyfilters"
  - "gateways"
  - "proxyconfigs"
  - "serviceentries"
  - "sidecars"
  - "virtualservices"
  - "workloadentries"
  verbs: ["list", "watch"]
- apiGroups: ["networking.k8s.io"]
  resources:
  - "ingressclasses"
  - "ingresses"
  - "networkpolicies"
  verbs: ["list", "watch"]
- apiGroups: ["node.k8s.io"]
  resources:
  - "runtimeclasses"
  verbs: ["list", "watch"]
- apiGroups: ["notification.toolkit.fluxcd.io"]
  resources:
  - "alerts"
  - "providers"
  - "receivers"
  verbs: ["list", "watch"]
- apiGroups: ["ops.crossplane.io"]
  resources:
  - "cronoperations"
  - "operations"
  - "watchoperations"
  verbs: ["list", "watch"]
- apiGroups: ["pkg.crossplane.io"]
  resources:
  - "configurationrevisions"
  - "configurations"
  - "deploymentruntimeconfigs"
  - "functionrevisions"
  - "functions"
  - "imageconfigs"
  - "providerrevisions"
  - "providers"
  verbs: ["list", "watch"]
- apiGroups: ["policy"]
  resources:
  - "poddisruptionbudgets"
  verbs: ["list", "watch"]
- apiGroups: ["postgresql.cnpg.io"]
  resources:
  - "backups"
  - "clusterimagecatalogs"
  - "clusters"
  - "databaseroles"
  - "databases"
  - "imagecatalogs"
  - "poolers"
  - "publications"
  - "scheduledbackups"
  - "subscriptions"
  verbs: ["list", "watch"]
- apiGroups: ["protection.crossplane.io"]
  resources:
  - "clusterusages"
  - "usages"
  verbs: ["list", "watch"]
- apiGroups: ["rbac.authorization.k8s.io"]
  resources:
  - "clusterrolebindings"
  - "clusterroles"
  - "rolebindings"
  - "roles"
  verbs: ["list", "watch"]
- apiGroups: ["resource.k8s.io"]
  resources:
  - "deviceclasses"
  - "resourceclaims"
  - "resourceclaimtemplates"
  - "resourceslices"
  verbs: ["list", "watch"]
- apiGroups: ["runtime.cluster.x-k8s.io"]
  resources:
  - "extensionconfigs"
  verbs: ["list", "watch"]
- apiGroups: ["scheduling.k8s.io"]
  resources:
  - "podgroups"
  - "priorityclasses"
  verbs: ["list", "watch"]
- apiGroups: ["secrets-store.csi.x-k8s.io"]
  resources:
  - "secretproviderclasses"
  verbs: ["list", "watch"]
- apiGroups: ["security.istio.io"]
  resources:
  - "authorizationpolicies"
  - "peerauthentications"
  - "requestauthentications"
  verbs: ["list", "watch"]
- apiGroups: ["snapshot.storage.k8s.io"]
  resources:
  - "volumesnapshotclasses"
  - "volumesnapshotcontents"
  - "volumesnapshots"
  verbs: ["list", "watch"]
- apiGroups: ["source.toolkit.fluxcd.io"]
  resources:
  - "buckets"
  - "externalartifacts"
  - "gitrepositories"
  - "helmcharts"
  - "helmrepositories"
  - "ocirepositories"
  verbs: ["list", "watch"]
- apiGroups: ["storage.k8s.io"]
  resources:
  - "csidrivers"
  - "csinodes"
  - "csistoragecapacities"
  - "storageclasses"
  - "volumeattachments"
  - "volumeattributesclasses"
  verbs: ["list", "watch"]
- apiGroups: ["telemetry.istio.io"]
  resources:
  - "telemetries"
  verbs: ["list", "watch"]
# So that `late` can tell an operator's start from a missed wake.
- apiGroups: ["coordination.k8s.io"]
  resources: ["leases"]
  verbs: ["list"]
# For rules as resources. The kinds that those rules need must be granted too: see --watch.
- apiGroups: ["wakegraph.dev"]
  resources: ["rulesets", "clusterrulesets"]
  verbs: ["list", "watch"]
- apiGroups: ["wakegraph.dev"]
  resources: ["rulesets/status", "clusterrulesets/status"]
  verbs: ["patch"]
