# What both bases need. It runs nothing by itself.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- account.yaml
- role.yaml
- service.yaml
