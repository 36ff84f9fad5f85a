# external-secrets.

# Stores. A reference without a kind is to a SecretStore.
- &store
  kind: EdgeType
  name: externalsecret-secretstore.external-secrets.io
  from: ExternalSecret.external-secrets.io
  to: SecretStore.external-secrets.io
  ref:
  - path: spec.secretStoreRef
    as: &store-ref {name: name, kind: [kind, {value: SecretStore}]}
  - {path: "spec.*[].sourceRef.storeRef", as: *store-ref}
- {<<: *store, name: externalsecret-clustersecretstore.external-secrets.io, to: ClusterSecretStore.external-secrets.io}
- &push-store
  <<: *store
  name: pushsecret-secretstore.external-secrets.io
  from: PushSecret.external-secrets.io
  ref:
  - {path: "spec.secretStoreRefs[]", as: *store-ref}
  - {path: "spec.dataTo[].storeRef", as: *store-ref}
- {<<: *push-store, name: pushsecret-clustersecretstore.external-secrets.io, to: ClusterSecretStore.external-secrets.io}
- kind: EdgeType
  name: pushsecret-selects-secretstore.external-secrets.io
  from: PushSecret.external-secrets.io
  to: SecretStore.external-secrets.io
  selector:
    if: spec.secretStoreRefs[].labelSelector
    cel: >-
      self.spec.secretStoreRefs.filter(r, has(r.labelSelector) && r.?kind.orValue('') != 'ClusterSecretStore')
      .map(r, r.labelSelector)
- kind: EdgeType
  name: pushsecret-selects-clustersecretstore.external-secrets.io
  from: PushSecret.external-secrets.io
  to: ClusterSecretStore.external-secrets.io
  selector: spec.secretStoreRefs[kind=ClusterSecretStore].labelSelector

# The target is named after the ExternalSecret by default. Merge and None create nothing.
- kind: EdgeType
  name: externalsecret-makes-secret.external-secrets.io
  from:
    kind: ExternalSecret.external-secrets.io
    where: "!(self.?spec.?target.?creationPolicy.orValue('') in ['Merge', 'None'])"
  to: Secret
  makes: true
  ref:
  - &target
    path: .
    as:
      name: [spec.target.name, metadata.name]
      apiVersion: spec.target.manifest.apiVersion
      kind: spec.target.manifest.kind
- kind: EdgeType
  name: externalsecret-makes-object.external-secrets.io
  from:
    kind: ExternalSecret.external-secrets.io
    where: >-
      self.?spec.?target.?manifest.?kind.orValue('Secret') != 'Secret'
      && !(self.spec.target.?creationPolicy.orValue('') in ['Merge', 'None'])
  makes: true
  ref: [*target]
- kind: EdgeType
  name: externalsecret-secret.external-secrets.io
  from: ExternalSecret.external-secrets.io
  to: Secret
  ref:
  - spec.target.template.templateFrom[].secret
  - if: spec.target.creationPolicy
    cel: >-
      [self.spec.target].filter(t, t.creationPolicy == 'Merge' && !has(t.manifest))
      .map(t, {'name': t.?name.orValue(self.metadata.name), 'optional': true})
- kind: EdgeType
  name: externalsecret-configmap.external-secrets.io
  from: ExternalSecret.external-secrets.io
  to: ConfigMap
  ref:
  - spec.target.template.templateFrom[].configMap
- kind: EdgeType
  name: externalsecret-object.external-secrets.io
  from: ExternalSecret.external-secrets.io
  ref:
  - path: spec.*[].sourceRef.generatorRef
    as: &generator {name: name, kind: kind, apiVersion: [apiVersion, {value: generators.external-secrets.io/v1alpha1}]}

- kind: EdgeType
  name: pushsecret-secret.external-secrets.io
  from: PushSecret.external-secrets.io
  to: Secret
  ref:
  - spec.selector.secret.name
  - spec.template.templateFrom[].secret
- kind: EdgeType
  name: pushsecret-selects-secret.external-secrets.io
  from: PushSecret.external-secrets.io
  to: Secret
  selector: spec.selector.secret.selector
- kind: EdgeType
  name: pushsecret-configmap.external-secrets.io
  from: PushSecret.external-secrets.io
  to: ConfigMap
  ref:
  - spec.template.templateFrom[].configMap
