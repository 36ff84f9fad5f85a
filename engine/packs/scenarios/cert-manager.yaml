name: certificates, issuers and annotated objects are woken by what they name or make
rules:
- {kind: Controller, name: certificates, for: Certificate.cert-manager.io, watches: [{via: "*"}]}
- {kind: Controller, name: issuers, for: Issuer.cert-manager.io, watches: [{via: "*"}]}
- {kind: Controller, name: cluster-issuers, for: ClusterIssuer.cert-manager.io, watches: [{via: "*"}]}
- {kind: Controller, name: ingresses, for: Ingress, watches: [{via: "*"}]}
- {kind: Controller, name: gateways, for: Gateway.gateway.networking.k8s.io, watches: [{via: "*"}]}
- {kind: Controller, name: webhooks, for: ValidatingWebhookConfiguration, watches: [{via: "*"}]}
- {kind: Controller, name: challenges, for: Challenge.acme.cert-manager.io, watches: [{via: "*", kind: Secret}]}
steps:
- apply:
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {namespace: shop, name: plain}
    spec: {secretName: plain-tls, issuerRef: {name: ca}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {namespace: shop, name: shared}
    spec: {secretName: shared-tls, issuerRef: {kind: ClusterIssuer, name: ca}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {namespace: shop, name: external}
    spec: {secretName: external-tls, issuerRef: {group: pki.example.com, name: ca}}
  - apiVersion: cert-manager.io/v1
    kind: Issuer
    metadata: {namespace: shop, name: acme}
    spec:
      acme:
        privateKeySecretRef: {name: account}
        solvers:
        - dns01: {cloudflare: {apiTokenSecretRef: {name: dns, key: token}}}
        - dns01: {webhook: {config: {name: zone, ttl: 60, tokenRef: {name: hook, key: token}}}}
  - apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata: {name: vault}
    spec: {vault: {auth: {appRole: {secretRef: {name: role, key: id}}}}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {namespace: shop, name: web, annotations: {cert-manager.io/cluster-issuer: ca}}
    spec: {tls: [{secretName: web-tls}]}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      namespace: shop
      name: external
      annotations: {cert-manager.io/issuer: ca, cert-manager.io/issuer-group: pki.example.com}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {namespace: shop, name: unannotated}
    spec: {tls: [{secretName: web-tls}]}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {namespace: shop, name: edge, annotations: {cert-manager.io/issuer: ca}}
    spec: {listeners: [{hostname: shop.example.com, tls: {certificateRefs: [{name: edge-tls}]}}]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: guard, annotations: {cert-manager.io/inject-ca-from: ops/guard}}
  - apiVersion: acme.cert-manager.io/v1
    kind: Challenge
    metadata: {namespace: blog, name: shared}
    spec: {issuerRef: {kind: ClusterIssuer, name: acme}, solver: {dns01: {cloudflare: {apiTokenSecretRef: {name: role}}}}}
  - apiVersion: acme.cert-manager.io/v1
    kind: Challenge
    metadata: {namespace: blog, name: local}
    spec: {issuerRef: {name: acme}, solver: {dns01: {cloudflare: {apiTokenSecretRef: {name: role}}}}}
  may: any
- note: an issuer without a kind is an Issuer
  apply:
  - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {namespace: shop, name: ca}}
  wakes: {certificates: [shop/plain], gateways: [shop/edge], issuers: [shop/ca]}
- note: a ClusterIssuer of that name
  apply:
  - {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: ca}}
  wakes: {certificates: [shop/shared], ingresses: [shop/web], cluster-issuers: [ca]}
- note: an Issuer of another group
  apply:
  - {apiVersion: pki.example.com/v1, kind: Issuer, metadata: {namespace: shop, name: ca}}
  wakes: {certificates: [shop/external], ingresses: [shop/external]}
- note: the Secret that a Certificate makes
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: plain-tls}}
  wakes: {certificates: [shop/plain]}
- note: the Certificates that annotations ask for
  apply:
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: shop, name: web-tls}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: shop, name: edge-tls}}
  wakes: {certificates: [shop/web-tls, shop/edge-tls], ingresses: [shop/web], gateways: [shop/edge]}
- note: a solver's Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: dns}}
  wakes: {issuers: [shop/acme]}
- note: a webhook solver's Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: hook}}
  wakes: {issuers: [shop/acme]}
- note: the account key
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: account}}
  wakes: {issuers: [shop/acme]}
- note: another namespace, and a webhook's setting that is no Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: dns}}
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: zone}}
- note: a ClusterIssuer's Secret may be in any namespace
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: security, name: role}}
  wakes: {cluster-issuers: [vault], challenges: [blog/shared]}
- note: an injected CA
  apply:
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: ops, name: guard}}
  wakes: {certificates: [ops/guard], webhooks: [guard]}
