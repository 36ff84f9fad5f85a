- object: GatewayClass.gateway.networking.k8s.io/edge
  with: {spec: {parametersRef: {group: example.com, kind: Proxy, namespace: ops, name: edge}}}
  edges: {k8s.gatewayclass-parameters Proxy.example.com/ops: edge}

- object: Gateway.gateway.networking.k8s.io/shop/public
  with:
    spec:
      gatewayClassName: edge
      infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: tuning}}
      listeners:
      - tls:
          certificateRefs:
          - {name: tls}
          - {group: "", kind: Secret, namespace: ops, name: wildcard}
          - {group: example.com, kind: VaultCertificate, name: elsewhere}
      tls:
        backend: {clientCertificateRef: {name: client}}
        frontend:
          default:
            validation: {caCertificateRefs: [{kind: ConfigMap, name: ca}, {kind: Secret, name: private-ca}]}
          perPort:
          - tls:
              validation: {caCertificateRefs: [{kind: ConfigMap, name: port}, {kind: Secret, name: private-port}]}
  edges:
    k8s.gateway-gatewayclass GatewayClass.gateway.networking.k8s.io: edge
    k8s.gateway-secret Secret/shop: tls client private-ca private-port
    k8s.gateway-secret Secret/ops: wildcard
    k8s.gateway-configmap ConfigMap/shop: ca port tuning
    k8s.gateway-certificate VaultCertificate.example.com/shop: elsewhere
    k8s.gateway-parameters ConfigMap/shop: tuning

- object: HTTPRoute.gateway.networking.k8s.io/shop/route
  with: &route
    spec:
      parentRefs:
      - {name: public}
      - {group: gateway.networking.k8s.io, kind: Gateway, namespace: ops, name: shared}
      - {group: core, kind: Service, name: meshed}
      rules:
      - backendRefs:
        - {name: web}
        - {group: "", kind: Service, namespace: ops, name: status}
        - {group: serving.knative.dev, kind: Service, name: not-a-core-service}
  edges:
    k8s.httproute-gateway Gateway.gateway.networking.k8s.io/shop: public
    k8s.httproute-gateway Gateway.gateway.networking.k8s.io/ops: shared
    k8s.httproute-service Service/shop: web meshed
    k8s.httproute-service Service/ops: status
    k8s.httproute-backend Service.serving.knative.dev/shop: not-a-core-service?
- object: GRPCRoute.gateway.networking.k8s.io/shop/route
  with: *route
  edges:
    k8s.grpcroute-gateway Gateway.gateway.networking.k8s.io/shop: public
    k8s.grpcroute-gateway Gateway.gateway.networking.k8s.io/ops: shared
    k8s.grpcroute-service Service/shop: web meshed
    k8s.grpcroute-service Service/ops: status
    k8s.grpcroute-backend Service.serving.knative.dev/shop: not-a-core-service?
- object: TLSRoute.gateway.networking.k8s.io/shop/route
  with: *route
  edges:
    k8s.tlsroute-gateway Gateway.gateway.networking.k8s.io/shop: public
    k8s.tlsroute-gateway Gateway.gateway.networking.k8s.io/ops: shared
    k8s.tlsroute-service Service/shop: web meshed
    k8s.tlsroute-service Service/ops: status
    k8s.tlsroute-backend Service.serving.knative.dev/shop: not-a-core-service?
- object: TCPRoute.gateway.networking.k8s.io/shop/route
  with: *route
  edges:
    k8s.tcproute-gateway Gateway.gateway.networking.k8s.io/shop: public
    k8s.tcproute-gateway Gateway.gateway.networking.k8s.io/ops: shared
    k8s.tcproute-service Service/shop: web meshed
    k8s.tcproute-service Service/ops: status
    k8s.tcproute-backend Service.serving.knative.dev/shop: not-a-core-service?
- object: UDPRoute.gateway.networking.k8s.io/shop/route
  with: *route
  edges:
    k8s.udproute-gateway Gateway.gateway.networking.k8s.io/shop: public
    k8s.udproute-gateway Gateway.gateway.networking.k8s.io/ops: shared
    k8s.udproute-service Service/shop: web meshed
    k8s.udproute-service Service/ops: status
    k8s.udproute-backend Service.serving.knative.dev/shop: not-a-core-service?

- object: HTTPRoute.gateway.networking.k8s.io/shop/filtered
  with: &filtered
    spec:
      rules:
      - filters:
        - requestMirror: {backendRef: {name: mirror}}
        - extensionRef: {group: example.com, kind: Limit, name: rule}
        backendRefs:
        - filters:
          - requestMirror: {backendRef: {name: backend-mirror}}
          - extensionRef: {group: example.com, kind: Limit, name: backend}
  edges:
    k8s.httproute-service Service/shop: mirror backend-mirror
    k8s.httproute-extension Limit.example.com/shop: rule backend