- kind: EdgeType
  name: pushsecret-object.external-secrets.io
  from: PushSecret.external-secrets.io
  ref:
  - {path: spec.selector.generatorRef, as: *generator}

# These two copy a template into the namespaces that they select, which may be none. So what the
# template names in its own namespace may be in any, and is optional.
- kind: EdgeType
  name: clusterexternalsecret-namespace.external-secrets.io
  from: ClusterExternalSecret.external-secrets.io
  to: Namespace
  selector:
  - spec.namespaceSelector
  - spec.namespaceSelectors[]
  - if: spec.namespaces
    cel: "{'matchExpressions': [{'key': 'kubernetes.io/metadata.name', 'operator': 'In', 'values': self.spec.namespaces}]}"
- kind: EdgeType
  name: clusterexternalsecret-makes-externalsecret.external-secrets.io
  from: ClusterExternalSecret.external-secrets.io
  to: ExternalSecret.external-secrets.io
  makes: true
  ref:
  - {path: ., as: {name: [spec.externalSecretName, metadata.name]}}
- kind: EdgeType
  name: clusterexternalsecret-makes-secret.external-secrets.io
  from:
    kind: ClusterExternalSecret.external-secrets.io
    where: "!(self.?spec.?externalSecretSpec.?target.?creationPolicy.orValue('') in ['Merge', 'None'])"
  to: Secret
  makes: true
  ref:
  - path: .
    as:
      name: [spec.externalSecretSpec.target.name, spec.externalSecretName, metadata.name]
      kind: spec.externalSecretSpec.target.manifest.kind
- &clusterexternalsecret
  kind: EdgeType
  name: clusterexternalsecret-clustersecretstore.external-secrets.io
  from: ClusterExternalSecret.external-secrets.io
  to: ClusterSecretStore.external-secrets.io
  ref:
  - {path: spec.externalSecretSpec.secretStoreRef, as: *store-ref}
  - {path: "spec.externalSecretSpec.*[].sourceRef.storeRef", as: *store-ref}
- {<<: *clusterexternalsecret, name: clusterexternalsecret-secretstore.external-secrets.io, to: SecretStore.external-secrets.io, optional: true}
- kind: EdgeType
  name: clusterexternalsecret-secret.external-secrets.io
  from: ClusterExternalSecret.external-secrets.io
  to: Secret
  optional: true
  ref:
  - spec.externalSecretSpec.target.template.templateFrom[].secret
- kind: EdgeType
  name: clusterexternalsecret-configmap.external-secrets.io
  from: ClusterExternalSecret.external-secrets.io
  to: ConfigMap
  optional: true
  ref:
  - spec.externalSecretSpec.target.template.templateFrom[].configMap
- kind: EdgeType
  name: clusterexternalsecret-object.external-secrets.io
  from: ClusterExternalSecret.external-secrets.io
  optional: true
  ref:
  - {path: "spec.externalSecretSpec.*[].sourceRef.generatorRef", as: *generator}

- kind: EdgeType
  name: clusterpushsecret-namespace.external-secrets.io
  from: ClusterPushSecret.external-secrets.io
  to: Namespace
  selector:
  - spec.namespaceSelectors[]
- kind: EdgeType
  name: clusterpushsecret-makes-pushsecret.external-secrets.io
  from: ClusterPushSecret.external-secrets.io
  to: PushSecret.external-secrets.io
  makes: true
  ref:
  - {path: ., as: {name: [spec.pushSecretName, metadata.name]}}
- &clusterpushsecret
  kind: EdgeType
  name: clusterpushsecret-clustersecretstore.external-secrets.io
  from: ClusterPushSecret.external-secrets.io
  to: ClusterSecretStore.external-secrets.io
  ref:
  - {path: "spec.pushSecretSpec.secretStoreRefs[]", as: *store-ref}
  - {path: "spec.pushSecretSpec.dataTo[].storeRef", as: *store-ref}
- {<<: *clusterpushsecret, name: clusterpushsecret-secretstore.external-secrets.io, to: SecretStore.external-secrets.io, optional: true}
- kind: EdgeType
  name: clusterpushsecret-secret.external-secrets.io
  from: ClusterPushSecret.external-secrets.io
  to: Secret
  optional: true
  ref:
  - spec.pushSecretSpec.selector.secret.name
  - spec.pushSecretSpec.template.templateFrom[].secret
