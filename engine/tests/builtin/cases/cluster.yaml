# Scaling, scheduling, the API server and Events.
- object: HorizontalPodAutoscaler/shop/web
  with:
    spec:
      scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}
      metrics: [{object: {describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}}}]
  edges:
    k8s.horizontalpodautoscaler-target Rollout.argoproj.io/shop: web
    k8s.horizontalpodautoscaler-metricobject Ingress/shop: shop?
- object: VerticalPodAutoscaler.autoscaling.k8s.io/shop/web
  with: {spec: {targetRef: {kind: Deployment, name: web}}}
  edges: {k8s.verticalpodautoscaler-target Deployment/shop: web}

- object: PodDisruptionBudget/shop/web
  with: {spec: {selector: {matchLabels: {app: web}}}}
  edges: {k8s.poddisruptionbudget-pod Pod/shop: web}
- object: PodDisruptionBudget/shop/empty-selector
  with: {spec: {selector: {}}}
  edges: {k8s.poddisruptionbudget-pod Pod/shop: web db cache plain}
- object: PodDisruptionBudget/shop/no-selector
  with: {spec: {minAvailable: 1}}
  edges: {}

- object: RuntimeClass/sandbox
  with: {scheduling: {nodeSelector: {zone: east}}}
  edges: {k8s.runtimeclass-node Node: east}
- object: ResourceClaim/shop/gpu
  with: &claim
    spec:
      devices:
        requests:
        - deviceClassName: beta
        - exactly: {deviceClassName: exact}
        - firstAvailable: [{deviceClassName: first}]
  edges: {k8s.resourceclaim-deviceclass DeviceClass: beta exact first}
- object: ResourceClaimTemplate/shop/gpu
  with: {spec: *claim}
  edges: {k8s.resourceclaimtemplate-deviceclass DeviceClass: beta exact first}

- object: MutatingWebhookConfiguration/hooks
  with: &hooks
    webhooks:
    - clientConfig: {service: {namespace: ops, name: hook}}
    - clientConfig: {url: "https://hook.example.com"}
  edges: {k8s.mutatingwebhookconfiguration-service Service/ops: hook}
- object: ValidatingWebhookConfiguration/hooks
  with: *hooks
  edges: {k8s.validatingwebhookconfiguration-service Service/ops: hook}
- object: CustomResourceDefinition/widgets.example.com
  with: {spec: {conversion: {webhook: {clientConfig: {service: {namespace: ops, name: convert}}}}}}
  edges: {k8s.customresourcedefinition-service Service/ops: convert}
- object: APIService/v1beta1.metrics.k8s.io
  with: {spec: {service: {namespace: ops, name: metrics}}}
  edges: {k8s.apiservice-service Service/ops: metrics}
- object: MutatingAdmissionPolicyBinding/sidecar
  with: {spec: {policyName: inject}}
  edges: {k8s.mutatingadmissionpolicybinding-mutatingadmissionpolicy MutatingAdmissionPolicy: inject}
- object: ValidatingAdmissionPolicyBinding/replicas
  with: {spec: {policyName: limit}}
  edges: {k8s.validatingadmissionpolicybinding-validatingadmissionpolicy ValidatingAdmissionPolicy: limit}
- object: FlowSchema/probes
  with: {spec: {priorityLevelConfiguration: {name: exempt}}}
  edges: {k8s.flowschema-prioritylevelconfiguration PriorityLevelConfiguration: exempt}

- object: Event/shop/scheduled
  with:
    involvedObject: {apiVersion: v1, kind: Pod, namespace: shop, name: gone}
    related: {kind: Node, name: east}
  edges:
    k8s.event-object Pod/shop: gone?
    k8s.event-related Node: east?
- object: Event.events.k8s.io/shop/scaled
  with:
    regarding: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
    related: {apiVersion: apps/v1, kind: ReplicaSet, namespace: shop, name: web-1}
  edges:
    k8s.event-object Deployment/shop: web?
    k8s.event-related ReplicaSet/shop: web-1?

- object: ResourceClaim/shop/reserved
  with: {status: {reservedFor: [{resource: pods, name: gone}, {apiGroup: example.com, resource: machines, name: other}]}}
  edges: {k8s.resourceclaim-pod Pod/shop: gone?}
- object: ResourceSlice/gpus
  with: {spec: {nodeName: east, devices: [{name: gpu, nodeName: west}]}}
  edges: {k8s.resourceslice-node Node: east west}
- object: PodGroup.scheduling.k8s.io/shop/trainers
  with: {spec: {resourceClaims: [{resourceClaimName: fabric}, {resourceClaimTemplateName: gpu}]}}
  edges:
    k8s.podgroup-resourceclaim ResourceClaim/shop: fabric
    k8s.podgroup-resourceclaimtemplate ResourceClaimTemplate/shop: gpu
