# prometheus-operator. Its HTTP client settings recur at several depths: `spec.*[]` is an endpoint,
# a remote store, a scrape class or a service discovery.

- &monitor-secret
  kind: EdgeType
  name: servicemonitor-secret.monitoring.coreos.com
  from: ServiceMonitor.monitoring.coreos.com
  to: Secret
  ref: &listed-secrets
  - spec.*[].authorization.credentials
  - spec.*[].basicAuth.*
  - spec.*[].bearerTokenSecret
  - spec.*[].proxyConnectHeader.*
  - spec.*[].tlsConfig.*.secret
  - spec.*[].tlsConfig.keySecret
  - spec.*[].oauth2.clientId.secret
  - spec.*[].oauth2.clientSecret
  - spec.*[].oauth2.proxyConnectHeader.*
  - spec.*[].oauth2.tlsConfig.*.secret
  - spec.*[].oauth2.tlsConfig.keySecret
- {<<: *monitor-secret, name: podmonitor-secret.monitoring.coreos.com, from: PodMonitor.monitoring.coreos.com}
- &monitor-configmap
  kind: EdgeType
  name: servicemonitor-configmap.monitoring.coreos.com
  from: ServiceMonitor.monitoring.coreos.com
  to: ConfigMap
  ref: &listed-configmaps
  - spec.*[].tlsConfig.*.configMap
  - spec.*[].oauth2.clientId.configMap
  - spec.*[].oauth2.tlsConfig.*.configMap
- {<<: *monitor-configmap, name: podmonitor-configmap.monitoring.coreos.com, from: PodMonitor.monitoring.coreos.com}
- kind: EdgeType
  name: probe-secret.monitoring.coreos.com
  from: Probe.monitoring.coreos.com
  to: Secret
  ref:
  - &top-secrets
    - spec.authorization.credentials
    - spec.basicAuth.*
    - spec.bearerTokenSecret
    - spec.proxyConnectHeader.*
    - spec.tlsConfig.*.secret
    - spec.tlsConfig.keySecret
    - spec.oauth2.clientId.secret
    - spec.oauth2.clientSecret
    - spec.oauth2.proxyConnectHeader.*
    - spec.oauth2.tlsConfig.*.secret
    - spec.oauth2.tlsConfig.keySecret
  - spec.prober.proxyConnectHeader.*
- kind: EdgeType
  name: probe-configmap.monitoring.coreos.com
  from: Probe.monitoring.coreos.com
  to: ConfigMap
  ref: &top-configmaps
  - spec.tlsConfig.*.configMap
  - spec.oauth2.clientId.configMap
  - spec.oauth2.tlsConfig.*.configMap
- kind: EdgeType
  name: scrapeconfig-secret.monitoring.coreos.com
  from: ScrapeConfig.monitoring.coreos.com
  to: Secret
  ref:
  - *top-secrets
  - *listed-secrets
  - spec.*[].accessKey.name
  - spec.*[].secretKey
  - spec.azureSDConfigs[].clientSecret
  - spec.consulSDConfigs[].tokenRef
  - spec.openstackSDConfigs[].applicationCredentialSecret
  - spec.openstackSDConfigs[].password
  - spec.ovhcloudSDConfigs[].applicationSecret
  - spec.ovhcloudSDConfigs[].consumerKey
- kind: EdgeType
  name: scrapeconfig-configmap.monitoring.coreos.com
  from: ScrapeConfig.monitoring.coreos.com
  to: ConfigMap
  ref: [*top-configmaps, *listed-configmaps]

# What is scraped: in the monitor's own namespace, in any, or in those that it lists.
- &scrapes
  kind: EdgeType
  name: servicemonitor-service.monitoring.coreos.com
  from: ServiceMonitor.monitoring.coreos.com
  to: Service
  selector: spec.selector
  namespaceSelector:
    if: spec.namespaceSelector
    cel: >-
      [self.spec.namespaceSelector].filter(s, s.?any.orValue(false) || size(s.?matchNames.orValue([])) > 0)
      .map(s, s.?any.orValue(false) ? {} : {'matchExpressions': [
      {'key': 'kubernetes.io/metadata.name', 'operator': 'In', 'values': s.matchNames}]})