- kind: EdgeType
  name: clusterpushsecret-configmap.external-secrets.io
  from: ClusterPushSecret.external-secrets.io
  to: ConfigMap
  optional: true
  ref:
  - spec.pushSecretSpec.template.templateFrom[].configMap
- kind: EdgeType
  name: clusterpushsecret-object.external-secrets.io
  from: ClusterPushSecret.external-secrets.io
  optional: true
  ref:
  - {path: spec.pushSecretSpec.selector.generatorRef, as: *generator}

# The providers' credentials. A path ends in `name` where its `*` can also meet text.
- kind: EdgeType
  name: secretstore-secret.external-secrets.io
  from: SecretStore.external-secrets.io
  to: Secret
  ref:
  - spec.provider.*.accessKey.secretRef
  - spec.provider.*.accessToken.secretRef
  - spec.provider.*.apiKey.secretRef
  - spec.provider.*.clientId.secretRef
  - spec.provider.*.clientSecret.secretRef
  - spec.provider.*.password.secretRef
  - spec.provider.*.secretKey.secretRef
  - spec.provider.*.token.secretRef
  - spec.provider.*.username.secretRef
  - spec.provider.*.auth.*.secretRef
  - spec.provider.*.auth.*.secretRef.*.name
  - spec.provider.*.auth.secretRef.*.name
  - spec.provider.*.auth.*.roleRef
  - spec.provider.*.auth.cert.clientCert
  - spec.provider.*.auth.cert.clientKey
  - spec.provider.*.auth.token.bearerToken
  - spec.provider.*.auth.tokenSecretRef
  - spec.provider.*.auth.authorizedKeySecretRef
  - spec.provider.*.authRef
  - spec.provider.*.caProvider.certSecretRef
  - spec.provider.akeyless.authSecretRef.kubernetesAuth.secretRef
  - spec.provider.akeyless.authSecretRef.secretRef.*
  - spec.provider.azurekv.authSecretRef.*
  - spec.provider.beyondtrustworkloadcredentials.auth.apikey.token
  - spec.provider.conjur.auth.apikey.apiKeyRef
  - spec.provider.conjur.auth.apikey.userRef
  - spec.provider.conjur.auth.cert.clientCertRef
  - spec.provider.conjur.auth.cert.clientKeyRef
  - spec.provider.gcpsm.auth.workloadIdentityFederation.awsSecurityCredentials.awsCredentialsSecretRef
  - spec.provider.github.auth.privateKey
  - spec.provider.gitlab.auth.SecretRef.*
  - spec.provider.infisical.auth.*.*
  - spec.provider.nebiusmysterybox.auth.serviceAccountCredsSecretRef
  - spec.provider.onboardbase.auth.*
  - spec.provider.onepasswordSDK.auth.serviceAccountSecretRef
  - spec.provider.ovh.auth.mtls.certSecretRef
  - spec.provider.ovh.auth.mtls.keySecretRef
  - spec.provider.ovh.auth.token.tokenSecretRef
  - spec.provider.passbolt.auth.*
  - spec.provider.senhasegura.auth.clientSecretSecretRef
  - spec.provider.vault.tls.*
  - spec.provider.webhook.auth.ntlm.*
  - spec.provider.webhook.secrets[].secretRef
  - &not-secrets
    - {if: "spec.provider.webhook.secrets[].name", cel: "[]"}  # a template's variable
    - {if: spec.provider.crd.whitelist, cel: "[]"}  # patterns
  - path: spec.provider.*.caProvider
    as: &ca {name: name, kind: type}
  - {path: spec.provider.*.server.caProvider, as: *ca}
  - {path: spec.provider.ovh.auth.mtls.caProvider, as: *ca}
- kind: EdgeType
  name: secretstore-configmap.external-secrets.io
  from: SecretStore.external-secrets.io
  to: ConfigMap
  ref:
  - spec.provider.gcpsm.auth.workloadIdentityFederation.credConfig
  - {path: spec.provider.*.caProvider, as: *ca}
  - {path: spec.provider.*.server.caProvider, as: *ca}
  - {path: spec.provider.ovh.auth.mtls.caProvider, as: *ca}
