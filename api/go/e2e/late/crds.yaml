apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.late.example.com
spec:
  group: late.example.com
  names: {kind: Pool, plural: pools}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            properties:
              free: {type: integer}
              zone: {type: string}
              checked: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: claims.late.example.com
spec:
  group: late.example.com
  names: {kind: Claim, plural: claims}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              poolRef:
                description: The Pool to take an address from.
                type: object
                required: [name]
                properties:
                  name: {type: string}
          status:
            type: object
            properties:
              phase: {type: string}
              checked: {type: string}
