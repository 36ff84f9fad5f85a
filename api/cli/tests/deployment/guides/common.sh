# shellcheck shell=bash
# What the guides take for granted in a reader's cluster. A guide's shell sources its own file.

# deployment NAMESPACE SECRET: a new namespace, whose Deployment `web` reads that Secret.
deployment() {
  kubectl apply -f - <<END
{apiVersion: v1, kind: Namespace, metadata: {name: $1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: $1}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: registry.example.com/web, envFrom: [{secretRef: {name: $2}}]}]
END
}

# define GROUP KIND SPEC: a CRD with that schema for its spec. Its status is an ordinary field.
define() {
  kubectl apply -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ${2,,}s.$1}
spec:
  group: $1
  names: {kind: $2, plural: ${2,,}s}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: $3
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
END
}

# reference FIELD: the schema of a spec that has only this reference.
reference() {
  echo "{type: object, properties: {$1: {type: object, properties: {name: {type: string}}}}}"
}

# create_custom: applies standard input as soon as the API server serves its kinds.
create_custom() {
  local objects
  objects=$(cat)
  until kubectl apply --validate=false -f - <<<"$objects"; do sleep 0.1; done
}