- kind: EdgeType
  name: secretstore-serviceaccount.external-secrets.io
  from: SecretStore.external-secrets.io
  to: ServiceAccount
  ref:
  - spec.provider.*.serviceAccountRef
  - spec.provider.*.authSecretRef.serviceAccountRef
  - spec.provider.*.authSecretRef.*.serviceAccountRef
  - spec.provider.*.auth.serviceAccount
  - spec.provider.*.auth.*.serviceAccountRef
  - spec.provider.*.auth.*.*.serviceAccountRef

# The same for a ClusterSecretStore. A reference without a namespace is looked up beside each
# ExternalSecret, so it is optional: only `true` makes an edge optional, and a namespace is not that.
- kind: EdgeType
  name: clustersecretstore-secret.external-secrets.io
  from: ClusterSecretStore.external-secrets.io
  to: Secret
  ref:
  - path: spec.provider.*.accessKey.secretRef
    as: &anywhere {name: name, namespace: namespace, optional: [namespace, {value: true}]}
  - {path: spec.provider.*.accessToken.secretRef, as: *anywhere}
  - {path: spec.provider.*.apiKey.secretRef, as: *anywhere}
  - {path: spec.provider.*.clientId.secretRef, as: *anywhere}
  - {path: spec.provider.*.clientSecret.secretRef, as: *anywhere}
  - {path: spec.provider.*.password.secretRef, as: *anywhere}
  - {path: spec.provider.*.secretKey.secretRef, as: *anywhere}
  - {path: spec.provider.*.token.secretRef, as: *anywhere}
  - {path: spec.provider.*.username.secretRef, as: *anywhere}
  - {path: spec.provider.*.auth.*.secretRef, as: *anywhere}
  - {path: spec.provider.*.auth.*.secretRef.*, as: *anywhere}
  - {path: spec.provider.*.auth.secretRef.*, as: *anywhere}
  - {path: spec.provider.*.auth.*.roleRef, as: *anywhere}
  - {path: spec.provider.*.auth.cert.clientCert, as: *anywhere}
  - {path: spec.provider.*.auth.cert.clientKey, as: *anywhere}
  - {path: spec.provider.*.auth.token.bearerToken, as: *anywhere}
  - {path: spec.provider.*.auth.tokenSecretRef, as: *anywhere}
  - {path: spec.provider.*.auth.authorizedKeySecretRef, as: *anywhere}
  - {path: spec.provider.*.authRef, as: *anywhere}
  - {path: spec.provider.*.caProvider.certSecretRef, as: *anywhere}
  - {path: spec.provider.akeyless.authSecretRef.kubernetesAuth.secretRef, as: *anywhere}
  - {path: spec.provider.akeyless.authSecretRef.secretRef.*, as: *anywhere}
  - {path: spec.provider.azurekv.authSecretRef.*, as: *anywhere}
  - {path: spec.provider.beyondtrustworkloadcredentials.auth.apikey.token, as: *anywhere}
  - {path: spec.provider.conjur.auth.apikey.apiKeyRef, as: *anywhere}
  - {path: spec.provider.conjur.auth.apikey.userRef, as: *anywhere}
  - {path: spec.provider.conjur.auth.cert.clientCertRef, as: *anywhere}
  - {path: spec.provider.conjur.auth.cert.clientKeyRef, as: *anywhere}
  - {path: spec.provider.gcpsm.auth.workloadIdentityFederation.awsSecurityCredentials.awsCredentialsSecretRef, as: *anywhere}
  - {path: spec.provider.github.auth.privateKey, as: *anywhere}
  - {path: spec.provider.gitlab.auth.SecretRef.*, as: *anywhere}
  - {path: spec.provider.infisical.auth.*.*, as: *anywhere}
  - {path: spec.provider.nebiusmysterybox.auth.serviceAccountCredsSecretRef, as: *anywhere}
  - {path: spec.provider.onboardbase.auth.*, as: *anywhere}
  - {path: spec.provider.onepasswordSDK.auth.serviceAccountSecretRef, as: *anywhere}
  - {path: spec.provider.ovh.auth.mtls.certSecretRef, as: *anywhere}
  - {path: spec.provider.ovh.auth.mtls.keySecretRef, as: *anywhere}
  - {path: spec.provider.ovh.auth.token.tokenSecretRef, as: *anywhere}
  - {path: spec.provider.passbolt.auth.*, as: *anywhere}
  - {path: spec.provider.senhasegura.auth.clientSecretSecretRef, as: *anywhere}
  - {path: spec.provider.vault.tls.*, as: *anywhere}
  - {path: spec.provider.webhook.auth.ntlm.*, as: *anywhere}
  - {path: "spec.provider.webhook.secrets[].secretRef", as: *anywhere}
  - *not-secrets
  - path: spec.provider.*.caProvider
    as: &cluster-ca {name: name, namespace: namespace, kind: type}
  - {path: spec.provider.*.server.caProvider, as: *cluster-ca}
  - {path: spec.provider.ovh.auth.mtls.caProvider, as: *cluster-ca}
