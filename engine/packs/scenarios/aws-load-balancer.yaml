name: an Ingress is woken by the Services of its actions, and a binding by its Service
rules:
- {kind: Controller, name: ingresses, for: Ingress, watches: [{via: "*"}]}
- {kind: Controller, name: bindings, for: TargetGroupBinding.elbv2.k8s.aws, watches: [{via: "*"}]}
steps:
- apply:
  - apiVersion: elbv2.k8s.aws/v1beta1
    kind: TargetGroupBinding
    metadata: {namespace: shop, name: web}
    spec: {serviceRef: {name: web, port: 80}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {namespace: shop, name: door}
    spec: {defaultBackend: {service: {name: split, port: {name: use-annotation}}}}
  may: any
- note: an action's name is no Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: split}}
- note: a bound Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}}
  wakes: {bindings: [shop/web]}
