rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 10s
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.skew]

tests:
  - name: one node proves the spread, and names a peer that is not scraped
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="fast", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="fast", instance="a"}', values: 0.0051x9}
      - {series: 'clockskew_relative_skew_seconds{cluster="fast", instance="a", peer="b"}', values: 0.0061x9}
      - {series: 'clockskew_relative_skew_error_seconds{cluster="fast", instance="a", peer="b"}', values: 0.001x9}
      - {series: 'clockskew_budget_seconds{cluster="slow", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="slow", instance="a"}', values: 0.0051x9}
      - {series: 'clockskew_relative_skew_seconds{cluster="slow", instance="a", peer="b"}', values: -0.0061x9}
      - {series: 'clockskew_relative_skew_error_seconds{cluster="slow", instance="a", peer="b"}', values: 0.001x9}
      - {series: 'clockskew_budget_seconds{cluster="near", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="near", instance="a"}', values: 0.0049x9}
      - {series: 'clockskew_relative_skew_seconds{cluster="near", instance="a", peer="b"}', values: 0.0059x9}
      - {series: 'clockskew_relative_skew_error_seconds{cluster="near", instance="a", peer="b"}', values: 0.001x9}
    alert_rule_test:
      - {eval_time: 10s, alertname: ClockSkewOverBudget, exp_alerts: []}
      - eval_time: 40s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical, cluster: fast}
            exp_annotations:
              summary: b and a are at least 5.1ms apart
              description: Clocks are proven at least 5.1ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
          - exp_labels: {severity: critical, cluster: slow}
            exp_annotations:
              summary: b and a are at least 5.1ms apart
              description: Clocks are proven at least 5.1ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget

  - name: two instances prove the spread through a shared peer
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="fast", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="fast", instance="a", id="d"}', values: 0.0025x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="fast", instance="a", id="d"}', values: 0.0035x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="fast", instance="b", id="d"}', values: -0.0036x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="fast", instance="b", id="d"}', values: -0.0026x9}
      - {series: 'clockskew_budget_seconds{cluster="slow", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="slow", instance="a", id="d"}', values: -0.0035x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="slow", instance="a", id="d"}', values: -0.0025x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="slow", instance="b", id="d"}', values: 0.0026x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="slow", instance="b", id="d"}', values: 0.0036x9}
      - {series: 'clockskew_budget_seconds{cluster="near", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="near", instance="a", id="d"}', values: 0.0025x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="near", instance="a", id="d"}', values: 0.0035x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="near", instance="b", id="d"}', values: -0.0034x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="near", instance="b", id="d"}', values: -0.0024x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical, cluster: fast}
            exp_annotations:
              summary: a is at least 5.1ms ahead of b
              description: Clocks are proven at least 5.1ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
          - exp_labels: {severity: critical, cluster: slow}
            exp_annotations:
              summary: b is at least 5.1ms ahead of a
              description: Clocks are proven at least 5.1ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget

  - name: each cluster is held to its own lowest budget
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="strict", instance="a"}', values: 0.05x9}
      - {series: 'clockskew_budget_seconds{cluster="strict", instance="b"}', values: 0.002x9}
      - {series: 'clockskew_budget_seconds{cluster="lax", instance="a"}', values: 0.05x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="strict", instance="a"}', values: 0.003x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="lax", instance="a"}', values: 0.049x9}
      - {series: 'clockskew_relative_skew_seconds{cluster="strict", instance="a", peer="b"}', values: 0.004x9}
      - {series: 'clockskew_relative_skew_error_seconds{cluster="strict", instance="a", peer="b"}', values: 0.001x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical, cluster: strict}
            exp_annotations:
              summary: b and a are at least 3ms apart
              description: Clocks are proven at least 3ms apart, against a budget of 2ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget

  - name: outliers are named with size and direction, after the page
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x20}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.04x9 0x10}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="b"}', values: 0.02x9 stale}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: -0.02x9 stale}
    alert_rule_test:
      - eval_time: 40s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 20ms ahead, c is 20ms behind
              description: Clocks are proven at least 40ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - {eval_time: 20s, alertname: ClockSkewOutlier, exp_alerts: []}
      - eval_time: 70s
        alertname: ClockSkewOutlier
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations:
              summary: b is 20ms ahead
              description: Its clock is proven over budget against most of its peers, or against the NTP tier.
              runbook: docs/runbook.md#clockskewoutlier
              runbook_url: https://runbooks.example/clockskew#clockskewoutlier
          - exp_labels: {severity: critical, instance: c}
            exp_annotations:
              summary: c is 20ms behind
              description: Its clock is proven over budget against most of its peers, or against the NTP tier.
              runbook: docs/runbook.md#clockskewoutlier
              runbook_url: https://runbooks.example/clockskew#clockskewoutlier
      - {eval_time: 110s, alertname: ClockSkewOutlier, exp_alerts: []}
      - eval_time: 150s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 20ms ahead, c is 20ms behind
              description: Clocks are proven at least 40ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - {eval_time: 180s, alertname: ClockSkewOverBudget, exp_alerts: []}

  - name: only the first three of many outliers are named
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.1x9}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="a"}', values: 0.1x9}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="b"}', values: 0.1x9}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: 0.1x9}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="d"}', values: 0.1x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: a is 100ms ahead, b is 100ms ahead, c is 100ms ahead (4 outliers in all)
              description: Clocks are proven at least 100ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget

  - name: an older exporter's outlier is sized by the median only where that proves the sign
    interval: 10s
    input_series:
      - {series: 'clockskew_node_outlier{instance="a"}', values: 1x9}
      - {series: 'clockskew_node_offset_seconds{instance="a"}', values: -0.01x9}
      - {series: 'clockskew_node_offset_error_seconds{instance="a"}', values: 0.04x4 0.004x4}
    promql_expr_test:
      - {eval_time: 30s, expr: '1 * instance:clockskew_outlier_offset_seconds:max', exp_samples: []}
      - eval_time: 80s
        expr: 1 * instance:clockskew_outlier_offset_seconds:max
        exp_samples: [{labels: '{instance="a"}', value: -0.01}]

  - name: a drill says so and quotes in a cluster name stay text
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="o\"k", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="o\"k", instance="a"}', values: 0.2x9}
      - {series: 'clockskew_node_outlier_offset_seconds{cluster="o\"k", instance="a"}', values: -0.2x9}
      - {series: 'clockskew_simulated_offset_seconds{cluster="o\"k", instance="a"}', values: -0.2x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical, cluster: o"k}
            exp_annotations:
              summary: a is 200ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. This may be a drill: a runs with --simulate-offset."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget

  - name: a spread above four fifths of the budget warns
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="near", instance="a"}', values: 0.005x40}
      - {series: 'clockskew_budget_seconds{cluster="fine", instance="a"}', values: 0.005x40}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="near", instance="a"}', values: 0.0041x40}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="fine", instance="a"}', values: 0.0039x40}
    alert_rule_test:
      - {eval_time: 5m, alertname: ClockSkewNearBudget, exp_alerts: []}
      - eval_time: 6m
        alertname: ClockSkewNearBudget
        exp_alerts:
          - exp_labels: {severity: warning, cluster: near}
            exp_annotations:
              summary: Clocks are at least 4.1ms apart
              description: The proven spread has used over 80% of the budget for five minutes.
              runbook: docs/runbook.md#clockskewnearbudget
              runbook_url: https://runbooks.example/clockskew#clockskewnearbudget
      - {eval_time: 6m, alertname: ClockSkewOverBudget, exp_alerts: []}

  - name: a peak over budget warns unless it paged
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="brief", instance="a"}', values: 0.005x60}
      - {series: 'clockskew_budget_seconds{cluster="fine", instance="a"}', values: 0.005x60}
      - {series: 'clockskew_budget_seconds{cluster="paged", instance="a"}', values: 0.005x60}
      - {series: 'clockskew_offset_spread_peak_seconds{cluster="brief", instance="a"}', values: 0 0.0051x5 0x53}
      - {series: 'clockskew_offset_spread_peak_seconds{cluster="fine", instance="a"}', values: 0 0.0049x5 0x53}
      - {series: 'clockskew_offset_spread_peak_seconds{cluster="paged", instance="a"}', values: 0 0.2x10 0x48}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="paged", instance="a"}', values: 0 0.2x4 0x54}
    alert_rule_test:
      - {eval_time: 2m, alertname: ClockSkewExcursion, exp_alerts: []}
      - eval_time: 3m
        alertname: ClockSkewExcursion
        exp_alerts:
          - exp_labels: {severity: warning, cluster: brief}
            exp_annotations:
              summary: Clocks were briefly 5.1ms apart
              description: The spread was proven over budget, but not for long enough to page.
              runbook: docs/runbook.md#clockskewexcursion
              runbook_url: https://runbooks.example/clockskew#clockskewexcursion
      - {eval_time: 5m, alertname: ClockSkewExcursion, exp_alerts: []}
      - {eval_time: 7m, alertname: ClockSkewExcursion, exp_alerts: []}
