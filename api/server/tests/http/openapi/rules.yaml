# Rules that give the fuzzed routes something to show.
kind: EdgeType
name: deployment-flags
from: {kind: Deployment, where: self.spec.absent}   # fails, so that `failures` is in replies
to: ConfigMap
ref: {value: flags}
---
kind: EdgeType
name: unused
from: Service
to: Service
all: true                                           # makes a cycle
---
kind: Controller
name: rollouts
for: Deployment
lease: 1s
retry: {min: 5ms, max: 1s}
watches: [{via: k8s.deployment-secret}, {via: deployment-flags}, {via: ^owner+}]
---
kind: Controller
name: deployments                                   # the one in the document's examples
for: Deployment
