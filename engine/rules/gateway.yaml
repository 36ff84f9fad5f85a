# Gateway API
# A reference without a kind takes the API's default kind.

kind: EdgeType
name: k8s.gatewayclass-parameters
from: GatewayClass.gateway.networking.k8s.io
ref: spec.parametersRef
---
kind: EdgeType
name: k8s.gateway-gatewayclass
from: Gateway.gateway.networking.k8s.io
to: GatewayClass.gateway.networking.k8s.io
ref: spec.gatewayClassName
---
kind: EdgeType
name: k8s.gateway-secret
from: Gateway.gateway.networking.k8s.io
to: Secret
ref:
- spec.listeners[].tls.certificateRefs[]
- spec.tls.backend.clientCertificateRef
- spec.tls.frontend.default.validation.caCertificateRefs[kind=Secret]
- spec.tls.frontend.perPort[].tls.validation.caCertificateRefs[kind=Secret]
---
kind: EdgeType
name: k8s.gateway-configmap
from: Gateway.gateway.networking.k8s.io
to: ConfigMap
ref:
- spec.tls.frontend.default.validation.caCertificateRefs[kind=ConfigMap]
- spec.tls.frontend.perPort[].tls.validation.caCertificateRefs[kind=ConfigMap]
- spec.infrastructure.parametersRef
---
# Certificates that are neither Secrets nor ConfigMaps, such as a ClusterTrustBundle.
kind: EdgeType
name: k8s.gateway-certificate
from: Gateway.gateway.networking.k8s.io
ref:
- path: spec.listeners[].tls.certificateRefs[]
  as: &other {name: name, namespace: namespace, group: group, kind: kind, except: {value: "ConfigMap,Secret"}}
- {path: spec.tls.backend.clientCertificateRef, as: *other}
- {path: "spec.tls.frontend.default.validation.caCertificateRefs[]", as: *other}
- {path: "spec.tls.frontend.perPort[].tls.validation.caCertificateRefs[]", as: *other}
---
kind: EdgeType
name: k8s.gateway-parameters
from: Gateway.gateway.networking.k8s.io
ref: spec.infrastructure.parametersRef
---
kind: EdgeType
name: k8s.httproute-gateway
from: HTTPRoute.gateway.networking.k8s.io
to: Gateway.gateway.networking.k8s.io
ref: spec.parentRefs[]
---
kind: EdgeType
name: k8s.httproute-service
from: HTTPRoute.gateway.networking.k8s.io
to: Service
ref:
- spec.rules[].backendRefs[]
- spec.rules[].filters[].requestMirror.backendRef
- spec.rules[].backendRefs[].filters[].requestMirror.backendRef
- spec.rules[].filters[].externalAuth.backendRef
- spec.rules[].backendRefs[].filters[].externalAuth.backendRef
# In a mesh the parent is a Service. Its group is left aside, since some meshes write `core`.
- path: spec.parentRefs[kind=Service]
  as: {name: name, namespace: namespace}
---
kind: EdgeType
name: k8s.httproute-extension
from: HTTPRoute.gateway.networking.k8s.io
ref:
- spec.rules[].filters[].extensionRef
- spec.rules[].backendRefs[].filters[].extensionRef
---
kind: EdgeType
name: k8s.grpcroute-gateway
from: GRPCRoute.gateway.networking.k8s.io
to: Gateway.gateway.networking.k8s.io
ref: spec.parentRefs[]
---
kind: EdgeType
name: k8s.grpcroute-service
from: GRPCRoute.gateway.networking.k8s.io
to: Service
ref:
- spec.rules[].backendRefs[]
- spec.rules[].filters[].requestMirror.backendRef
- spec.rules[].backendRefs[].filters[].requestMirror.backendRef
- path: spec.parentRefs[kind=Service]
  as: {name: name, namespace: namespace}
