- object: Service/shop/web
  with: {spec: {selector: {app: web}}}
  edges: {k8s.service-pod Pod/shop: web}
- object: Service/shop/empty-selector
  with: {spec: {selector: {}}}
  edges: {}
- object: Service/shop/no-selector
  with: {spec: {clusterIP: None}}
  edges: {}
- object: Service/shop/alias
  with: {spec: {type: ExternalName, selector: {app: web}}}
  edges: {}

- object: Endpoints/shop/web
  with:
    subsets:
    - addresses: [{ip: 192.0.2.1, targetRef: {kind: Pod, namespace: shop, name: ready}}, {ip: 192.0.2.2}]
      notReadyAddresses: [{targetRef: {kind: Pod, namespace: shop, name: starting}}]
  edges:
    k8s.endpoints-service Service/shop: web
    k8s.endpoints-pod Pod/shop: ready? starting?

- object: EndpointSlice/shop/web-x7k2p
  with:
    metadata: {labels: {kubernetes.io/service-name: web}}
    endpoints: [{targetRef: {kind: Pod, namespace: shop, name: ready}}, {targetRef: {kind: Node, name: east}}]
  edges:
    k8s.endpointslice-service Service/shop: web
    k8s.endpointslice-pod Pod/shop: ready?

- object: Ingress/shop/services
  with:
    spec:
      ingressClassName: public
      tls: [{secretName: tls}, {hosts: [default-certificate.example.com]}]
      defaultBackend: {service: {name: fallback}}
      rules: [{http: {paths: [{backend: {service: {name: web}}}]}}]
  edges:
    k8s.ingress-service Service/shop: fallback web
    k8s.ingress-secret Secret/shop: tls
    k8s.ingress-ingressclass IngressClass: public
- object: Ingress/shop/resources
  with:
    metadata: {annotations: {kubernetes.io/ingress.class: nginx}}
    spec:
      defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: errors}}
      rules: [{http: {paths: [{backend: {resource: {apiGroup: example.com, kind: Bucket, name: icons}}}]}}]
  edges:
    k8s.ingress-resource Bucket.example.com/shop: errors icons
    k8s.ingress-ingressclass IngressClass: nginx?

- object: IngressClass/public
  with: {spec: {parameters: {kind: ConfigMap, scope: Namespace, namespace: ops, name: lb}}}
  edges: {k8s.ingressclass-parameters ConfigMap/ops: lb}

- object: NetworkPolicy/shop/empty-selector
  with: {spec: {podSelector: {}}}
  edges: {k8s.networkpolicy-pod Pod/shop: web db cache plain}
- object: NetworkPolicy/shop/no-selector
  with: {spec: {policyTypes: [Ingress]}}
  edges: {k8s.networkpolicy-pod Pod/shop: web db cache plain}
- object: NetworkPolicy/shop/local-peers
  with:
    spec:
      podSelector: {matchLabels: {app: db}}
      ingress: [{from: [{podSelector: {matchLabels: {app: web}}}, {ipBlock: {cidr: 192.0.2.0/24}}]}]
      egress: [{to: [{podSelector: {matchExpressions: [{key: app, operator: In, values: [cache]}]}}]}]
  edges: {k8s.networkpolicy-pod Pod/shop: db web cache}
- object: NetworkPolicy/shop/from-some-pods-elsewhere
  with:
    spec:
      podSelector: {matchLabels: {app: db}}
      ingress:
      - from: [{namespaceSelector: {matchLabels: {team: ops}}, podSelector: {matchLabels: {app: web}}}]
  edges:
    k8s.networkpolicy-pod Pod/shop: db
    k8s.networkpolicy-peer Pod/ops: web
    k8s.networkpolicy-namespace Namespace: ops
- object: NetworkPolicy/shop/to-a-whole-namespace
  with:
    spec:
      podSelector: {matchLabels: {app: db}}
      egress: [{to: [{namespaceSelector: {matchLabels: {team: ops}}}]}]
  edges:
    k8s.networkpolicy-pod Pod/shop: db
    k8s.networkpolicy-peer Pod/ops: web probe
    k8s.networkpolicy-namespace Namespace: ops

- object: Ingress/shop/actions
  with:
    spec:
      defaultBackend: {service: {name: closed, port: {name: use-annotation}}}
      rules:
      - http:
          paths:
          - backend: {service: {name: moved, port: {name: use-annotation}}}
          - backend: {service: {name: web, port: {name: http}}}
  edges: {k8s.ingress-service Service/shop: web}

- object: NetworkPolicy/shop/peers-are-pairs
  with:
    spec:
      podSelector: {matchLabels: {app: db}}
      ingress:
      - from:
        - {namespaceSelector: {matchLabels: {team: ops}}, podSelector: {matchLabels: {app: probe}}}
        - {namespaceSelector: {matchLabels: {team: shop}}, podSelector: {matchLabels: {app: web}}}
  edges:
    k8s.networkpolicy-pod Pod/shop: db
    k8s.networkpolicy-peer Pod/ops: probe
    k8s.networkpolicy-peer Pod/shop: web
    k8s.networkpolicy-namespace Namespace: ops shop
