# Services, Ingress and network policies

# It selects nothing if the selector is empty or the type is `ExternalName`.
kind: EdgeType
name: k8s.service-pod
from:
  kind: Service
  where: >-
    size(self.?spec.?selector.orValue({})) > 0 && self.?spec.?type.orValue('') != 'ExternalName'
to: Pod
selector: spec.selector
---
kind: EdgeType
name: k8s.endpoints-service
from: Endpoints
to: Service
ref: metadata.name
---
# Endpoints trail their Pods, so one that has just gone is no fault.
kind: EdgeType
name: k8s.endpoints-pod
from: Endpoints
to: Pod
ref:
- subsets[].addresses[].targetRef
- subsets[].notReadyAddresses[].targetRef
optional: true
---
kind: EdgeType
name: k8s.endpointslice-service
from: EndpointSlice
to: Service
ref: metadata.labels["kubernetes.io/service-name"]
---
kind: EdgeType
name: k8s.endpointslice-pod
from: EndpointSlice
to: Pod
ref: endpoints[].targetRef
optional: true
---
# With the port `use-annotation` there is no edge, since the name is an AWS load balancer's action.
kind: EdgeType
name: k8s.ingress-service
from: Ingress
to: Service
ref:
- if: spec.defaultBackend.service.name
  cel: >-
    [self.spec.defaultBackend.service]
    .filter(service, service.?port.?name.orValue('') != 'use-annotation').map(service, service.name)
- if: spec.rules[].http.paths[].backend.service.name
  cel: >-
    self.spec.rules.map(rule, rule.?http.?paths.orValue([]).map(path, path.?backend.?service.orValue({}))
    .filter(service, service.?port.?name.orValue('') != 'use-annotation').map(service, service.?name.orValue('')))
---
kind: EdgeType
name: k8s.ingress-resource
from: Ingress
ref:
- spec.defaultBackend.resource
- spec.rules[].http.paths[].backend.resource
---
kind: EdgeType
name: k8s.ingress-secret
from: Ingress
to: Secret
ref: spec.tls[].secretName
---
# The annotation is optional, because it works without an IngressClass.
kind: EdgeType
name: k8s.ingress-ingressclass
from: Ingress
to: IngressClass
ref:
- spec.ingressClassName
- path: metadata
  as: {name: 'annotations["kubernetes.io/ingress.class"]', optional: {value: true}}
---
kind: EdgeType
name: k8s.ingressclass-parameters
from: IngressClass
ref: spec.parameters
---
# The Pods that it governs, and its peers without a `namespaceSelector`.
kind: EdgeType
name: k8s.networkpolicy-pod
from: NetworkPolicy
to: Pod
selector:
# An absent podSelector is an empty one.
- cel: self.?spec.?podSelector.orValue({})
- cel: >-
    self.?spec.?ingress.orValue([]).map(rule, rule.?from.orValue([])
    .filter(peer, has(peer.podSelector) && !has(peer.namespaceSelector))
    .map(peer, peer.podSelector))
- cel: >-
    self.?spec.?egress.orValue([]).map(rule, rule.?to.orValue([])
    .filter(peer, has(peer.podSelector) && !has(peer.namespaceSelector))
    .map(peer, peer.podSelector))
---
# The peers with a `namespaceSelector`, each in the namespaces that it selects.
kind: EdgeType
name: k8s.networkpolicy-peer
from: NetworkPolicy
to: Pod
each:
- spec.ingress[].from[]
- spec.egress[].to[]
selector:
  if: namespaceSelector
  cel: item.?podSelector.orValue({})
namespaceSelector: namespaceSelector
---
kind: EdgeType
name: k8s.networkpolicy-namespace
from: NetworkPolicy
to: Namespace
selector:
- spec.ingress[].from[].namespaceSelector
- spec.egress[].to[].namespaceSelector
