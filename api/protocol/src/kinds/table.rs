//! The fixed table of kinds.

mod add_ons;

pub use add_ons::ADD_ONS;

/// A kind that wakegraph knows without asking a cluster.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownKind {
    /// Its API group.
    pub group: &'static str,
    /// Its name.
    pub kind: &'static str,
    /// Its resource name.
    pub plural: &'static str,
    /// kubectl's abbreviations for it.
    pub short_names: &'static [&'static str],
    /// Whether its objects have a namespace.
    pub namespaced: bool,
}

type Text = &'static str;

const fn namespaced(
    group: Text,
    kind: Text,
    plural: Text,
    short_names: &'static [Text],
) -> KnownKind {
    KnownKind { group, kind, plural, short_names, namespaced: true }
}

const fn global(group: Text, kind: Text, plural: Text, short_names: &'static [Text]) -> KnownKind {
    KnownKind { group, kind, plural, short_names, namespaced: false }
}

/// Kubernetes' own kinds, whose group may be left out. Where two share a name, the first has it.
#[rustfmt::skip]
pub const KUBERNETES: &[KnownKind] = &[
    namespaced("", "Binding", "bindings", &[]),
    namespaced("", "ConfigMap", "configmaps", &["cm"]),
    namespaced("", "Endpoints", "endpoints", &["ep"]),
    namespaced("", "Event", "events", &["ev"]),
    namespaced("", "LimitRange", "limitranges", &["limits"]),
    namespaced("", "PersistentVolumeClaim", "persistentvolumeclaims", &["pvc"]),
    namespaced("", "Pod", "pods", &["po"]),
    namespaced("", "PodTemplate", "podtemplates", &[]),
    namespaced("", "ReplicationController", "replicationcontrollers", &["rc"]),
    namespaced("", "ResourceQuota", "resourcequotas", &["quota"]),
    namespaced("", "Secret", "secrets", &[]),
    namespaced("", "Service", "services", &["svc"]),
    namespaced("", "ServiceAccount", "serviceaccounts", &["sa"]),
    global("", "ComponentStatus", "componentstatuses", &["cs"]),
    global("", "Namespace", "namespaces", &["ns"]),
    global("", "Node", "nodes", &["no"]),
    global("", "PersistentVolume", "persistentvolumes", &["pv"]),
    global("admissionregistration.k8s.io", "MutatingAdmissionPolicy", "mutatingadmissionpolicies", &[]),
    global("admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings", &[]),
    global("admissionregistration.k8s.io", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", &[]),
    global("admissionregistration.k8s.io", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", &[]),
    global("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", &[]),
    global("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", &[]),
    global("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", &["crd", "crds"]),
    global("apiregistration.k8s.io", "APIService", "apiservices", &[]),
    namespaced("apps", "ControllerRevision", "controllerrevisions", &[]),
    namespaced("apps", "DaemonSet", "daemonsets", &["ds"]),
    namespaced("apps", "Deployment", "deployments", &["deploy"]),
    namespaced("apps", "ReplicaSet", "replicasets", &["rs"]),
    namespaced("apps", "StatefulSet", "statefulsets", &["sts"]),
    namespaced("autoscaling", "HorizontalPodAutoscaler", "horizontalpodautoscalers", &["hpa"]),
    namespaced("batch", "CronJob", "cronjobs", &["cj"]),
    namespaced("batch", "Job", "jobs", &[]),
    global("certificates.k8s.io", "CertificateSigningRequest", "certificatesigningrequests", &["csr"]),
    global("certificates.k8s.io", "ClusterTrustBundle", "clustertrustbundles", &[]),
    namespaced("coordination.k8s.io", "Lease", "leases", &[]),
    namespaced("discovery.k8s.io", "EndpointSlice", "endpointslices", &[]),
    namespaced("events.k8s.io", "Event", "events", &[]),
    global("flowcontrol.apiserver.k8s.io", "FlowSchema", "flowschemas", &[]),
    global("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration", "prioritylevelconfigurations", &[]),
    namespaced("networking.k8s.io", "Ingress", "ingresses", &["ing"]),
    namespaced("networking.k8s.io", "NetworkPolicy", "networkpolicies", &["netpol"]),
    global("networking.k8s.io", "IngressClass", "ingressclasses", &[]),
    global("networking.k8s.io", "IPAddress", "ipaddresses", &["ip"]),
    global("networking.k8s.io", "ServiceCIDR", "servicecidrs", &[]),
    global("node.k8s.io", "RuntimeClass", "runtimeclasses", &[]),
    namespaced("policy", "PodDisruptionBudget", "poddisruptionbudgets", &["pdb"]),
    namespaced("rbac.authorization.k8s.io", "Role", "roles", &[]),
    namespaced("rbac.authorization.k8s.io", "RoleBinding", "rolebindings", &[]),
    global("rbac.authorization.k8s.io", "ClusterRole", "clusterroles", &[]),
    global("rbac.authorization.k8s.io", "ClusterRoleBinding", "clusterrolebindings", &[]),
    namespaced("resource.k8s.io", "ResourceClaim", "resourceclaims", &[]),
    namespaced("resource.k8s.io", "ResourceClaimTemplate", "resourceclaimtemplates", &[]),
    global("resource.k8s.io", "DeviceClass", "deviceclasses", &[]),
    global("resource.k8s.io", "ResourceSlice", "resourceslices", &[]),
    global("scheduling.k8s.io", "PriorityClass", "priorityclasses", &["pc"]),
    namespaced("storage.k8s.io", "CSIStorageCapacity", "csistoragecapacities", &[]),
    global("storage.k8s.io", "CSIDriver", "csidrivers", &[]),
    global("storage.k8s.io", "CSINode", "csinodes", &[]),
    global("storage.k8s.io", "StorageClass", "storageclasses", &["sc"]),
    global("storage.k8s.io", "VolumeAttachment", "volumeattachments", &[]),
    global("storage.k8s.io", "VolumeAttributesClass", "volumeattributesclasses", &["vac"]),
];