- {<<: *scrapes, name: podmonitor-pod.monitoring.coreos.com, from: PodMonitor.monitoring.coreos.com, to: Pod}
- kind: EdgeType
  name: probe-ingress.monitoring.coreos.com
  from: Probe.monitoring.coreos.com
  to: Ingress
  selector:
    path: spec.targets.ingress
    as: {matchLabels: selector.matchLabels, matchExpressions: selector.matchExpressions}
  namespaceSelector:
    if: spec.targets.ingress.namespaceSelector
    cel: >-
      [self.spec.targets.ingress.namespaceSelector].filter(s, s.?any.orValue(false) || size(s.?matchNames.orValue([])) > 0)
      .map(s, s.?any.orValue(false) ? {} : {'matchExpressions': [
      {'key': 'kubernetes.io/metadata.name', 'operator': 'In', 'values': s.matchNames}]})

# What configures a server. No selector selects nothing, and no namespace selector is its own namespace.
- &servicemonitor
  kind: EdgeType
  name: prometheus-servicemonitor.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: ServiceMonitor.monitoring.coreos.com
  selector: spec.serviceMonitorSelector
  namespaceSelector: spec.serviceMonitorNamespaceSelector
- {<<: *servicemonitor, name: prometheusagent-servicemonitor.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- &podmonitor
  kind: EdgeType
  name: prometheus-podmonitor.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: PodMonitor.monitoring.coreos.com
  selector: spec.podMonitorSelector
  namespaceSelector: spec.podMonitorNamespaceSelector
- {<<: *podmonitor, name: prometheusagent-podmonitor.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- &probe
  kind: EdgeType
  name: prometheus-probe.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: Probe.monitoring.coreos.com
  selector: spec.probeSelector
  namespaceSelector: spec.probeNamespaceSelector
- {<<: *probe, name: prometheusagent-probe.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- &scrapeconfig
  kind: EdgeType
  name: prometheus-scrapeconfig.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: ScrapeConfig.monitoring.coreos.com
  selector: spec.scrapeConfigSelector
  namespaceSelector: spec.scrapeConfigNamespaceSelector
- {<<: *scrapeconfig, name: prometheusagent-scrapeconfig.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- &prometheusrule
  kind: EdgeType
  name: prometheus-prometheusrule.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: PrometheusRule.monitoring.coreos.com
  selector: spec.ruleSelector
  namespaceSelector: spec.ruleNamespaceSelector
- {<<: *prometheusrule, name: thanosruler-prometheusrule.monitoring.coreos.com, from: ThanosRuler.monitoring.coreos.com}
- kind: EdgeType
  name: alertmanager-selects-alertmanagerconfig.monitoring.coreos.com
  from: Alertmanager.monitoring.coreos.com
  to: AlertmanagerConfig.monitoring.coreos.com
  selector: spec.alertmanagerConfigSelector
  namespaceSelector: spec.alertmanagerConfigNamespaceSelector
- kind: EdgeType
  name: alertmanager-alertmanagerconfig.monitoring.coreos.com
  from: Alertmanager.monitoring.coreos.com
  to: AlertmanagerConfig.monitoring.coreos.com
  ref:
  - spec.alertmanagerConfiguration.name

# The servers.
- &server-secret
  kind: EdgeType
  name: prometheus-secret.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: Secret
  ref:
  - &pod-secrets
    - spec.secrets[]
    - spec.imagePullSecrets[]
    - spec.*[].env[].valueFrom.secretKeyRef
    - spec.*[].envFrom[].secretRef
    - spec.volumes[].projected.sources[].secret
    - spec.volumes[].*.secretRef
    - spec.volumes[].csi.nodePublishSecretRef
    - spec.web.tlsConfig.*.secret
    - spec.web.tlsConfig.keySecret
    - {path: "spec.volumes[].secret", as: {name: secretName, optional: optional}}
  - *listed-secrets
  - &remote-write-secrets
    - spec.remoteWrite[].azureAd.oauth.clientSecret
    - spec.remoteWrite[].sigv4.accessKey
    - spec.remoteWrite[].sigv4.secretKey
  - spec.additionalAlertManagerConfigs
  - spec.additionalAlertRelabelConfigs
  - spec.additionalScrapeConfigs
  - spec.*.authorization.credentials  # the API server, and tracing
  - spec.*.basicAuth.*
  - spec.*.proxyConnectHeader.*
  - spec.*.tlsConfig.*.secret
  - spec.*.tlsConfig.keySecret
  - spec.alerting.alertmanagers[].authorization.credentials
  - spec.alerting.alertmanagers[].basicAuth.*
  - spec.alerting.alertmanagers[].proxyConnectHeader.*
  - spec.alerting.alertmanagers[].sigv4.accessKey
  - spec.alerting.alertmanagers[].sigv4.secretKey
  - spec.alerting.alertmanagers[].tlsConfig.*.secret
  - spec.alerting.alertmanagers[].tlsConfig.keySecret
  - spec.thanos.objectStorageConfig
  - spec.thanos.tracingConfig
  - spec.thanos.grpcServerTlsConfig.*.secret
  - spec.thanos.grpcServerTlsConfig.keySecret
- {<<: *server-secret, name: prometheusagent-secret.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- &server-configmap
  kind: EdgeType
  name: prometheus-configmap.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: ConfigMap
  ref:
  - &pod-configmaps
    - spec.configMaps[]
    - spec.*[].env[].valueFrom.configMapKeyRef
    - spec.*[].envFrom[].configMapRef
    - spec.volumes[].configMap
    - spec.volumes[].projected.sources[].configMap
    - spec.*.tlsConfig.*.configMap
  - *listed-configmaps
  - spec.alerting.alertmanagers[].tlsConfig.*.configMap
  - spec.thanos.grpcServerTlsConfig.*.configMap
- {<<: *server-configmap, name: prometheusagent-configmap.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- kind: EdgeType
  name: thanosruler-secret.monitoring.coreos.com
  from: ThanosRuler.monitoring.coreos.com
  to: Secret
  ref:
  - [*pod-secrets, *listed-secrets, *remote-write-secrets]
  - spec.alertRelabelConfigs
  - spec.alertmanagersConfig
  - spec.objectStorageConfig
  - spec.queryConfig
  - spec.tracingConfig
  - spec.grpcServerTlsConfig.*.secret
  - spec.grpcServerTlsConfig.keySecret
- kind: EdgeType
  name: thanosruler-configmap.monitoring.coreos.com
  from: ThanosRuler.monitoring.coreos.com
  to: ConfigMap
  ref:
  - [*pod-configmaps, *listed-configmaps]
  - spec.grpcServerTlsConfig.*.configMap
- kind: EdgeType
  name: alertmanager-secret.monitoring.coreos.com
  from: Alertmanager.monitoring.coreos.com
  to: Secret
  ref:
  - *pod-secrets
  # Without its configuration, an Alertmanager runs and drops every alert.
  - if: spec.configSecret
    cel: "{'name': self.spec.configSecret, 'optional': true}"
  - cel: "self.?spec.?configSecret.orValue('') == '' ? [{'name': 'alertmanager-' + self.metadata.name, 'optional': true}] : []"
  - spec.clusterTLS.*.*.secret
  - spec.clusterTLS.*.keySecret
  - spec.alertmanagerConfiguration.templates[].secret
  - spec.alertmanagerConfiguration.global.opsGenieApiKey
  - spec.alertmanagerConfiguration.global.opsGenieApiUrl
  - spec.alertmanagerConfiguration.global.slackApiUrl
  - spec.alertmanagerConfiguration.global.mattermost.webhookURL
  - spec.alertmanagerConfiguration.global.rocketChat.token
  - spec.alertmanagerConfiguration.global.rocketChat.tokenID
  - spec.alertmanagerConfiguration.global.smtp.authPassword
  - spec.alertmanagerConfiguration.global.smtp.authSecret
  - spec.alertmanagerConfiguration.global.smtp.tlsConfig.*.secret
  - spec.alertmanagerConfiguration.global.smtp.tlsConfig.keySecret
  - spec.alertmanagerConfiguration.global.victorops.apiKey
  - spec.alertmanagerConfiguration.global.wechat.apiSecret
  - spec.alertmanagerConfiguration.global.httpConfig.authorization.credentials
  - spec.alertmanagerConfiguration.global.httpConfig.basicAuth.*
  - spec.alertmanagerConfiguration.global.httpConfig.bearerTokenSecret
  - spec.alertmanagerConfiguration.global.httpConfig.proxyConnectHeader.*
  - spec.alertmanagerConfiguration.global.httpConfig.tlsConfig.*.secret
  - spec.alertmanagerConfiguration.global.httpConfig.tlsConfig.keySecret
  - spec.alertmanagerConfiguration.global.httpConfig.oauth2.clientId.secret
  - spec.alertmanagerConfiguration.global.httpConfig.oauth2.clientSecret
  - spec.alertmanagerConfiguration.global.httpConfig.oauth2.proxyConnectHeader.*
  - spec.alertmanagerConfiguration.global.httpConfig.oauth2.tlsConfig.*.secret
  - spec.alertmanagerConfiguration.global.httpConfig.oauth2.tlsConfig.keySecret
- kind: EdgeType
  name: alertmanager-configmap.monitoring.coreos.com
  from: Alertmanager.monitoring.coreos.com
  to: ConfigMap
  ref:
  - *pod-configmaps
  - spec.clusterTLS.*.*.configMap
  - spec.alertmanagerConfiguration.templates[].configMap
  - spec.alertmanagerConfiguration.global.*.tlsConfig.*.configMap
  - spec.alertmanagerConfiguration.global.*.oauth2.clientId.configMap
  - spec.alertmanagerConfiguration.global.*.oauth2.tlsConfig.*.configMap
- &serviceaccount
  kind: EdgeType
  name: prometheus-serviceaccount.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: ServiceAccount
  ref:
  - spec.serviceAccountName
- {<<: *serviceaccount, name: alertmanager-serviceaccount.monitoring.coreos.com, from: Alertmanager.monitoring.coreos.com}
- {<<: *serviceaccount, name: prometheusagent-serviceaccount.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- {<<: *serviceaccount, name: thanosruler-serviceaccount.monitoring.coreos.com, from: ThanosRuler.monitoring.coreos.com}
- &priorityclass
  kind: EdgeType
  name: prometheus-priorityclass.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: PriorityClass
  ref:
  - spec.priorityClassName
- {<<: *priorityclass, name: alertmanager-priorityclass.monitoring.coreos.com, from: Alertmanager.monitoring.coreos.com}
- {<<: *priorityclass, name: prometheusagent-priorityclass.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- {<<: *priorityclass, name: thanosruler-priorityclass.monitoring.coreos.com, from: ThanosRuler.monitoring.coreos.com}
- &storageclass
  kind: EdgeType
  name: prometheus-storageclass.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: StorageClass
  ref:
  - spec.storage.volumeClaimTemplate.spec.storageClassName
  - spec.storage.ephemeral.volumeClaimTemplate.spec.storageClassName
- {<<: *storageclass, name: alertmanager-storageclass.monitoring.coreos.com, from: Alertmanager.monitoring.coreos.com}
- {<<: *storageclass, name: prometheusagent-storageclass.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- {<<: *storageclass, name: thanosruler-storageclass.monitoring.coreos.com, from: ThanosRuler.monitoring.coreos.com}
- &persistentvolumeclaim
  kind: EdgeType
  name: prometheus-persistentvolumeclaim.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: PersistentVolumeClaim
  ref:
  - spec.volumes[].persistentVolumeClaim.claimName
- {<<: *persistentvolumeclaim, name: alertmanager-persistentvolumeclaim.monitoring.coreos.com, from: Alertmanager.monitoring.coreos.com}
- {<<: *persistentvolumeclaim, name: prometheusagent-persistentvolumeclaim.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- {<<: *persistentvolumeclaim, name: thanosruler-persistentvolumeclaim.monitoring.coreos.com, from: ThanosRuler.monitoring.coreos.com}
- &service
  kind: EdgeType
  name: prometheus-service.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: Service
  ref:
  - spec.serviceName
  # Alertmanagers are discovered, and may be none.
  - path: spec.alerting.alertmanagers[]
    as: {name: name, namespace: namespace, optional: {value: true}}
- {<<: *service, name: alertmanager-service.monitoring.coreos.com, from: Alertmanager.monitoring.coreos.com}
- {<<: *service, name: prometheusagent-service.monitoring.coreos.com, from: PrometheusAgent.monitoring.coreos.com}
- {<<: *service, name: thanosruler-service.monitoring.coreos.com, from: ThanosRuler.monitoring.coreos.com}
- kind: EdgeType
  name: prometheus-makes-service.monitoring.coreos.com
  from: Prometheus.monitoring.coreos.com
  to: Service
  makes: true
  ref:
  - cel: "self.?spec.?serviceName.orValue('') == '' ? 'prometheus-operated' : ''"
- kind: EdgeType
  name: prometheusagent-makes-service.monitoring.coreos.com
  from: PrometheusAgent.monitoring.coreos.com
  to: Service
  makes: true
  ref:
  - cel: "self.?spec.?serviceName.orValue('') == '' ? 'prometheus-agent-operated' : ''"
- kind: EdgeType
  name: alertmanager-makes-service.monitoring.coreos.com
  from: Alertmanager.monitoring.coreos.com
  to: Service
  makes: true
  ref:
  - cel: "self.?spec.?serviceName.orValue('') == '' ? 'alertmanager-operated' : ''"
- kind: EdgeType
  name: thanosruler-makes-service.monitoring.coreos.com
  from: ThanosRuler.monitoring.coreos.com
  to: Service
  makes: true
  ref:
  - cel: "self.?spec.?serviceName.orValue('') == '' ? 'thanos-ruler-operated' : ''"

# `receivers[].*[]` is one integration of a receiver, such as Slack.
- kind: EdgeType
  name: alertmanagerconfig-secret.monitoring.coreos.com
  from: AlertmanagerConfig.monitoring.coreos.com
  to: Secret
  ref:
  - spec.receivers[].*[].apiKey
  - spec.receivers[].*[].apiSecret
  - spec.receivers[].*[].authPassword
  - spec.receivers[].*[].authSecret
  - spec.receivers[].*[].botToken
  - spec.receivers[].pagerdutyConfigs[].routingKey
  - spec.receivers[].*[].serviceKey
  - spec.receivers[].*[].token
  - spec.receivers[].*[].tokenID
  - spec.receivers[].*[].urlSecret
  - spec.receivers[].*[].userKey
  - spec.receivers[].*[].webhookUrl
  - spec.receivers[].*[].webhookURL
  - spec.receivers[].*[].sigv4.accessKey
  - spec.receivers[].*[].sigv4.secretKey
  - spec.receivers[].*[].tlsConfig.*.secret
  - spec.receivers[].*[].tlsConfig.keySecret
  - spec.receivers[].discordConfigs[].apiURL
  - spec.receivers[].slackConfigs[].apiURL
  - spec.receivers[].*[].httpConfig.authorization.credentials
  - spec.receivers[].*[].httpConfig.basicAuth.*
  - spec.receivers[].*[].httpConfig.bearerTokenSecret
  - spec.receivers[].*[].httpConfig.proxyConnectHeader.*
  - spec.receivers[].*[].httpConfig.tlsConfig.*.secret
  - spec.receivers[].*[].httpConfig.tlsConfig.keySecret
  - spec.receivers[].*[].httpConfig.oauth2.clientId.secret
  - spec.receivers[].*[].httpConfig.oauth2.clientSecret
  - spec.receivers[].*[].httpConfig.oauth2.proxyConnectHeader.*
  - spec.receivers[].*[].httpConfig.oauth2.tlsConfig.*.secret
  - spec.receivers[].*[].httpConfig.oauth2.tlsConfig.keySecret
- kind: EdgeType
  name: alertmanagerconfig-configmap.monitoring.coreos.com
  from: AlertmanagerConfig.monitoring.coreos.com
  to: ConfigMap
  ref:
  - spec.receivers[].*[].tlsConfig.*.configMap
  - spec.receivers[].*[].httpConfig.tlsConfig.*.configMap
  - spec.receivers[].*[].httpConfig.oauth2.clientId.configMap
  - spec.receivers[].*[].httpConfig.oauth2.tlsConfig.*.configMap
