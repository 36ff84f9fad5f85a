# Made by `wakegraph schema --crds`.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rulesets.wakegraph.dev
spec:
  group: wakegraph.dev
  names:
    categories:
    - wakegraph
    kind: RuleSet
    plural: rulesets
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.rulesInForce
      name: Rules
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Rules for wakegraph that concern only this namespace.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The rules that should be in force.
            properties:
              rules:
                description: Edge types and controllers, which are applied all or none.
                items:
                  properties:
                    all:
                      description: Picks every object of the target kinds.
                      type: boolean
                    at:
                      description: Wakes the object once at each RFC 3339 timestamp that this gives.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    backfill:
                      description: Wakes all its objects once when it is new or its rules change.
                      type: boolean
                    debounce:
                      description: How long an idle object waits after its first wake.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    each:
                      description: >-
                        Reads the edge type's values from each result of these paths in turn. In CEL
                        that result is item.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    for:
                      description: The objects to reconcile, all of one kind.
                      nullable: true
                      properties:
                        cluster:
                          description: A cluster's name, or * for any.
                          type: string
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    format:
                      description: Splits a name at its first slash.
                      type: string
                    from:
                      description: The sources. Any kind if absent.
                      nullable: true
                      properties:
                        cluster:
                          description: A cluster's name, or * for any.
                          type: string
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    join:
                      description: Picks the targets that share a value with the source.
                      properties:
                        from:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        to:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kind:
                      description: >-
                        An EdgeType says how objects point at one another. A Controller says who is
                        woken, and by what.
                      type: string
                    lease:
                      description: How long a worker may hold a request in silence. The default is 30s.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    makes:
                      description: The source creates its target.
                      type: boolean
                    match:
                      description: >-
                        A CEL expression on source and target, and under each on item. Only the pairs
                        for which it holds, or fails, are edges.
                      type: string
                    name:
                      description: Up to 253 lower-case letters, digits, dots and dashes.
                      type: string
                    namespace:
                      description: The namespace for results of ref that give none.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    namespaceSelector:
                      description: Looks for targets in the namespaces that match any result.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    namespaces:
                      description: Looks for targets in every namespace.
                      type: string
                    nudge:
                      description: Makes the service the worker, which patches annotations onto each woken object.
                      properties:
                        annotations:
                          description: What to set. {token} in a text is a fresh value.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        rate:
                          description: Patches a second in each cluster. The default is 5.
                          type: number
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    optional:
                      description: An absent target is not reported as missing.
                      type: boolean
                    origin:
                      description: Where the service got the rule. It is ignored, with the status beside it.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    ref:
                      description: >-
                        Picks targets by name. A result is a name, or a map with name and optionally
                        namespace, kind, apiGroup, cluster, format and optional.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    reported:
                      description: >-
                        Narrows which changes to reported dependencies wake. Kinds without an entry are
                        not filtered.
                      nullable: true
                      properties:
                        events:
                          description: Which changes of the reach wake. The default is all three.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        fields:
                          description: A change is an update if one of these gives something else than before.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        ignore:
                          description: A change is an update if something outside these paths differs.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    restart:
                      description: >-
                        Makes the service the worker, which restarts a workload when the configuration
                        that it reads has changed.
                      properties:
                        concurrency:
                          description: How many of its rollouts may be unfinished in each cluster. The default is 5.
                          type: integer
                        fieldManager:
                          description: Who owns the annotation on the Pod template. The default is wakegraph.
                          type: string
                        progressDeadline:
                          description: >-
                            When a rollout whose workload reports no deadline frees its place. The default
                            is 10m.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    retry:
                      description: >-
                        The delay after a failure, which doubles each time. The default is from 5ms to
                        1000s.
                      properties:
                        max:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        min:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    selector:
                      description: Picks the targets whose labels match any result.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    self:
                      description: "Which of an object's own updates wake it: true, false or a filter."
                      nullable: true
                      properties:
                        fields:
                          description: A change is an update if one of these gives something else than before.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        ignore:
                          description: A change is an update if something outside these paths differs.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    throttle:
                      description: A token bucket for each object. The default is a burst of 50, then one every 1s.
                      properties:
                        burst:
                          type: integer
                        every:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    to:
                      description: The targets. Any kind if absent.
                      nullable: true
                      properties:
                        cluster:
                          description: A cluster's name, or * for any.
                          type: string
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    watches:
                      description: The other objects that wake it.
                      nullable: true
                      properties:
                        events:
                          description: Which changes of the reach wake. The default is all three.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        fields:
                          description: A change is an update if one of these gives something else than before.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        ignore:
                          description: A change is an update if something outside these paths differs.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: What a request's causes call this watch.
                          type: string
                        via:
                          description: The edge types to follow from the controller's object.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - kind
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - rules
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: What wakegraph made of the rules.
            properties:
              conditions:
                description: Ready is true while all the rules work. Stalled is true while they are refused.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              rulesInForce:
                description: >-
                  How many of the set's rules are in force. While it is stalled, those are its
                  last good ones.
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterrulesets.wakegraph.dev
spec:
  group: wakegraph.dev
  names:
    categories:
    - wakegraph
    kind: ClusterRuleSet
    plural: clusterrulesets
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.rulesInForce
      name: Rules
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Rules for wakegraph that concern this whole cluster.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The rules that should be in force.
            properties:
              rules:
                description: Edge types and controllers, which are applied all or none.
                items:
                  properties:
                    all:
                      description: Picks every object of the target kinds.
                      type: boolean
                    at:
                      description: Wakes the object once at each RFC 3339 timestamp that this gives.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    backfill:
                      description: Wakes all its objects once when it is new or its rules change.
                      type: boolean
                    debounce:
                      description: How long an idle object waits after its first wake.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    each:
                      description: >-
                        Reads the edge type's values from each result of these paths in turn. In CEL
                        that result is item.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    for:
                      description: The objects to reconcile, all of one kind.
                      nullable: true
                      properties:
                        cluster:
                          description: A cluster's name, or * for any.
                          type: string
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    format:
                      description: Splits a name at its first slash.
                      type: string
                    from:
                      description: The sources. Any kind if absent.
                      nullable: true
                      properties:
                        cluster:
                          description: A cluster's name, or * for any.
                          type: string
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    join:
                      description: Picks the targets that share a value with the source.
                      properties:
                        from:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        to:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kind:
                      description: >-
                        An EdgeType says how objects point at one another. A Controller says who is
                        woken, and by what.
                      type: string
                    lease:
                      description: How long a worker may hold a request in silence. The default is 30s.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    makes:
                      description: The source creates its target.
                      type: boolean
                    match:
                      description: >-
                        A CEL expression on source and target, and under each on item. Only the pairs
                        for which it holds, or fails, are edges.
                      type: string
                    name:
                      description: Up to 253 lower-case letters, digits, dots and dashes.
                      type: string
                    namespace:
                      description: The namespace for results of ref that give none.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    namespaceSelector:
                      description: Looks for targets in the namespaces that match any result.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    namespaces:
                      description: Looks for targets in every namespace.
                      type: string
                    nudge:
                      description: Makes the service the worker, which patches annotations onto each woken object.
                      properties:
                        annotations:
                          description: What to set. {token} in a text is a fresh value.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        rate:
                          description: Patches a second in each cluster. The default is 5.
                          type: number
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    optional:
                      description: An absent target is not reported as missing.
                      type: boolean
                    origin:
                      description: Where the service got the rule. It is ignored, with the status beside it.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    ref:
                      description: >-
                        Picks targets by name. A result is a name, or a map with name and optionally
                        namespace, kind, apiGroup, cluster, format and optional.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    reported:
                      description: >-
                        Narrows which changes to reported dependencies wake. Kinds without an entry are
                        not filtered.
                      nullable: true
                      properties:
                        events:
                          description: Which changes of the reach wake. The default is all three.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        fields:
                          description: A change is an update if one of these gives something else than before.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        ignore:
                          description: A change is an update if something outside these paths differs.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    restart:
                      description: >-
                        Makes the service the worker, which restarts a workload when the configuration
                        that it reads has changed.
                      properties:
                        concurrency:
                          description: How many of its rollouts may be unfinished in each cluster. The default is 5.
                          type: integer
                        fieldManager:
                          description: Who owns the annotation on the Pod template. The default is wakegraph.
                          type: string
                        progressDeadline:
                          description: >-
                            When a rollout whose workload reports no deadline frees its place. The default
                            is 10m.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    retry:
                      description: >-
                        The delay after a failure, which doubles each time. The default is from 5ms to
                        1000s.
                      properties:
                        max:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        min:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    selector:
                      description: Picks the targets whose labels match any result.
                      nullable: true
                      properties:
                        as:
                          description: >-
                            Builds a map from each result of path. Of a list of entries, the first that
                            gives anything counts.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        cel:
                          description: A CEL expression on self and cluster.
                          type: string
                        if:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        path:
                          description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                          type: string
                        value:
                          description: A literal.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    self:
                      description: "Which of an object's own updates wake it: true, false or a filter."
                      nullable: true
                      properties:
                        fields:
                          description: A change is an update if one of these gives something else than before.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        ignore:
                          description: A change is an update if something outside these paths differs.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    throttle:
                      description: A token bucket for each object. The default is a burst of 50, then one every 1s.
                      properties:
                        burst:
                          type: integer
                        every:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    to:
                      description: The targets. Any kind if absent.
                      nullable: true
                      properties:
                        cluster:
                          description: A cluster's name, or * for any.
                          type: string
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    watches:
                      description: The other objects that wake it.
                      nullable: true
                      properties:
                        events:
                          description: Which changes of the reach wake. The default is all three.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        fields:
                          description: A change is an update if one of these gives something else than before.
                          nullable: true
                          properties:
                            as:
                              description: >-
                                Builds a map from each result of path. Of a list of entries, the first that
                                gives anything counts.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            cel:
                              description: A CEL expression on self and cluster.
                              type: string
                            if:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            path:
                              description: A path, such as spec.volumes[].name or status.conditions[type=Ready].status.
                              type: string
                            value:
                              description: A literal.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        ignore:
                          description: A change is an update if something outside these paths differs.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        kind:
                          description: >-
                            Kind.group, such as Certificate.cert-manager.io. Kubernetes' own kinds need no
                            group.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        labels:
                          description: A label map, a LabelSelector, or a string such as app=web.
                          nullable: true
                          properties:
                            matchExpressions:
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              properties:
                                key:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                operator:
                                  type: string
                                values:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                  x-kubernetes-preserve-unknown-fields: true
                              type: array
                              x-kubernetes-preserve-unknown-fields: true
                            matchLabels:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: What a request's causes call this watch.
                          type: string
                        via:
                          description: The edge types to follow from the controller's object.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        where:
                          description: A CEL expression on self and cluster. If it fails, it counts as true.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - kind
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - rules
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: What wakegraph made of the rules.
            properties:
              conditions:
                description: Ready is true while all the rules work. Stalled is true while they are refused.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              rulesInForce:
                description: >-
                  How many of the set's rules are in force. While it is stalled, those are its
                  last good ones.
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
