# The AWS load balancer controller.

# A backend with the port `use-annotation` names an action. By default, one that forwards to a single
# Service answers 503 while that is missing. With several, the whole Ingress fails.
- kind: EdgeType
  name: ingress-service.alb.ingress.kubernetes.io
  from: Ingress
  to: Service
  each:
  - spec.defaultBackend.service
  - spec.rules[].http.paths[].backend.service
  ref:
    if: port.name
    cel: >-
      item.port.name != 'use-annotation' ? [] :
      cel.bind(key, 'alb.ingress.kubernetes.io/actions.' + item.?name.orValue(''),
      cel.bind(groups, fromJSON(self.metadata.?annotations[?key].orValue('{}')).?forwardConfig.?targetGroups.orValue([]),
      groups.map(group, {'name': group.?serviceName.orValue(''), 'optional': size(groups) == 1})))

# A Service can carry the annotation for the Ingresses in front of it.
- &oidc
  kind: EdgeType
  name: ingress-secret.alb.ingress.kubernetes.io
  from: Ingress
  to: Secret
  ref:
    if: metadata.annotations["alb.ingress.kubernetes.io/auth-idp-oidc"]
    cel: fromJSON(self.metadata.annotations['alb.ingress.kubernetes.io/auth-idp-oidc']).?secretName.orValue('')
- {<<: *oidc, name: service-secret.alb.ingress.kubernetes.io, from: Service}

- kind: EdgeType
  name: targetgroupbinding-service.elbv2.k8s.aws
  from: TargetGroupBinding.elbv2.k8s.aws
  to: Service
  ref: [spec.serviceRef]
