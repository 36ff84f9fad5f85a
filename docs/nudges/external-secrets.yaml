# Refresh an ExternalSecret as soon as its store turns ready, or a ConfigMap with its template changes.
# Do not add a watch on the Secret that it writes: the operator can copy annotations there.
kind: EdgeType
name: external-secrets.store
from: ExternalSecret.external-secrets.io
to: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io]
ref:
- spec.secretStoreRef
- spec.data[].sourceRef.storeRef
- spec.dataFrom[].sourceRef.storeRef
---
kind: EdgeType
name: external-secrets.template
from: ExternalSecret.external-secrets.io
to: ConfigMap
ref: spec.target.template.templateFrom[].configMap.name
---
kind: Controller
name: external-secrets.refresh
for: ExternalSecret.external-secrets.io
watches:
- via: external-secrets.store
  where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
  events: [enter]
- {via: external-secrets.template, fields: data}
nudge:
  annotations: {external-secrets.io/force-sync: "{token}"}
