# cert-manager: its own kinds, and its annotations on Ingresses, Gateways and what has a CA bundle.

# Who signs. A reference without a kind is to an Issuer.
- &issuer
  kind: EdgeType
  name: certificate-issuer.cert-manager.io
  from: Certificate.cert-manager.io
  to: Issuer.cert-manager.io
  ref:
  - path: spec.issuerRef
    as: {name: name, group: group, kind: [kind, {value: Issuer}]}
- {<<: *issuer, name: certificaterequest-issuer.cert-manager.io, from: CertificateRequest.cert-manager.io}
- {<<: *issuer, name: order-issuer.acme.cert-manager.io, from: Order.acme.cert-manager.io}
- {<<: *issuer, name: challenge-issuer.acme.cert-manager.io, from: Challenge.acme.cert-manager.io}
- &clusterissuer
  <<: *issuer
  name: certificate-clusterissuer.cert-manager.io
  to: ClusterIssuer.cert-manager.io
- {<<: *clusterissuer, name: certificaterequest-clusterissuer.cert-manager.io, from: CertificateRequest.cert-manager.io}
- {<<: *clusterissuer, name: order-clusterissuer.acme.cert-manager.io, from: Order.acme.cert-manager.io}
- {<<: *clusterissuer, name: challenge-clusterissuer.acme.cert-manager.io, from: Challenge.acme.cert-manager.io}
- &external-issuer
  kind: EdgeType
  name: certificate-object.cert-manager.io
  from: Certificate.cert-manager.io
  ref:
  - if: spec.issuerRef.group
    cel: >-
      [self.spec.issuerRef].filter(r, !(r.group in ['', 'cert-manager.io'])).map(r, {
      'name': r.?name.orValue(''), 'group': r.group, 'kind': r.?kind.orValue('Issuer')})
- {<<: *external-issuer, name: certificaterequest-object.cert-manager.io, from: CertificateRequest.cert-manager.io}

- kind: EdgeType
  name: certificate-makes-secret.cert-manager.io
  from: Certificate.cert-manager.io
  to: Secret
  makes: true
  ref: [spec.secretName]
- kind: EdgeType
  name: certificate-secret.cert-manager.io
  from: Certificate.cert-manager.io
  to: Secret
  ref:
  - spec.keystores.*.passwordSecretRef

# A ClusterIssuer's Secrets and accounts are in the namespace of --cluster-resource-namespace.
- &secret
  kind: EdgeType
  name: issuer-secret.cert-manager.io
  from: Issuer.cert-manager.io
  to: Secret
  ref:
  - spec.acme.externalAccountBinding.keySecretRef
  - spec.acme.solvers[].dns01.acmeDNS.*.name
  - spec.acme.solvers[].dns01.akamai.*.name
  - spec.acme.solvers[].dns01.azureDNS.*.name
  - spec.acme.solvers[].dns01.cloudDNS.*.name
  - spec.acme.solvers[].dns01.cloudflare.*.name
  - spec.acme.solvers[].dns01.digitalocean.*.name
  - spec.acme.solvers[].dns01.rfc2136.*.name
  - spec.acme.solvers[].dns01.route53.*.name
  - spec.ca.secretName
  - spec.vault.auth.*.secretRef
  - spec.vault.auth.clientCertificate.secretName
  - spec.vault.auth.tokenSecretRef
  - spec.vault.caBundleSecretRef
  - spec.vault.clientCertSecretRef
  - spec.vault.clientKeySecretRef
  - spec.venafi.*.apiTokenSecretRef
  - spec.venafi.*.caBundleSecretRef
  - spec.venafi.*.credentialsRef
  - if: spec.acme.privateKeySecretRef.name
    cel: "self.spec.acme.?disableAccountKeyGeneration.orValue(false) ? [self.spec.acme.privateKeySecretRef] : []"
  # A webhook's settings have no schema. Most name a Secret and a key in it.
  - if: spec.acme.solvers[].dns01.webhook.config.*.key
    cel: >-
      self.spec.acme.solvers.map(solver, solver.?dns01.?webhook.?config.orValue({}))
      .map(config, config.filter(k, type(config[k]) == map && has(config[k].name) && has(config[k].key))
      .map(k, {'name': config[k].name, 'optional': true}))
  # A solver's Pod runs beside the Certificate, and starts without these.
  - path: spec.acme.solvers[].http01.*.podTemplate.spec.imagePullSecrets[]
    as: {name: name, optional: {value: true}}
