# Scaling and scheduling

kind: EdgeType
name: k8s.horizontalpodautoscaler-target
from: HorizontalPodAutoscaler
ref: spec.scaleTargetRef
---
# A metrics adapter can answer for an object that does not exist.
kind: EdgeType
name: k8s.horizontalpodautoscaler-metricobject
from: HorizontalPodAutoscaler
ref: spec.metrics[].object.describedObject
optional: true
---
kind: EdgeType
name: k8s.verticalpodautoscaler-target
from: VerticalPodAutoscaler.autoscaling.k8s.io
ref: spec.targetRef
---
# An absent selector selects nothing, and an empty one every Pod of the namespace.
kind: EdgeType
name: k8s.poddisruptionbudget-pod
from: PodDisruptionBudget
to: Pod
selector: spec.selector
---
kind: EdgeType
name: k8s.runtimeclass-node
from: RuntimeClass
to: Node
selector: scheduling.nodeSelector
---
kind: EdgeType
name: k8s.resourceclaim-deviceclass
from: ResourceClaim
to: DeviceClass
ref:
- spec.devices.requests[].deviceClassName
- spec.devices.requests[].exactly.deviceClassName
- spec.devices.requests[].firstAvailable[].deviceClassName
---
kind: EdgeType
name: k8s.resourceclaimtemplate-deviceclass
from: ResourceClaimTemplate
to: DeviceClass
ref:
- spec.spec.devices.requests[].deviceClassName
- spec.spec.devices.requests[].exactly.deviceClassName
- spec.spec.devices.requests[].firstAvailable[].deviceClassName
---
# A reservation trails the Pod that held it.
kind: EdgeType
name: k8s.resourceclaim-pod
from: ResourceClaim
to: Pod
ref: status.reservedFor[resource=pods]
optional: true
---
kind: EdgeType
name: k8s.resourceslice-node
from: ResourceSlice
to: Node
ref:
- spec.nodeName
- spec.devices[].nodeName
---
kind: EdgeType
name: k8s.podgroup-resourceclaim
from: PodGroup.scheduling.k8s.io
to: ResourceClaim
ref: spec.resourceClaims[].resourceClaimName
---
kind: EdgeType
name: k8s.podgroup-resourceclaimtemplate
from: PodGroup.scheduling.k8s.io
to: ResourceClaimTemplate
ref: spec.resourceClaims[].resourceClaimTemplateName
