# shellcheck shell=bash source=common.sh
. "$GUIDES/common.sh"

deployment cafe db && kubectl create secret generic db -n cafe --from-literal password=one