- object: GRPCRoute.gateway.networking.k8s.io/shop/filtered
  with: *filtered
  edges:
    k8s.grpcroute-service Service/shop: mirror backend-mirror
    k8s.grpcroute-extension Limit.example.com/shop: rule backend
- object: HTTPRoute.gateway.networking.k8s.io/shop/guarded
  with:
    spec:
      rules:
      - filters: [{externalAuth: {backendRef: {name: auth}}}]
        backendRefs: [{filters: [{externalAuth: {backendRef: {name: backend-auth}}}]}]
  edges: {k8s.httproute-service Service/shop: auth backend-auth}

- object: BackendTLSPolicy.gateway.networking.k8s.io/shop/web
  with:
    spec:
      targetRefs: [{group: "", kind: Service, name: web}]
      validation: {caCertificateRefs: [{kind: ConfigMap, name: ca}, {kind: Secret, name: private-ca}]}
  edges:
    k8s.backendtlspolicy-service Service/shop: web
    k8s.backendtlspolicy-configmap ConfigMap/shop: ca
    k8s.backendtlspolicy-secret Secret/shop: private-ca

- object: BackendTLSPolicy.gateway.networking.k8s.io/shop/imported
  with: {spec: {targetRefs: [{group: multicluster.x-k8s.io, kind: ServiceImport, name: web}]}}
  edges: {k8s.backendtlspolicy-object ServiceImport.multicluster.x-k8s.io/shop: web}

- object: ReferenceGrant.gateway.networking.k8s.io/ops/shared
  with: {spec: {to: [{group: "", kind: Secret, name: wildcard}, {group: "", kind: Service}]}}
  edges:
    k8s.referencegrant-target Secret/ops: wildcard?

- object: Gateway.gateway.networking.k8s.io/shop/classless
  with: {spec: {gatewayClassName: absent}}
  edges: {k8s.gateway-gatewayclass GatewayClass.gateway.networking.k8s.io: absent}

- object: Gateway.gateway.networking.k8s.io/shop/selective
  with:
    spec:
      allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}}
      listeners: [{allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: ops}}}}}]
  edges: {k8s.gateway-namespace Namespace: ops shop}
- object: ListenerSet.gateway.networking.k8s.io/shop/extra
  with:
    spec:
      parentRef: {namespace: ops, name: shared}
      listeners:
      - tls: {certificateRefs: [{name: tls}]}
        allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: ops}}}}
  edges:
    k8s.listenerset-gateway Gateway.gateway.networking.k8s.io/ops: shared
    k8s.listenerset-secret Secret/shop: tls
    k8s.listenerset-namespace Namespace: ops
- object: HTTPRoute.gateway.networking.k8s.io/shop/imported
  with: &imported
    spec:
      parentRefs: [{group: gateway.networking.k8s.io, kind: ListenerSet, name: extra}]
      rules: [{backendRefs: [{group: multicluster.x-k8s.io, kind: ServiceImport, name: far}]}]
  edges:
    k8s.httproute-listenerset ListenerSet.gateway.networking.k8s.io/shop: extra
    k8s.httproute-backend ServiceImport.multicluster.x-k8s.io/shop: far?
- object: GRPCRoute.gateway.networking.k8s.io/shop/imported
  with: *imported
  edges:
    k8s.grpcroute-listenerset ListenerSet.gateway.networking.k8s.io/shop: extra
    k8s.grpcroute-backend ServiceImport.multicluster.x-k8s.io/shop: far?
- object: TCPRoute.gateway.networking.k8s.io/shop/imported
  with: *imported
  edges:
    k8s.tcproute-listenerset ListenerSet.gateway.networking.k8s.io/shop: extra
    k8s.tcproute-backend ServiceImport.multicluster.x-k8s.io/shop: far?
- object: TLSRoute.gateway.networking.k8s.io/shop/imported
  with: *imported
  edges:
    k8s.tlsroute-listenerset ListenerSet.gateway.networking.k8s.io/shop: extra
    k8s.tlsroute-backend ServiceImport.multicluster.x-k8s.io/shop: far?
- object: UDPRoute.gateway.networking.k8s.io/shop/imported
  with: *imported
  edges:
    k8s.udproute-listenerset ListenerSet.gateway.networking.k8s.io/shop: extra
    k8s.udproute-backend ServiceImport.multicluster.x-k8s.io/shop: far?
