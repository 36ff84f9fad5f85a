# Have an issuer checked again as soon as one of its Secrets, such as a DNS solver's, comes or changes.
kind: Controller
name: cert-manager.issuers
for: Issuer.cert-manager.io
watches:
- {via: issuer-secret.cert-manager.io, fields: data}
nudge:
  annotations: {example.com/nudged: "{token}"}   # any key will do
---
kind: Controller
name: cert-manager.cluster-issuers
for: ClusterIssuer.cert-manager.io
watches:
- via: clusterissuer-secret.cert-manager.io
  where: self.metadata.namespace == 'cert-manager'   # its --cluster-resource-namespace
  fields: data
nudge:
  annotations: {example.com/nudged: "{token}"}
