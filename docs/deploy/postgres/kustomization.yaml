apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wakegraph
resources:
- ../common
- deployment.yaml
