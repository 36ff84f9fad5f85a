# The annotations of ingress-nginx, under its default prefix.
- kind: EdgeType
  name: ingress-secret.nginx.ingress.kubernetes.io
  from: Ingress
  to: Secret
  format: namespace/name
  ref:
  - metadata.annotations["nginx.ingress.kubernetes.io/auth-secret"]
  - metadata.annotations["nginx.ingress.kubernetes.io/auth-tls-secret"]
  - metadata.annotations["nginx.ingress.kubernetes.io/proxy-ssl-secret"]
- kind: EdgeType
  name: ingress-configmap.nginx.ingress.kubernetes.io
  from: Ingress
  to: ConfigMap
  format: namespace/name
  ref:
  - metadata.annotations["nginx.ingress.kubernetes.io/auth-proxy-set-headers"]
  - metadata.annotations["nginx.ingress.kubernetes.io/custom-headers"]
# Without it, the controller's own default backend answers.
- kind: EdgeType
  name: ingress-service.nginx.ingress.kubernetes.io
  from: Ingress
  to: Service
  optional: true
  ref: metadata.annotations["nginx.ingress.kubernetes.io/default-backend"]
