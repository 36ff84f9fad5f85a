# Example Prometheus alerts. They expect a job named wakegraph; fit the thresholds to your controllers.
groups:
- name: wakegraph
  rules:
  - alert: WakegraphDown
    # A standby answers no scrape, so one replica that does is enough.
    expr: max(up{job="wakegraph"}) == 0 or absent(up{job="wakegraph"})
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: wakegraph cannot be scraped, and may be waking no controller.

  - alert: WakegraphEngineUnresponsive
    expr: wakegraph_engine_responsive == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: The engine does not answer, so events and requests wait.

  - alert: WakegraphCommitHangs
    expr: wakegraph_commit_running_seconds > 30
    labels: {severity: critical}
    annotations:
      summary: A commit has taken {{ $value | humanizeDuration }}, and nothing is delivered until it ends.
      description: Look at the disk or the database.

  - alert: WakegraphCommitsSlow
    expr: histogram_quantile(0.99, rate(wakegraph_commit_duration_seconds_bucket[10m])) > 0.5
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The slowest commits take {{ $value | humanizeDuration }}, and each wake waits for one.

  - alert: WakegraphServerErrors
    # `increase` misses what was counted before a series' first scrape, which the second part finds.
    expr: |
      sum by (job, instance, route) (
        increase(wakegraph_http_requests_total{status="500"}[10m]) > 0
        or (wakegraph_http_requests_total{status="500"} > 0
          unless last_over_time(wakegraph_http_requests_total{status="500"}[6h] offset 10m))
      )
    labels: {severity: warning}
    annotations:
      summary: Requests to {{ $labels.route }} fail. The log has the cause.

  - alert: WakegraphClusterUnreachable
    expr: wakegraph_cluster_connected == 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Cluster {{ $labels.cluster }} does not answer, so its changes wake nothing yet.
      description: Run `wakegraph status`.

  - alert: WakegraphSourceStale
    expr: wakegraph_source_staleness_seconds > 600 and wakegraph_cluster_connected == 1
    labels: {severity: warning}
    annotations:
      summary: A watch of cluster {{ $labels.cluster }} has been out of sync for {{ $value | humanizeDuration }}.
      description: Run `wakegraph status`.

  - alert: WakegraphControllerBlind
    expr: wakegraph_blind_kinds > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Controller {{ $labels.controller }} needs kinds that are not in sync.
      description: Run `wakegraph status`.

  - alert: WakegraphNoSubscriber
    expr: wakegraph_subscribers == 0 and ignoring (state) wakegraph_queue_depth{state="ready"} > 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Controller {{ $labels.controller }} has requests and no worker.

  - alert: WakegraphQueueBehind
    expr: wakegraph_queue_oldest_ready_seconds > 600 and wakegraph_subscribers > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A request of {{ $labels.controller }} has waited {{ $value | humanizeDuration }}.
      description: Its workers are too few, or none takes that object's cluster.

  - alert: WakegraphReconcilesFailing
    expr: |
      sum without (outcome) (rate(wakegraph_results_total{outcome=~"retry|expired"}[15m]))
        / sum without (outcome) (rate(wakegraph_results_total[15m])) > 0.5
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Most reconciles of {{ $labels.controller }} fail or outlast their lease.

  - alert: WakegraphOperatorReactsLate
    # It fires for as long as the finding is there: a week, or until `wakegraph late --clear`.
    expr: wakegraph_late_reactions_total > 0
    labels: {severity: info}
    annotations:
      summary: Operator {{ $labels.manager }} of {{ $labels.kind }} misses changes behind {{ $labels.edge_type }}.
      description: Run `wakegraph late`.

  - alert: WakegraphRuleFails
    # A new rule meets every stored object at once, so its first scrape may hold all its failures.
    expr: |
      increase(wakegraph_rule_failures_total[30m]) > 0
      or (wakegraph_rule_failures_total > 0
        unless last_over_time(wakegraph_rule_failures_total[6h] offset 30m))
    labels: {severity: info}
    annotations:
      summary: Expressions of {{ $labels.kind }} {{ $labels.rule }} fail on some objects.
      description: The rule's `failures` has the last message and object.
