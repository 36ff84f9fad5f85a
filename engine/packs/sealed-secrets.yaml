# Sealed Secrets. The Secret takes the SealedSecret's name and namespace, whatever its template says.
- kind: EdgeType
  name: sealedsecret-makes-secret.bitnami.com
  from: SealedSecret.bitnami.com
  to: Secret
  makes: true
  ref: [metadata.name]
