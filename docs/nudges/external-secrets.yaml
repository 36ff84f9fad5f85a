# Refresh an ExternalSecret as soon as its store turns ready, or a ConfigMap with its template changes.
# Do not add a watch on the Secret that it writes: the operator can copy annotations there.
kind: Controller
name: external-secrets.refresh
for: ExternalSecret.external-secrets.io
watches:
- &ready-store
  via: externalsecret-secretstore.external-secrets.io
  where: self.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
  events: [enter]
- {<<: *ready-store, via: externalsecret-clustersecretstore.external-secrets.io}
- {via: externalsecret-configmap.external-secrets.io, fields: data}
nudge:
  annotations: {external-secrets.io/force-sync: "{token}"}
