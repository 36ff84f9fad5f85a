# shellcheck shell=bash source=common.sh
. "$GUIDES/common.sh"

# The least that is allowed, to keep the test short.
export WAKEGRAPH_LATE_AFTER=1s

# set_status MANAGER OBJECT STATUS
set_status() {
  kubectl patch -n bank "$2" --field-manager "$1" --type merge -p "{\"status\": $3}"
}

is_watched() {
  local answer
  answer=$(wakegraph dependents pool/public -n bank -o json) &&
    [[ $answer == *claim-pool* && $answer != *not-in-sync* ]]
}

# An operator that has no watch on Pools, and notices their room only at its resync.
react_late() {
  until is_watched; do sleep 0.1; done
  set_status ipam-operator claim/web '{"phase": "Exhausted"}' && sleep 1.5 &&
    set_status pool-operator pool/public '{"free": 8}' && sleep 2 &&
    set_status ipam-operator claim/web '{"phase": "Bound"}'
}

kubectl create namespace bank &&
  define ipam.example.com Pool '{type: object, properties: {size: {type: integer}}}' &&
  define ipam.example.com Claim "$(reference poolRef)" &&
  create_custom <<END
apiVersion: ipam.example.com/v1
kind: Pool
metadata: {name: public, namespace: bank}
status: {free: 0}
---
apiVersion: ipam.example.com/v1
kind: Claim
metadata: {name: web, namespace: bank}
spec: {poolRef: {name: public}}
END
