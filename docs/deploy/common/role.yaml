# Rules do not show every kind that the service may come to watch: an owner reference, a reference
# that chooses its own kind and a dependency that a worker reports can each be of any kind.
# So can what `^owner` leads to, unless its watch has a `kind`.
# `wakegraph status` lists such a kind as forbidden; add it here with --watch KIND.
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
- apiGroups: ["admissionregistration.k8s.io"]
  resources:
  - "mutatingadmissionpolicies"
  - "mutatingadmissionpolicybindings"
  - "mutatingwebhookconfigurations"
  - "validatingadmissionpolicies"
  - "validatingadmissionpolicybindings"
  - "validatingwebhookconfigurations"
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
- apiGroups: ["autoscaling"]
  resources:
  - "horizontalpodautoscalers"
  verbs: ["list", "watch"]
- apiGroups: ["autoscaling.k8s.io"]
  resources:
  - "verticalpodautoscalers"
  verbs: ["list", "watch"]
- apiGroups: ["batch"]
  resources:
  - "cronjobs"
  - "jobs"
  verbs: ["list", "watch"]
- apiGroups: ["certificates.k8s.io"]
  resources:
  - "clustertrustbundles"
  verbs: ["list", "watch"]
- apiGroups: ["discovery.k8s.io"]
  resources:
  - "endpointslices"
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
  - "referencegrants"
  - "tcproutes"
  - "tlsroutes"
  - "udproutes"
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
- apiGroups: ["policy"]
  resources:
  - "poddisruptionbudgets"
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
  verbs: ["list", "watch"]
- apiGroups: ["scheduling.k8s.io"]
  resources:
  - "priorityclasses"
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
