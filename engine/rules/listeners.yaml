# Gateway API

# ListenerSets, which add listeners to a Gateway, and the routes that attach to them.

- kind: EdgeType
  name: k8s.listenerset-gateway
  from: ListenerSet.gateway.networking.k8s.io
  to: Gateway.gateway.networking.k8s.io
  ref: spec.parentRef
- kind: EdgeType
  name: k8s.listenerset-secret
  from: ListenerSet.gateway.networking.k8s.io
  to: Secret
  ref: spec.listeners[].tls.certificateRefs[]

- &parent
  kind: EdgeType
  name: k8s.httproute-listenerset
  from: HTTPRoute.gateway.networking.k8s.io
  to: ListenerSet.gateway.networking.k8s.io
  ref: spec.parentRefs[kind=ListenerSet]
- {<<: *parent, name: k8s.grpcroute-listenerset, from: GRPCRoute.gateway.networking.k8s.io}
- {<<: *parent, name: k8s.tcproute-listenerset, from: TCPRoute.gateway.networking.k8s.io}
- {<<: *parent, name: k8s.tlsroute-listenerset, from: TLSRoute.gateway.networking.k8s.io}
- {<<: *parent, name: k8s.udproute-listenerset, from: UDPRoute.gateway.networking.k8s.io}

# The Namespaces from which routes and ListenerSets may attach.
- &allowed
  kind: EdgeType
  name: k8s.gateway-namespace
  from: Gateway.gateway.networking.k8s.io
  to: Namespace
  selector:
  - spec.listeners[].allowedRoutes.namespaces.selector
  - spec.allowedListeners.namespaces.selector
- {<<: *allowed, name: k8s.listenerset-namespace, from: ListenerSet.gateway.networking.k8s.io}
