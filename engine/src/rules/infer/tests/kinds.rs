//! Which fields are references, and to what.

use super::*;

/// Checks the summary of each spec of a `Backup`, beside the kinds in `others`.
#[track_caller]
fn check(others: &str, cases: &[(&str, &str)]) {
    let found = |spec| summary(&inferred(&schema("Backup", spec), others));
    let wrong = cases.iter().filter(|(spec, expected)| found(spec) != *expected);
    let wrong = Vec::from_iter(wrong.map(|(spec, _)| format!("{spec}\n  gave: {}", found(spec))));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_fields_name_gives_one_of_kubernetes_kinds() {
    check(
        "",
        &[
            ("tlsSecretName: ~", "tlsSecretName Secret"),
            ("admin_password_secret: ~", "admin_password_secret Secret"),
            ("configMaps: [~]", "configMaps[] ConfigMap"),
            ("authSecretRef: {name: ~}", "authSecretRef.name Secret"),
            ("users: {$values: {secretRef: {name: ~}}}", "users.*.secretRef.name Secret"),
            ("sourcePVC: ~", "sourcePVC PersistentVolumeClaim"),
            ("persistence: {existingClaim: ~}", "persistence.existingClaim PersistentVolumeClaim"),
            ("storage: {class: ~}", "storage.class StorageClass"),
            ("gateway: {priorityClassName: ~}", "gateway.priorityClassName PriorityClass"),
            ("backend: {serviceName: ~, servicePort: 1}", "backend.serviceName Service"),
            ("tls: {secret: ~}", "tls.secret Secret?"),
        ],
    );
}

#[test]
fn a_description_gives_the_kind() {
    check(
        "Cluster",
        &[
            ("ca: CA is the name of the ConfigMap that holds the bundle.", "ca ConfigMap"),
            ("ca: 'If set, the name of a secret with the bundle.'", "ca Secret"),
            ("ca: Name of a Secret or ConfigMap.", "ca ConfigMap?, ca Secret?"),
            ("db: DB refers to a Cluster resource. Its Secret is read.", "db Cluster"),
            (
                "to: {name: Name of the Kubernetes configmap being used., key: ~}",
                "to.name ConfigMap",
            ),
            ("file: The name of the key in the Secret.", ""),
            ("title: Defaults to the name of the Secret.", ""),
            ("domain: The DNS name of the Service.", ""),
        ],
    );
}

#[test]
fn kubernetes_types_are_known_by_their_shape() {
    let container = "name: ~, stdinOnce: true, terminationMessagePolicy: ~,
        env: [{name: ~, value: ~, valueFrom: {configMapKeyRef: {name: ~, key: ~}}}],
        envFrom: [{secretRef: {name: ~}}], volumeMounts: [{name: ~}]";
    let volume =
        "name: ~, awsElasticBlockStore: {volumeID: ~}, rbd: {pool: ~, secretRef: {name: ~}},
        persistentVolumeClaim: {claimName: ~}";
    check(
        "Pool Volume",
        &[
            (
                &format!("containers: [{{{container}}}], nodeName: ~, shareProcessNamespace: true"),
                "containers[].envFrom[].secretRef.name Secret, \
                 containers[].env[].valueFrom.configMapKeyRef.name ConfigMap, nodeName Node",
            ),
            (
                &format!("volumes: [{{{volume}}}]"),
                "volumes[].persistentVolumeClaim.claimName PersistentVolumeClaim, \
                 volumes[].rbd.secretRef.name Secret",
            ),
            ("pvc: {accessModes: [~], volumeName: ~}", "pvc.volumeName PersistentVolume"),
            ("password: {name: ~, key: ~, optional: true}", "password.name Secret"),
            ("pool: {name: ~, key: The key to select.}", "pool.name ConfigMap"),
            (
                "pod: {podAntiAffinity: {weight: 1}, replicas: 1, image: ~, serviceAccountName: ~}",
                "pod.serviceAccountName ServiceAccount",
            ),
            (
                "envFrom: [{$x-kubernetes-preserve-unknown-fields: true}]",
                "envFrom[].configMapRef.name ConfigMap, envFrom[].secretRef.name Secret",
            ),
        ],
    );
}

#[test]
fn an_operators_own_kinds_are_found_by_the_ends_of_their_names() {
    check(
        "Cluster StoragePool Project.example.com Vault.other.org CertIssuer.other.org",
        &[
            ("clusterName: The name of the Cluster to back up.", "clusterName Cluster"),
            ("clusterName: ~", "clusterName Cluster?"),
            ("poolRef: {name: ~}", "poolRef.name StoragePool"),
            ("projectRef: {name: ~}", "projectRef.name Project.example.com"),
            ("dependsOn: [{name: ~, namespace: ~}]", "dependsOn[].name Backup"),
            ("certIssuerRef: {name: ~}", "certIssuerRef.name CertIssuer.other.org"),
            ("vaultRef: {name: ~}", ""),
            ("threadPoolRef: {name: ~}", ""),
        ],
    );
}

#[test]
fn a_name_that_two_kinds_fit_equally_gives_no_edge() {
    check("NodePool AddressPool", &[("poolRef: {name: ~}", "")]);
}

#[test]
fn another_operators_kind_does_not_take_a_secret() {
    check("PushSecret.other.org", &[("pushSecret: ~", "pushSecret Secret")]);
    check("PushSecret", &[("pushSecretName: ~", "pushSecretName PushSecret")]);
}

#[test]
fn strings_that_only_resemble_names_give_no_edge() {
    check(
        "User Database Cluster",
        &[
            ("secretName: The name of the secret in AWS Secrets Manager.", ""),
            ("awsSecretManager: {secrets: [{name: ~, version: ~}]}", ""),
            ("oauth: {clientSecret: The client secret.}", ""),
            ("oauth: {clientId: ~, secret: ~}", ""),
            ("userName: The name of the user., database: ~", ""),
            ("users: [{name: The name of the user.}]", ""),
            ("backupName: ~, externalClusterName: ~", ""),
            ("s3: {bucket: ~, storageClass: ~}", ""),
            ("gcpServiceAccount: ~", ""),
            ("tracing: {serviceName: The service name to use in tracing., port: 1}", ""),
            ("quota: {configMaps: The total number of them.}", ""),
            ("secretName: {$enum: [a, b]}, secretNamespace: ~, secretKey: ~", ""),
            ("ignoreDifferences: [{group: ~, kind: ~, name: ~}]", ""),
            ("template: {status: {secretName: ~}}", ""),
        ],
    );
}

#[test]
fn references_between_cloud_resources_name_custom_kinds() {
    let policy = "policy: {resolve: ~}";
    check(
        "ServiceAccount Subnet ProviderConfig.example.com",
        &[
            (
                &format!(
                    "forProvider: {{serviceAccount: ~, serviceAccountRef: {{name: ~, {policy}}}}}"
                ),
                "forProvider.serviceAccountRef.name ServiceAccount",
            ),
            (
                &format!("providerConfigRef: {{name: ~, {policy}}}"),
                "providerConfigRef.name ProviderConfig.example.com",
            ),
            ("subnetIdRefs: [{from: {name: ~}}]", "subnetIdRefs[].from.name Subnet"),
            ("forProvider: {subnetName: ~, secretName: ~}", ""),
        ],
    );
    let managed = schema("Backup", &format!("serviceAccountRef: {{name: ~, {policy}}}"));
    let to = &inferred(&managed, "ServiceAccount")[0].document["to"];
    assert_eq!(to, "ServiceAccount.db.example.com");
}

#[test]
fn a_kind_field_gives_an_edge_type_for_each_kind_that_it_lists() {
    check(
        "Issuer ClusterIssuer",
        &[
            (
                "from: {name: ~, kind: {$enum: [Secret, Issuer]}}",
                "from.name Issuer, from.name Secret",
            ),
            (
                "ca: {name: ~, type: {$enum: [Secret, ConfigMap]}}",
                "ca.name ConfigMap, ca.name Secret",
            ),
            ("to: {name: ~, group: ~, kind: {$default: Service}}", "to.name *, to.name Service"),
            ("target: {name: ~, apiVersion: ~, kind: ~}", "target.name *"),
            (
                "issuerRef: {name: ~, group: ~, kind: ~}",
                "issuerRef.name *, issuerRef.name ClusterIssuer, issuerRef.name Issuer",
            ),
            ("of: {apiVersion: ~, kind: ~, resourceRef: {name: ~}}", "of.resourceRef.name *"),
            ("plugin: {name: ~, kind: {$enum: [input, output]}}", ""),
        ],
    );
}

#[test]
fn what_is_created_is_made() {
    check(
        "",
        &[
            ("secretName: The name of the Secret to create.", "secretName Secret!"),
            ("writeConnectionSecretToRef: {name: ~}", "writeConnectionSecretToRef.name Secret!"),
            ("secretName: The name of the Secret to create users from.", "secretName Secret"),
        ],
    );
}

#[test]
fn a_selector_selects_the_kind_in_its_name_or_description() {
    let labels = "matchLabels: {$values: ~}, matchExpressions: [{key: ~}]";
    check(
        "Cluster",
        &[
            (&format!("clusterSelector: {{{labels}}}"), "clusterSelector Cluster"),
            (
                &format!("selector: {{$description: Selects the Pods to copy., {labels}}}"),
                "selector Pod",
            ),
            (&format!("namespaceSelector: {{{labels}}}"), "namespaceSelector Namespace"),
            (
                &format!("podSelector: {{{labels}}}, namespaceSelector: {{{labels}}}"),
                "podSelector Pod",
            ),
            (&format!("affinity: {{podSelector: {{{labels}}}}}"), ""),
            (
                &format!("selector: {{$description: Selects Pods., {labels}}}, template: {{a: 1}}"),
                "",
            ),
            ("nodeSelector: {$values: ~}", ""),
        ],
    );
}
