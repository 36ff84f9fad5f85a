# Have an issuer checked again as soon as the Secret of one of its DNS solvers comes or changes.
kind: EdgeType
name: cert-manager.solver-secret
from: Issuer.cert-manager.io
to: Secret
ref: spec.acme.solvers[].dns01.*.*.name   # every reference of every provider
---
kind: Controller
name: cert-manager.issuers
for: Issuer.cert-manager.io
watches:
- {via: cert-manager.solver-secret, fields: data}
nudge:
  annotations: {example.com/nudged: "{token}"}   # any key will do
---
kind: EdgeType
name: cert-manager.cluster-solver-secret
from: ClusterIssuer.cert-manager.io
to: Secret
ref: spec.acme.solvers[].dns01.*.*.name
namespace: {value: cert-manager}   # where cert-manager keeps the Secrets of cluster issuers
---
kind: Controller
name: cert-manager.cluster-issuers
for: ClusterIssuer.cert-manager.io
watches:
- {via: cert-manager.cluster-solver-secret, fields: data}
nudge:
  annotations: {example.com/nudged: "{token}"}
