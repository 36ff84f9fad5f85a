# Istio.

# A gateway is NAME, NAMESPACE/NAME or, from older releases, NAME.NAMESPACE.svc.cluster.local.
# `mesh` stands for the sidecars.
- kind: EdgeType
  name: virtualservice-gateway.networking.istio.io
  from: VirtualService.networking.istio.io
  to: Gateway.networking.istio.io
  each: ["spec.gateways[]", "spec.*[].match[].gateways[]"]
  format: namespace/name
  ref:
    if: .
    cel: >-
      item == 'mesh' ? '' : item.contains('/') || !item.contains('.') ? item.replace('./', '')
      : item.split('.')[1] + '/' + item.split('.')[0]
- kind: EdgeType
  name: virtualservice-virtualservice.networking.istio.io
  from: VirtualService.networking.istio.io
  to: VirtualService.networking.istio.io
  ref:
  - spec.http[].delegate
# A host is a Service if it is one word, or NAME.NAMESPACE.svc.DOMAIN. Another cluster of the mesh may have it.
- kind: EdgeType
  name: virtualservice-service.networking.istio.io
  from: VirtualService.networking.istio.io
  to: Service
  optional: true
  ref:
  - if: spec.*[].route[].destination.host
    cel: >-
      (self.?spec.?http.orValue([]) + self.?spec.?tcp.orValue([]) + self.?spec.?tls.orValue([]))
      .map(rule, ((rule.?route.orValue([]) + rule.?mirrors.orValue([])).map(to, to.?destination.?host.orValue(''))
      + [rule.?mirror.?host.orValue('')])
      .map(host, host.split('.')).filter(parts, size(parts) == 1 || size(parts) > 3 && parts[2] == 'svc')
      .map(parts, {'name': parts[0], 'namespace': size(parts) > 1 ? parts[1] : ''}))
- kind: EdgeType
  name: destinationrule-service.networking.istio.io
  from: DestinationRule.networking.istio.io
  to: Service
  optional: true
  ref:
  - if: spec.host
    cel: >-
      [self.spec.host].filter(host, !host.startsWith('*'))
      .map(host, host.split('.')).filter(parts, size(parts) == 1 || size(parts) > 3 && parts[2] == 'svc')
      .map(parts, {'name': parts[0], 'namespace': size(parts) > 1 ? parts[1] : ''})
- kind: EdgeType
  name: virtualservice-serviceentry.networking.istio.io
  from: VirtualService.networking.istio.io
  to: ServiceEntry.networking.istio.io
  join:
    from: ["spec.*[].route[].destination.host", "spec.http[].mirror.host", "spec.http[].mirrors[].destination.host"]
    to: spec.hosts[]
  namespaces: all
- kind: EdgeType
  name: destinationrule-serviceentry.networking.istio.io
  from: DestinationRule.networking.istio.io
  to: ServiceEntry.networking.istio.io
  join: {from: spec.host, to: "spec.hosts[]"}
  namespaces: all

# A proxy reads credentials from its own namespace, which need not be that of the rule.
- kind: EdgeType
  name: gateway-secret.networking.istio.io
  from: Gateway.networking.istio.io
  to: Secret
  optional: true
  namespace: {value: "*"}
  ref:
  - spec.servers[].tls.credentialName
  - spec.servers[].tls.credentialNames[]
  - spec.servers[].tls.caCertCredentialName
  - if: spec.servers[].tls.credentialName
    cel: >-
      self.spec.servers.filter(server, server.?tls.?mode.orValue('').endsWith('MUTUAL') && has(server.tls.credentialName))
      .map(server, server.tls.credentialName + '-cacert')
- kind: EdgeType
  name: destinationrule-secret.networking.istio.io
  from: DestinationRule.networking.istio.io
  to: Secret
  optional: true
  namespace: {value: "*"}
  ref:
  - spec.trafficPolicy.tls.credentialName
  - spec.trafficPolicy.portLevelSettings[].tls.credentialName
  - spec.subsets[].trafficPolicy.tls.credentialName
  - spec.subsets[].trafficPolicy.portLevelSettings[].tls.credentialName
- kind: EdgeType
  name: wasmplugin-secret.extensions.istio.io
  from: WasmPlugin.extensions.istio.io
  to: Secret
  ref:
  - spec.imagePullSecret