- {<<: *secret, name: clusterissuer-secret.cert-manager.io, from: ClusterIssuer.cert-manager.io, optional: true}
- &account-key
  kind: EdgeType
  name: issuer-makes-secret.cert-manager.io
  from: Issuer.cert-manager.io
  to: Secret
  makes: true
  ref:
  - if: spec.acme.privateKeySecretRef.name
    cel: "self.spec.acme.?disableAccountKeyGeneration.orValue(false) ? [] : [self.spec.acme.privateKeySecretRef]"
- {<<: *account-key, name: clusterissuer-makes-secret.cert-manager.io, from: ClusterIssuer.cert-manager.io}
- &serviceaccount
  kind: EdgeType
  name: issuer-serviceaccount.cert-manager.io
  from: Issuer.cert-manager.io
  to: ServiceAccount
  ref:
  - spec.vault.auth.*.serviceAccountRef
  - spec.acme.solvers[].dns01.route53.auth.kubernetes.serviceAccountRef
  - spec.acme.solvers[].http01.*.podTemplate.spec.serviceAccountName
- {<<: *serviceaccount, name: clusterissuer-serviceaccount.cert-manager.io, from: ClusterIssuer.cert-manager.io, optional: true}
- &priorityclass
  kind: EdgeType
  name: issuer-priorityclass.cert-manager.io
  from: Issuer.cert-manager.io
  to: PriorityClass
  ref:
  - spec.acme.solvers[].http01.*.podTemplate.spec.priorityClassName
- {<<: *priorityclass, name: clusterissuer-priorityclass.cert-manager.io, from: ClusterIssuer.cert-manager.io}
# An issuer is ready without the way in that its HTTP solver will need.
- &ingressclass
  kind: EdgeType
  name: issuer-ingressclass.cert-manager.io
  from: Issuer.cert-manager.io
  to: IngressClass
  optional: true
  ref:
  - spec.acme.solvers[].http01.ingress.ingressClassName
  - spec.acme.solvers[].http01.ingress.class
- {<<: *ingressclass, name: clusterissuer-ingressclass.cert-manager.io, from: ClusterIssuer.cert-manager.io}
- &ingress
  kind: EdgeType
  name: issuer-ingress.cert-manager.io
  from: Issuer.cert-manager.io
  to: Ingress
  optional: true
  ref:
  - spec.acme.solvers[].http01.ingress.name
- {<<: *ingress, name: clusterissuer-ingress.cert-manager.io, from: ClusterIssuer.cert-manager.io}
- &gateway
  kind: EdgeType
  name: issuer-gateway.cert-manager.io
  from: Issuer.cert-manager.io
  to: Gateway.gateway.networking.k8s.io
  optional: true
  ref:
  - spec.acme.solvers[].http01.gatewayHTTPRoute.parentRefs[]
- {<<: *gateway, name: clusterissuer-gateway.cert-manager.io, from: ClusterIssuer.cert-manager.io}
# A Challenge has a copy of its solver, whose credentials stay where the issuer's are.
- &solver
  kind: EdgeType
  name: challenge-secret.acme.cert-manager.io
  from: Challenge.acme.cert-manager.io
  to: Secret
  optional: true
  namespace: {cel: "self.?spec.?issuerRef.?kind.orValue('') == 'ClusterIssuer' ? '*' : ''"}
  ref: spec.solver.dns01.*.*.name
- <<: *solver
  name: challenge-serviceaccount.acme.cert-manager.io
  to: ServiceAccount
  ref: spec.solver.dns01.route53.auth.kubernetes.serviceAccountRef

# An annotation asks for a Certificate for each TLS Secret, under the Secret's name.
- &annotated-issuer
  kind: EdgeType
  name: ingress-issuer.cert-manager.io
  from: Ingress
  to: Issuer.cert-manager.io
  ref:
  - &named-issuer
    path: metadata.annotations
    as:
      name: '["cert-manager.io/issuer"]'
      group: '["cert-manager.io/issuer-group"]'
      kind: ['["cert-manager.io/issuer-kind"]', {value: Issuer}]
- {<<: *annotated-issuer, name: gateway-issuer.cert-manager.io, from: Gateway.gateway.networking.k8s.io}
- {<<: *annotated-issuer, name: listenerset-issuer.cert-manager.io, from: ListenerSet.gateway.networking.k8s.io}
- &annotated-clusterissuer
  kind: EdgeType
  name: ingress-clusterissuer.cert-manager.io
  from: Ingress
  to: ClusterIssuer.cert-manager.io
  ref:
  - metadata.annotations["cert-manager.io/cluster-issuer"]
  - *named-issuer
