# For `promtool test rules`. Each burst is over before the series' first scrape, or comes after it.
rule_files: [../../../../docs/alerts.yaml]
tests:
- name: a burst before the first scrape
  interval: 1m
  input_series:
  - series: wakegraph_http_requests_total{method="POST",route="/v1/events",status="500"}
    values: _x4 7x60
  - series: wakegraph_rule_failures_total{kind="Controller",rule="maps"}
    values: _x4 7x60
  alert_rule_test:
  - {eval_time: 6m, alertname: WakegraphServerErrors, exp_alerts: &errors [{
      exp_labels: {severity: warning, route: /v1/events},
      exp_annotations: {summary: Requests to /v1/events fail. The log has the cause.}}]}
  - {eval_time: 6m, alertname: WakegraphRuleFails, exp_alerts: &failures [{
      exp_labels: {severity: info, kind: Controller, rule: maps},
      exp_annotations: {
        summary: Expressions of Controller maps fail on some objects.,
        description: The rule's `failures` has the last message and object.}}]}
  - {eval_time: 20m, alertname: WakegraphServerErrors}
  - {eval_time: 40m, alertname: WakegraphRuleFails}

- name: a finding is there from its first scrape until it is cleared
  interval: 1m
  input_series:
  - series: wakegraph_late_reactions_total{kind="Claim.example.com",manager="ipam",edge_type="claim-pool"}
    values: _x4 1x60 stale
  alert_rule_test:
  - {eval_time: 6m, alertname: WakegraphOperatorReactsLate, exp_alerts: [{
      exp_labels: {severity: info, kind: Claim.example.com, manager: ipam, edge_type: claim-pool},
      exp_annotations: {
        summary: Operator ipam of Claim.example.com misses changes behind claim-pool.,
        description: Run `wakegraph late`.}}]}
  - {eval_time: 70m, alertname: WakegraphOperatorReactsLate}

- name: a burst later on
  interval: 1m
  input_series:
  - series: wakegraph_http_requests_total{method="POST",route="/v1/events",status="500"}
    values: 0x45 7x60
  - series: wakegraph_rule_failures_total{kind="Controller",rule="maps"}
    values: 0x45 7x60
  alert_rule_test:
  - {eval_time: 5m, alertname: WakegraphServerErrors}
  - {eval_time: 5m, alertname: WakegraphRuleFails}
  - {eval_time: 47m, alertname: WakegraphServerErrors, exp_alerts: *errors}
  - {eval_time: 47m, alertname: WakegraphRuleFails, exp_alerts: *failures}

- name: an old count is not new after a gap in the scrapes
  interval: 1m
  input_series:
  - series: wakegraph_http_requests_total{method="POST",route="/v1/events",status="500"}
    values: 7x40 _x35 7x10
  - series: wakegraph_rule_failures_total{kind="Controller",rule="maps"}
    values: 7x40 _x35 7x10
  alert_rule_test:
  - {eval_time: 80m, alertname: WakegraphServerErrors}
  - {eval_time: 80m, alertname: WakegraphRuleFails}
