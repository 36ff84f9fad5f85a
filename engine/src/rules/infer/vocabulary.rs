//! The words to which inference gives a meaning.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::words::singulars;
use crate::model::Str;

/// A set of words.
pub(super) struct Words(LazyLock<HashSet<&'static str>>);

impl Words {
    pub(super) fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub(super) fn has_singular(&self, word: &str) -> bool {
        singulars(word).any(|it| self.has(&it))
    }

    pub(super) fn has_any(&self, words: &[Str]) -> bool {
        words.iter().any(|word| self.has(word))
    }
}

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident = $text:literal;)*) => {$(
        $(#[$doc])*
        pub(super) static $name: Words = Words(LazyLock::new(|| $text.split_whitespace().collect()));
    )*};
}

words! {
    /// What may come before a noun phrase, and says nothing.
    FILLER = "a an the this these its it it's their your our one any each some optional optionally
        required immutable deprecated specify set define provide use an existing specific given
        single particular another typically usually either more local corresponding referenced
        additional valid only also";

    /// Verbs that link a field's name to what it is.
    LINKING = "is are be defines specifies holds contains represents indicates sets provides
        configures identifies describes lists allows gives denotes stores must should can may
        takes determines declares";

    /// Verbs whose object is what the field refers to.
    REFERRING = "refers refer references referencing points pointing selects names";

    /// What ends a noun phrase.
    BREAK = "of to in for with within from on at by as into under inside over via per without that
        which where when whose who if and or but not will would shall has have does do used use
        named called e.g i.e eg such like this these a an the it its you we whether than so
        containing holding storing having being";

    /// Nouns that follow a kind, and say that it is one.
    OBJECT = "resource resources object objects cr crs crd crds";

    KUBERNETES = "kubernetes k8s kube";

    /// Nouns whose `of` leads to their items.
    COLLECTION = "list lists array set slice collection sequence map";

    /// Systems outside Kubernetes that have secrets, accounts and clusters of their own.
    OUTSIDE = "aws amazon gcp google googleapis gcs azure iam arn s3 vault keyvault secretsmanager
        alibaba alibabacloud oci ibm kerberos ldap email";

    /// Words in the group of a CRD that mirrors a cloud's API.
    CLOUD = "aws amazonaws gcp google azure alibabacloud";

    /// What servers hold. An operator may have kinds for them, but a string names the thing in the
    /// server, which need not have an object or share its name.
    TENANT = "user database topic queue exchange vhost bucket role schema table stream index group
        realm publication subscription consumer collection keyspace image community alias team";

    /// Names of fields that mean the same wherever they are.
    KUBERNETES_FIELDS = "serviceAccountName priorityClassName runtimeClassName storageClassName
        ingressClassName imagePullSecret imagePullSecrets";

    /// Qualifiers after which a `secret` is a value, and not an object.
    LITERAL = "client shared app application api consumer key access signing hmac jwt webhook cookie
        session totp oauth oauth2 oidc radius corp integration allowed denied";

    /// Words near which a `claim` is a PersistentVolumeClaim.
    VOLUME = "volume volumes pvc existing persistence persistent storage";

    /// What Secrets hold.
    CREDENTIAL = "credential credentials creds password passwords passphrase token tokens auth
        authentication cert certs certificate certificates tls ssl key keys keystore truststore
        keytab kubeconfig license username secret secrets";

    /// Qualifiers that say which object is meant, and leave the kind as it is.
    ROLE = "source target default parent existing destination primary secondary owner owning from to
        base backend upstream stable canary active preview referenced dest src child associated local";

    /// Qualifiers after which a `service` is one of Kubernetes'.
    SERVICE_ROLE = "stable canary active preview root headless governing backend target publish";

    /// The last words of fields that hold something other than a name.
    VALUE = "url urls uri uris path paths id ids uid uuid type types mode key keys port ports time
        timeout interval period duration version versions format prefix suffix regex regexp pattern
        expression file files dir directory address addresses ip ips cidr cidrs host hosts hostname
        arn arns label labels annotation annotations value values size level namespace namespaces
        kind kinds method scheme protocol tag tags reason message description args command
        header headers selector query data field fields ttl region email suffixes strategy
        endpoint";

    /// What a description may call a string that is no name, whatever the field is called.
    NOT_A_NAME = "number count amount email url path id identifier arn value";

    /// Fields whose items pick objects out, or describe them, without depending on them.
    MATCHING = "ignore ignored exclude excluded excludes exclusions blacklist whitelist denylist
        allowlist owned";

    /// Fields that a reference may have beside its name.
    REFERENCE_PARTS = "name namespace key keys optional items defaultMode port uid kind group apiGroup
        apiVersion version resourceVersion fieldPath sectionName type policy external";

    /// Kubernetes' kinds whose names mean little else.
    DISTINCT_KINDS = "Secret ConfigMap ServiceAccount PersistentVolumeClaim PersistentVolume
        StorageClass PriorityClass RuntimeClass IngressClass VolumeAttributesClass
        VolumeSnapshotClass GatewayClass ClusterTrustBundle ResourceClaim ResourceClaimTemplate";

    /// Kubernetes' kinds that a field's name or description may mean. The rest need a kind field.
    COMMON_KINDS = "Service Node Pod Deployment StatefulSet DaemonSet Job CronJob Ingress Role
        ClusterRole VolumeSnapshot VolumeSnapshotContent Gateway HTTPRoute Namespace";

    /// Domains under which unrelated projects have their groups.
    SHARED_DOMAINS = "k8s x-k8s github coreos openshift google co com";

    /// Parts of Kubernetes' types that hold no dependency.
    INERT = "affinity nodeAffinity podAffinity podAntiAffinity topologySpreadConstraints tolerations
        securityContext podSecurityContext livenessProbe readinessProbe startupProbe volumeMounts
        volumeDevices dnsConfig hostAliases schedulingGates readinessGates downwardAPI fieldRef
        resourceFieldRef fileKeyRef ownerReferences managedFields matchExpressions matchLabels
        labels annotations httpHeaders";
}
