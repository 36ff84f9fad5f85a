# shellcheck shell=bash source=common.sh
. "$GUIDES/common.sh"

ready='"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1'

deployment store db &&
  kubectl patch deployment web -n store --subresource status --type merge \
    -p "{\"status\": {\"observedGeneration\": 1, $ready}}" &&
  kubectl create -n store -f - <<END
{apiVersion: v1, kind: Secret, metadata: {name: db}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: leftover}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dashboard, labels: {grafana_dashboard: "1"}}}
END