---
kind: EdgeType
name: k8s.grpcroute-extension
from: GRPCRoute.gateway.networking.k8s.io
ref:
- spec.rules[].filters[].extensionRef
- spec.rules[].backendRefs[].filters[].extensionRef
---
kind: EdgeType
name: k8s.tlsroute-gateway
from: TLSRoute.gateway.networking.k8s.io
to: Gateway.gateway.networking.k8s.io
ref: spec.parentRefs[]
---
kind: EdgeType
name: k8s.tlsroute-service
from: TLSRoute.gateway.networking.k8s.io
to: Service
ref:
- spec.rules[].backendRefs[]
- path: spec.parentRefs[kind=Service]
  as: {name: name, namespace: namespace}
---
kind: EdgeType
name: k8s.tcproute-gateway
from: TCPRoute.gateway.networking.k8s.io
to: Gateway.gateway.networking.k8s.io
ref: spec.parentRefs[]
---
kind: EdgeType
name: k8s.tcproute-service
from: TCPRoute.gateway.networking.k8s.io
to: Service
ref:
- spec.rules[].backendRefs[]
- path: spec.parentRefs[kind=Service]
  as: {name: name, namespace: namespace}
---
kind: EdgeType
name: k8s.udproute-gateway
from: UDPRoute.gateway.networking.k8s.io
to: Gateway.gateway.networking.k8s.io
ref: spec.parentRefs[]
---
kind: EdgeType
name: k8s.udproute-service
from: UDPRoute.gateway.networking.k8s.io
to: Service
ref:
- spec.rules[].backendRefs[]
- path: spec.parentRefs[kind=Service]
  as: {name: name, namespace: namespace}
---
kind: EdgeType
name: k8s.backendtlspolicy-service
from: BackendTLSPolicy.gateway.networking.k8s.io
to: Service
ref: spec.targetRefs[]
---
kind: EdgeType
name: k8s.backendtlspolicy-configmap
from: BackendTLSPolicy.gateway.networking.k8s.io
to: ConfigMap
ref: spec.validation.caCertificateRefs[kind=ConfigMap]
---
kind: EdgeType
name: k8s.backendtlspolicy-secret
from: BackendTLSPolicy.gateway.networking.k8s.io
to: Secret
ref: spec.validation.caCertificateRefs[kind=Secret]
---
# Targets that are not Services, and certificates that are neither Secrets nor ConfigMaps.
kind: EdgeType
name: k8s.backendtlspolicy-object
from: BackendTLSPolicy.gateway.networking.k8s.io
ref:
- path: spec.targetRefs[]
  as: {name: name, group: group, kind: kind, except: {value: Service}}
- path: spec.validation.caCertificateRefs[]
  as: {name: name, group: group, kind: kind, except: {value: "ConfigMap,Secret"}}
---
# A grant may be given ahead of its object. One without a name has no edge.
kind: EdgeType
name: k8s.referencegrant-target
from: ReferenceGrant.gateway.networking.k8s.io
ref: spec.to[]
optional: true
---
# Backends that are not Services. One such as a ServiceImport is often made by a controller.
- &backend
  kind: EdgeType
  name: k8s.httproute-backend
  from: HTTPRoute.gateway.networking.k8s.io
  optional: true
  ref:
    if: spec.rules[].backendRefs[].kind
    cel: >-
      self.spec.rules.map(rule, rule.?backendRefs.orValue([])
      .filter(backend, has(backend.kind) && (backend.kind != 'Service' || backend.?group.orValue('') != '')))
- {<<: *backend, name: k8s.grpcroute-backend, from: GRPCRoute.gateway.networking.k8s.io}
- {<<: *backend, name: k8s.tcproute-backend, from: TCPRoute.gateway.networking.k8s.io}
- {<<: *backend, name: k8s.tlsroute-backend, from: TLSRoute.gateway.networking.k8s.io}
- {<<: *backend, name: k8s.udproute-backend, from: UDPRoute.gateway.networking.k8s.io}
