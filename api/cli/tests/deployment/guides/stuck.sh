# shellcheck shell=bash source=common.sh
. "$GUIDES/common.sh"

deployment mill key &&
  define external-secrets.io SecretStore '{type: object}' &&
  define external-secrets.io ExternalSecret "$(reference secretStoreRef)" &&
  create_custom <<END
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: aws, namespace: mill}
status: {conditions: [{type: Ready, status: "False", reason: Denied, message: the key has expired}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: key, namespace: mill}
spec: {secretStoreRef: {name: aws}}
status: {conditions: [{type: Ready, status: "False", message: waiting}]}
END
