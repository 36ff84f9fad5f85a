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
    metadata:
      namespace: shop
      name: door
      annotations:
        alb.ingress.kubernetes.io/actions.split: >-
          {"type": "forward", "forwardConfig": {"targetGroups": [{"serviceName": "blue"}, {"targetGroupARN": "arn"}]}}
        alb.ingress.kubernetes.io/actions.spare: >-
          {"type": "forward", "forwardConfig": {"targetGroups": [{"serviceName": "green"}]}}
        alb.ingress.kubernetes.io/auth-idp-oidc: '{"issuer": "https://login.example.com", "secretName": "oidc"}'
    spec: {defaultBackend: {service: {name: split, port: {name: use-annotation}}}}
  may: any
- note: an action's name is no Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: split}}
- note: a bound Service
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}}
  wakes: {bindings: [shop/web]}
- note: the Service of an action
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: blue}}
  wakes: {ingresses: [shop/door]}
- note: that of an action which no backend uses
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: green}}
- note: the Secret for OIDC
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: oidc}}
  wakes: {ingresses: [shop/door]}
