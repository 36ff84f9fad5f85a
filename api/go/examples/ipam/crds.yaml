apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.ipam.example.com
spec:
  group: ipam.example.com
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
        required: [spec]
        properties:
          spec:
            type: object
            required: [addresses]
            properties:
              addresses: {type: array, items: {type: string}}
          status:
            type: object
            properties:
              claims: {type: object, additionalProperties: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: claims.ipam.example.com
spec:
  group: ipam.example.com
  names: {kind: Claim, plural: claims}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Address, type: string, jsonPath: .status.address}
    - {name: Reason, type: string, jsonPath: .status.reason}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [pool]
            properties:
              pool: {type: string, minLength: 1}
          status:
            type: object
            properties:
              address: {type: string}
              reason: {type: string}
