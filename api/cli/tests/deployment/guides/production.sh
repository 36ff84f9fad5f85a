# What surrounds the commands of docs/guides/production.md.

# Brings the chart within reach, and removes what the Kustomize bases left under the same names.
prepare() {
  ln -s docs/../api api &&
    kubectl -n wakegraph delete --ignore-not-found \
      statefulset,service,serviceaccount,clusterrole,clusterrolebinding wakegraph
}

# There is no kubelet, so a process with the chart's certificate stands for the Pod and the port-forward.
serve_as_the_pod() {
  local part
  for part in crt key; do
    kubectl -n wakegraph get secret wakegraph-tls -o "jsonpath={.data.tls\.$part}" | base64 -d >"tls.$part"
  done
  wakegraph serve --data-dir data --kubeconfig "$KUBECONFIG" --auth kubernetes \
    --tls-cert tls.crt --tls-key tls.key >serve.out &
  until grep -s listening serve.out; do
    kill -0 $! && sleep 0.1 || return
  done
}

uninstall() {
  kill $! && wait $! &&
    kubectl delete -f auditor.yaml &&
    kubectl -n wakegraph delete serviceaccount/ops clusterrolebinding/wakegraph-ops &&
    helm uninstall wakegraph -n wakegraph
}