- kind: EdgeType
  name: clustersecretstore-configmap.external-secrets.io
  from: ClusterSecretStore.external-secrets.io
  to: ConfigMap
  ref:
  - {path: spec.provider.gcpsm.auth.workloadIdentityFederation.credConfig, as: *anywhere}
  - {path: spec.provider.*.caProvider, as: *cluster-ca}
  - {path: spec.provider.*.server.caProvider, as: *cluster-ca}
  - {path: spec.provider.ovh.auth.mtls.caProvider, as: *cluster-ca}
- kind: EdgeType
  name: clustersecretstore-serviceaccount.external-secrets.io
  from: ClusterSecretStore.external-secrets.io
  to: ServiceAccount
  ref:
  - {path: spec.provider.*.serviceAccountRef, as: *anywhere}
  - {path: spec.provider.*.authSecretRef.serviceAccountRef, as: *anywhere}
  - {path: spec.provider.*.authSecretRef.*.serviceAccountRef, as: *anywhere}
  - {path: spec.provider.*.auth.serviceAccount, as: *anywhere}
  - {path: spec.provider.*.auth.*.serviceAccountRef, as: *anywhere}
  - {path: spec.provider.*.auth.*.*.serviceAccountRef, as: *anywhere}
- kind: EdgeType
  name: clustersecretstore-namespace.external-secrets.io
  from: ClusterSecretStore.external-secrets.io
  to: Namespace
  selector: spec.conditions[].namespaceSelector

# Generators.
- &generator-secret
  kind: EdgeType
  name: acraccesstoken-secret.generators.external-secrets.io
  from: ACRAccessToken.generators.external-secrets.io
  to: Secret
  ref:
  - spec.auth.secretRef.*
  - spec.auth.*.secretRef
  - spec.auth.servicePrincipal.secretRef.*
  - spec.auth.workloadIdentityFederation.awsSecurityCredentials.awsCredentialsSecretRef
- {<<: *generator-secret, name: ecrauthorizationtoken-secret.generators.external-secrets.io, from: ECRAuthorizationToken.generators.external-secrets.io}
- {<<: *generator-secret, name: gcraccesstoken-secret.generators.external-secrets.io, from: GCRAccessToken.generators.external-secrets.io}
- {<<: *generator-secret, name: githubaccesstoken-secret.generators.external-secrets.io, from: GithubAccessToken.generators.external-secrets.io}
- {<<: *generator-secret, name: gitlabdeploytoken-secret.generators.external-secrets.io, from: GitlabDeployToken.generators.external-secrets.io}
- {<<: *generator-secret, name: stssessiontoken-secret.generators.external-secrets.io, from: STSSessionToken.generators.external-secrets.io}
- &generator-account
  kind: EdgeType
  name: acraccesstoken-serviceaccount.generators.external-secrets.io
  from: ACRAccessToken.generators.external-secrets.io
  to: ServiceAccount
  ref:
  - spec.serviceAccountRef
  - spec.auth.*.serviceAccountRef
