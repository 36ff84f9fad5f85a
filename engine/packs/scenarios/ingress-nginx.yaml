name: an Ingress is woken by what its ingress-nginx annotations name
rules:
- {kind: Controller, name: ingresses, for: Ingress, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      namespace: shop
      name: web
      annotations: {nginx.ingress.kubernetes.io/auth-secret: users, nginx.ingress.kubernetes.io/auth-tls-secret: ops/ca}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      namespace: shop
      name: api
      annotations: {nginx.ingress.kubernetes.io/custom-headers: ops/headers, nginx.ingress.kubernetes.io/default-backend: sorry}
  may: any
- note: the wrong namespace
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: ca}}
- note: a name
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: users}}
  wakes: {ingresses: [shop/web]}
- note: a namespace and a name
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: ca}}
  wakes: {ingresses: [shop/web]}
- note: headers
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: ops, name: headers}}
  wakes: {ingresses: [shop/api]}
- note: a default backend
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: sorry}}
  wakes: {ingresses: [shop/api]}