- {<<: *annotated-clusterissuer, name: gateway-clusterissuer.cert-manager.io, from: Gateway.gateway.networking.k8s.io}
- {<<: *annotated-clusterissuer, name: listenerset-clusterissuer.cert-manager.io, from: ListenerSet.gateway.networking.k8s.io}
- &annotated-external-issuer
  kind: EdgeType
  name: ingress-object.cert-manager.io
  from: Ingress
  ref:
  - if: metadata.annotations["cert-manager.io/issuer-group"]
    cel: >-
      [self.metadata.annotations].filter(a, !(a['cert-manager.io/issuer-group'] in ['', 'cert-manager.io'])).map(a, {
      'name': a[?'cert-manager.io/issuer'].orValue(''),
      'group': a['cert-manager.io/issuer-group'],
      'kind': a[?'cert-manager.io/issuer-kind'].orValue('Issuer')})
- {<<: *annotated-external-issuer, name: gateway-object.cert-manager.io, from: Gateway.gateway.networking.k8s.io}
- {<<: *annotated-external-issuer, name: listenerset-object.cert-manager.io, from: ListenerSet.gateway.networking.k8s.io}
- &ingress-makes
  kind: EdgeType
  name: ingress-makes-secret.cert-manager.io
  from: Ingress
  to: Secret
  makes: true
  ref:
  - if: metadata.annotations["cert-manager.io/issuer"]
    cel: &ingress-tls self.?spec.?tls.orValue([]).map(tls, tls.?secretName.orValue(''))
  - if: metadata.annotations["cert-manager.io/cluster-issuer"]
    cel: *ingress-tls
  - if: metadata.annotations["kubernetes.io/tls-acme"]
    cel: >-
      self.?spec.?tls.orValue([]).filter(tls, self.metadata.annotations['kubernetes.io/tls-acme'] == 'true')
      .map(tls, tls.?secretName.orValue(''))
- {<<: *ingress-makes, name: ingress-makes-certificate.cert-manager.io, to: Certificate.cert-manager.io}
- &gateway-makes
  kind: EdgeType
  name: gateway-makes-secret.cert-manager.io
  from: Gateway.gateway.networking.k8s.io
  to: Secret
  makes: true
  ref:
  - if: metadata.annotations["cert-manager.io/issuer"]
    # cert-manager passes over a listener that has no host name, or a Secret in another namespace.
    cel: &listener-tls >-
      self.?spec.?listeners.orValue([]).filter(listener, has(listener.hostname))
      .map(listener, listener.?tls.?certificateRefs.orValue([])
      .filter(r, r.?kind.orValue('Secret') == 'Secret'
      && r[?'namespace'].orValue('') in ['', self.metadata[?'namespace'].orValue('')])
      .map(r, r.?name.orValue('')))
  - if: metadata.annotations["cert-manager.io/cluster-issuer"]
    cel: *listener-tls
- {<<: *gateway-makes, name: gateway-makes-certificate.cert-manager.io, to: Certificate.cert-manager.io}
- {<<: *gateway-makes, name: listenerset-makes-secret.cert-manager.io, from: ListenerSet.gateway.networking.k8s.io}
- <<: *gateway-makes
  name: listenerset-makes-certificate.cert-manager.io
  from: ListenerSet.gateway.networking.k8s.io
  to: Certificate.cert-manager.io

# The CA injector.
- &ca
  kind: EdgeType
  name: validatingwebhookconfiguration-certificate.cert-manager.io
  from: ValidatingWebhookConfiguration
  to: Certificate.cert-manager.io
  format: namespace/name
  ref: metadata.annotations["cert-manager.io/inject-ca-from"]
- {<<: *ca, name: mutatingwebhookconfiguration-certificate.cert-manager.io, from: MutatingWebhookConfiguration}
- {<<: *ca, name: customresourcedefinition-certificate.cert-manager.io, from: CustomResourceDefinition}
- {<<: *ca, name: apiservice-certificate.cert-manager.io, from: APIService}
# cert-manager's own chart names a Secret here that its webhook makes at run time.
- &ca-secret
  kind: EdgeType
  name: validatingwebhookconfiguration-secret.cert-manager.io
  from: ValidatingWebhookConfiguration
  to: Secret
  optional: true
  format: namespace/name
  ref: metadata.annotations["cert-manager.io/inject-ca-from-secret"]
- {<<: *ca-secret, name: mutatingwebhookconfiguration-secret.cert-manager.io, from: MutatingWebhookConfiguration}
- {<<: *ca-secret, name: customresourcedefinition-secret.cert-manager.io, from: CustomResourceDefinition}
- {<<: *ca-secret, name: apiservice-secret.cert-manager.io, from: APIService}
