name: monitors and servers are woken by what they select, where they look, and by their credentials
rules:
- {kind: Controller, name: monitors, for: ServiceMonitor.monitoring.coreos.com, watches: [{via: "*"}]}
- {kind: Controller, name: servers, for: Prometheus.monitoring.coreos.com, watches: [{via: "*"}]}
- {kind: Controller, name: alertmanagers, for: Alertmanager.monitoring.coreos.com, watches: [{via: "*"}]}
- {kind: Controller, name: receivers, for: AlertmanagerConfig.monitoring.coreos.com, watches: [{via: "*"}]}
steps:
- apply:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {kubernetes.io/metadata.name: shop}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: blog, labels: {kubernetes.io/metadata.name: blog}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: ops, labels: {kubernetes.io/metadata.name: ops}}}
  - apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    metadata: {namespace: ops, name: own}
    spec:
      selector: {matchLabels: {app: web}}
      namespaceSelector: {}
      endpoints: [{basicAuth: {password: {name: login, key: password}}}]
  - apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    metadata: {namespace: ops, name: listed}
    spec: {selector: {matchLabels: {app: web}}, namespaceSelector: {matchNames: [shop]}}
  - apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    metadata: {namespace: ops, name: any}
    spec: {selector: {matchLabels: {app: web}}, namespaceSelector: {any: true}}
  - apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {namespace: ops, name: main}
    spec:
      ruleSelector: {}
      podMonitorSelector: {}
      podMonitorNamespaceSelector: {}
      remoteWrite: [{tlsConfig: {ca: {configMap: {name: ca, key: ca.crt}}}}]
  - {apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, metadata: {namespace: ops, name: main}}
  - apiVersion: monitoring.coreos.com/v1
    kind: AlertmanagerConfig
    metadata: {namespace: ops, name: pager}
    spec:
      receivers:
      - pagerdutyConfigs: [{routingKey: {name: pager, key: key}}]
        victoropsConfigs: [{routingKey: night}]
  may: any
- note: a Service in the monitors' namespace
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: ops, name: web, labels: {app: web}}}
  wakes: {monitors: [ops/own, ops/any]}
- note: in a listed one
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web, labels: {app: web}}}
  wakes: {monitors: [ops/listed, ops/any]}
- note: in another
  apply:
  - {apiVersion: v1, kind: Service, metadata: {namespace: blog, name: web, labels: {app: web}}}
  wakes: {monitors: [ops/any]}
- note: an endpoint's password
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: login}}
  wakes: {monitors: [ops/own]}
- note: rules elsewhere, and a kind that it has no selector for
  apply:
  - {apiVersion: monitoring.coreos.com/v1, kind: PrometheusRule, metadata: {namespace: shop, name: slow}}
  - {apiVersion: monitoring.coreos.com/v1, kind: Probe, metadata: {namespace: ops, name: ping}}
- note: rules in its namespace
  apply:
  - {apiVersion: monitoring.coreos.com/v1, kind: PrometheusRule, metadata: {namespace: ops, name: slow}}
  wakes: {servers: [ops/main]}
- note: a PodMonitor anywhere
  apply:
  - {apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {namespace: shop, name: web}}
  wakes: {servers: [ops/main]}
- note: a CA
  apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: ops, name: ca}}
  wakes: {servers: [ops/main]}
- note: an Alertmanager's default configuration
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: alertmanager-main}}
  wakes: {alertmanagers: [ops/main]}
- note: PagerDuty's routing key is a Secret
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: pager}}
  wakes: {receivers: [ops/pager]}
- note: VictorOps' is not
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: night}}