- kind: EdgeType
  name: trafficextension-secret.extensions.istio.io
  from: TrafficExtension.extensions.istio.io
  to: Secret
  ref:
  - spec.wasm.imagePullSecret

- kind: EdgeType
  name: gateway-pod.networking.istio.io
  from: Gateway.networking.istio.io
  to: Pod
  namespaces: all
  selector:
  - spec.selector
# A policy without a selector is for a whole namespace or mesh, and has no edges to Pods.
- &pods
  kind: EdgeType
  name: authorizationpolicy-pod.security.istio.io
  from: AuthorizationPolicy.security.istio.io
  to: Pod
  selector:
  - spec.selector
- {<<: *pods, name: peerauthentication-pod.security.istio.io, from: PeerAuthentication.security.istio.io}
- {<<: *pods, name: requestauthentication-pod.security.istio.io, from: RequestAuthentication.security.istio.io}
- {<<: *pods, name: telemetry-pod.telemetry.istio.io, from: Telemetry.telemetry.istio.io}
- {<<: *pods, name: trafficextension-pod.extensions.istio.io, from: TrafficExtension.extensions.istio.io}
- {<<: *pods, name: wasmplugin-pod.extensions.istio.io, from: WasmPlugin.extensions.istio.io}
- {<<: *pods, name: proxyconfig-pod.networking.istio.io, from: ProxyConfig.networking.istio.io}
- kind: EdgeType
  name: destinationrule-pod.networking.istio.io
  from: DestinationRule.networking.istio.io
  to: Pod
  selector:
  - spec.workloadSelector
- &workloads
  kind: EdgeType
  name: serviceentry-pod.networking.istio.io
  from: ServiceEntry.networking.istio.io
  to: Pod
  selector:
  - spec.workloadSelector.labels
- {<<: *workloads, name: envoyfilter-pod.networking.istio.io, from: EnvoyFilter.networking.istio.io}
- {<<: *workloads, name: sidecar-pod.networking.istio.io, from: Sidecar.networking.istio.io}
- {<<: *workloads, name: serviceentry-workloadentry.networking.istio.io, to: WorkloadEntry.networking.istio.io}
# A policy waits for its target. Istio takes the group `core` for the empty one.
- &targets
  kind: EdgeType
  name: authorizationpolicy-object.security.istio.io
  from: AuthorizationPolicy.security.istio.io
  optional: true
  ref:
  - if: spec.targetRef.name
    cel: >-
      [self.spec.targetRef]
      .map(r, {'name': r.?name.orValue(''), 'namespace': r[?'namespace'].orValue(''), 'kind': r.?kind.orValue(''),
      'group': r.?group.orValue('') == 'core' ? '' : r.?group.orValue('')})
  - if: spec.targetRefs[].name
    cel: >-
      self.spec.targetRefs
      .map(r, {'name': r.?name.orValue(''), 'namespace': r[?'namespace'].orValue(''), 'kind': r.?kind.orValue(''),
      'group': r.?group.orValue('') == 'core' ? '' : r.?group.orValue('')})
- {<<: *targets, name: requestauthentication-object.security.istio.io, from: RequestAuthentication.security.istio.io}
- {<<: *targets, name: telemetry-object.telemetry.istio.io, from: Telemetry.telemetry.istio.io}
- {<<: *targets, name: trafficextension-object.extensions.istio.io, from: TrafficExtension.extensions.istio.io}
- {<<: *targets, name: wasmplugin-object.extensions.istio.io, from: WasmPlugin.extensions.istio.io}
- {<<: *targets, name: envoyfilter-object.networking.istio.io, from: EnvoyFilter.networking.istio.io}

# An account here is an identity to compare with, and need not exist.
- &identity
  kind: EdgeType
  name: authorizationpolicy-serviceaccount.security.istio.io
  from: AuthorizationPolicy.security.istio.io
  to: ServiceAccount
  optional: true
  format: namespace/name
  ref:
  - spec.rules[].from[].source.serviceAccounts[]
  - spec.rules[].from[].source.notServiceAccounts[]
- <<: *identity
  name: serviceentry-serviceaccount.networking.istio.io
  from: ServiceEntry.networking.istio.io
  ref: spec.endpoints[].serviceAccount
- <<: *identity
  name: workloadentry-serviceaccount.networking.istio.io
  from: WorkloadEntry.networking.istio.io
  ref: spec.serviceAccount
