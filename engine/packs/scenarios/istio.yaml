name: routes, gateways and policies are woken by the hosts, gateways and workloads that they name
rules:
- {kind: Controller, name: routes, for: VirtualService.networking.istio.io, watches: [{via: "*"}]}
- {kind: Controller, name: gateways, for: Gateway.networking.istio.io, watches: [{via: "*"}]}
- {kind: Controller, name: policies, for: AuthorizationPolicy.security.istio.io, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: networking.istio.io/v1
    kind: VirtualService
    metadata: {namespace: shop, name: web}
    spec:
      gateways: [mesh, edge/public, old.edge.svc.cluster.local]
      http: [{route: [{destination: {host: web}}, {destination: {host: api.example.com}}]}]
      tcp: [{route: [{destination: {host: db.data.svc.cluster.local}}]}]
  - apiVersion: security.istio.io/v1
    kind: AuthorizationPolicy
    metadata: {namespace: shop, name: selected}
    spec: {selector: {matchLabels: {app: web}}}
  - apiVersion: security.istio.io/v1
    kind: AuthorizationPolicy
    metadata: {namespace: shop, name: attached}
    spec: {targetRefs: [{group: core, kind: Service, name: web}]}
  may: any
- note: a gateway in another namespace
  apply:
  - apiVersion: networking.istio.io/v1
    kind: Gateway
    metadata: {namespace: edge, name: public}
    spec: {selector: {istio: ingress}, servers: [{tls: {mode: MUTUAL, credentialName: tls}}]}
  wakes: {routes: [shop/web], gateways: [edge/public]}
- note: one in the older form
  apply:
  - {apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {namespace: edge, name: old}}
  wakes: {routes: [shop/web], gateways: [edge/old]}
- note: the name mesh stands for no gateway
  apply:
  - {apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {namespace: shop, name: mesh}}
  wakes: {gateways: [shop/mesh]}
- note: a short host
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}}
  wakes: {routes: [shop/web], policies: [shop/attached]}
- note: a full one
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: data, name: db}}
  wakes: {routes: [shop/web]}
- note: an outside host is no Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: example, name: api}}
- note: but may be a ServiceEntry
  apply:
  - apiVersion: networking.istio.io/v1
    kind: ServiceEntry
    metadata: {namespace: ops, name: api}
    spec: {hosts: [api.example.com]}
  wakes: {routes: [shop/web]}
- note: a proxy in any namespace
  apply:
  - {apiVersion: v1, kind: Pod, metadata: {namespace: istio-system, name: ingress, labels: {istio: ingress}}}
  wakes: {gateways: [edge/public]}
- note: and the certificate beside it
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: istio-system, name: tls}}
  wakes: {gateways: [edge/public]}
- note: its clients' CA
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: istio-system, name: tls-cacert}}
  wakes: {gateways: [edge/public]}
- note: a selected Pod
  apply:
  - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web, labels: {app: web}}}
  wakes: {policies: [shop/selected]}
