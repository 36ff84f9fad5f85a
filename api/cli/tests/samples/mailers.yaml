apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mailers.post.example.com}
spec:
  group: post.example.com
  scope: Namespaced
  names: {kind: Mailer, plural: mailers}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              host: {type: string}
              passwordSecretRef:
                type: object
                description: The key of a Secret that holds the password.
                properties: {name: {type: string}, key: {type: string}}
