# The API server
# An admission policy binding's `paramRef` makes no edge, because only its policy gives the kind.

kind: EdgeType
name: k8s.mutatingwebhookconfiguration-service
from: MutatingWebhookConfiguration
to: Service
ref: webhooks[].clientConfig.service
---
kind: EdgeType
name: k8s.validatingwebhookconfiguration-service
from: ValidatingWebhookConfiguration
to: Service
ref: webhooks[].clientConfig.service
---
kind: EdgeType
name: k8s.customresourcedefinition-service
from: CustomResourceDefinition
to: Service
ref: spec.conversion.webhook.clientConfig.service
---
kind: EdgeType
name: k8s.apiservice-service
from: APIService
to: Service
ref: spec.service
---
kind: EdgeType
name: k8s.validatingadmissionpolicybinding-validatingadmissionpolicy
from: ValidatingAdmissionPolicyBinding
to: ValidatingAdmissionPolicy
ref: spec.policyName
---
kind: EdgeType
name: k8s.mutatingadmissionpolicybinding-mutatingadmissionpolicy
from: MutatingAdmissionPolicyBinding
to: MutatingAdmissionPolicy
ref: spec.policyName
---
kind: EdgeType
name: k8s.flowschema-prioritylevelconfiguration
from: FlowSchema
to: PriorityLevelConfiguration
ref: spec.priorityLevelConfiguration.name