- {<<: *generator-account, name: cloudsmithaccesstoken-serviceaccount.generators.external-secrets.io, from: CloudsmithAccessToken.generators.external-secrets.io}
- {<<: *generator-account, name: ecrauthorizationtoken-serviceaccount.generators.external-secrets.io, from: ECRAuthorizationToken.generators.external-secrets.io}
- {<<: *generator-account, name: gcraccesstoken-serviceaccount.generators.external-secrets.io, from: GCRAccessToken.generators.external-secrets.io}
- {<<: *generator-account, name: quayaccesstoken-serviceaccount.generators.external-secrets.io, from: QuayAccessToken.generators.external-secrets.io}
- {<<: *generator-account, name: stssessiontoken-serviceaccount.generators.external-secrets.io, from: STSSessionToken.generators.external-secrets.io}
- kind: EdgeType
  name: grafana-secret.generators.external-secrets.io
  from: Grafana.generators.external-secrets.io
  to: Secret
  ref:
  - spec.auth.basic.password
  - spec.auth.token
  - {if: spec.serviceAccount, cel: "[]"}  # an account in Grafana
- kind: EdgeType
  name: mfa-secret.generators.external-secrets.io
  from: MFA.generators.external-secrets.io
  to: Secret
  ref:
  - spec.secret
- kind: EdgeType
  name: webhook-secret.generators.external-secrets.io
  from: Webhook.generators.external-secrets.io
  to: Secret
  ref:
  - spec.auth.ntlm.*
  - spec.secrets[].secretRef
  - {if: "spec.secrets[].name", cel: "[]"}  # a template's variable
  - {path: spec.caProvider, as: *ca}
- kind: EdgeType
  name: webhook-configmap.generators.external-secrets.io
  from: Webhook.generators.external-secrets.io
  to: ConfigMap
  ref:
  - {path: spec.caProvider, as: *ca}
- kind: EdgeType
  name: vaultdynamicsecret-secret.generators.external-secrets.io
  from: VaultDynamicSecret.generators.external-secrets.io
  to: Secret
  ref:
  - spec.provider.auth.*.secretRef
  - spec.provider.auth.gcp.secretRef.*
  - spec.provider.auth.iam.secretRef.*
  - spec.provider.auth.appRole.roleRef
  - spec.provider.auth.cert.clientCert
  - spec.provider.auth.tokenSecretRef
  - spec.provider.tls.*
  - {path: spec.provider.caProvider, as: *ca}
- kind: EdgeType
  name: vaultdynamicsecret-configmap.generators.external-secrets.io
  from: VaultDynamicSecret.generators.external-secrets.io
  to: ConfigMap
  ref:
  - {path: spec.provider.caProvider, as: *ca}
- kind: EdgeType
  name: vaultdynamicsecret-serviceaccount.generators.external-secrets.io
  from: VaultDynamicSecret.generators.external-secrets.io
  to: ServiceAccount
  ref:
  - spec.provider.auth.*.serviceAccountRef
  - spec.provider.auth.*.*.serviceAccountRef
# A ClusterGenerator runs in the namespace of the ExternalSecret that uses it.
- kind: EdgeType
  name: clustergenerator-secret.generators.external-secrets.io
  from: ClusterGenerator.generators.external-secrets.io
  to: Secret
  optional: true
  ref:
  - spec.generator.*.auth.secretRef.*
  - spec.generator.*.auth.*.secretRef
  - spec.generator.*.auth.servicePrincipal.secretRef.*
  - spec.generator.*.auth.workloadIdentityFederation.awsSecurityCredentials.awsCredentialsSecretRef
  - spec.generator.grafanaSpec.auth.basic.password
  - spec.generator.grafanaSpec.auth.token
  - {if: spec.generator.grafanaSpec.serviceAccount, cel: "[]"}
  - spec.generator.mfaSpec.secret
  - spec.generator.webhookSpec.auth.ntlm.*
  - spec.generator.webhookSpec.secrets[].secretRef
  - spec.generator.*.provider.auth.*.secretRef
  - spec.generator.*.provider.auth.tokenSecretRef
- kind: EdgeType
  name: clustergenerator-serviceaccount.generators.external-secrets.io
  from: ClusterGenerator.generators.external-secrets.io
  to: ServiceAccount
  optional: true
  ref:
  - spec.generator.*.serviceAccountRef
  - spec.generator.*.auth.*.serviceAccountRef
  - spec.generator.*.provider.auth.*.serviceAccountRef
