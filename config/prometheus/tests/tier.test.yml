rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 1m
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.skew, clockskew.tier]

tests:
  - name: a tier proven apart warns once for each cluster
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="split", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_budget_seconds{cluster="fine", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_ntp_offset_spread_lower_bound_seconds{cluster="split", instance="a"}', values: 0.0051x9}
      - {series: 'clockskew_ntp_offset_spread_lower_bound_seconds{cluster="split", instance="b"}', values: 0.00505x9}
      - {series: 'clockskew_ntp_offset_spread_lower_bound_seconds{cluster="fine", instance="a"}', values: 0.0049x9}
      - {series: 'clockskew_ntp_offset_spread_seconds{cluster="fine", instance="a"}', values: 0.04x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewTierSplit, exp_alerts: []}
      - eval_time: 6m
        alertname: ClockSkewTierSplit
        exp_alerts:
          - exp_labels: {severity: warning, cluster: split}
            exp_annotations:
              summary: NTP servers are at least 5.1ms apart
              description: Hosts that follow different servers will drift apart by as much.
              runbook: docs/runbook.md#clockskewtiersplit
              runbook_url: https://runbooks.example/clockskew#clockskewtiersplit

  - name: a tier that half smears a leap second leaves the page armed
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_ntp_offset_spread_lower_bound_seconds{instance="a"}', values: 0.5x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0x5 0.5x3}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="a"}', values: _x6 -0.5x3}
    alert_rule_test:
      - {eval_time: 5m, alertname: ClockSkewOverBudget, exp_alerts: []}
      - eval_time: 9m
        alertname: ClockSkewTierSplit
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: NTP servers are at least 500ms apart
              description: Hosts that follow different servers will drift apart by as much.
              runbook: docs/runbook.md#clockskewtiersplit
              runbook_url: https://runbooks.example/clockskew#clockskewtiersplit
      - eval_time: 9m
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: a is 500ms behind
              description: Clocks are proven at least 500ms apart, against a budget of 5ms. A later write can lose to an earlier one.
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget

  - name: too few usable servers warn
    interval: 1m
    input_series:
      - {series: 'clockskew_ntp_servers{cluster="none-of-two", instance="a", state="usable"}', values: 0x20}
      - {series: 'clockskew_ntp_servers{cluster="none-of-two", instance="a", state="down"}', values: 2x20}
      - {series: 'clockskew_ntp_servers{cluster="no-tier", instance="a", state="usable"}', values: 0x20}
      - {series: 'clockskew_ntp_servers{cluster="no-tier", instance="a", state="down"}', values: 0x20}
      - {series: 'clockskew_ntp_servers{cluster="one-of-one", instance="a", state="usable"}', values: 1x20}
      - {series: 'clockskew_ntp_servers{cluster="one-of-one", instance="a", state="down"}', values: 0x20}
      - {series: 'clockskew_ntp_servers{cluster="one-of-two", instance="a", state="usable"}', values: 1x20}
      - {series: 'clockskew_ntp_servers{cluster="one-of-two", instance="a", state="down"}', values: 1x20}
      - {series: 'clockskew_ntp_servers{cluster="two-of-four", instance="a", state="usable"}', values: 2x20}
      - {series: 'clockskew_ntp_servers{cluster="two-of-four", instance="a", state="unsynchronised"}', values: 2x20}
      - {series: 'clockskew_ntp_servers{cluster="three-of-four", instance="a", state="usable"}', values: 3x20}
      - {series: 'clockskew_ntp_servers{cluster="three-of-four", instance="a", state="down"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewTierUnreachable, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewTierUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, cluster: none-of-two}
            exp_annotations:
              summary: No NTP server is usable from 1 host
              description: Every configured server is down or unsynchronised.
              runbook: docs/runbook.md#clockskewtierunreachable
              runbook_url: https://runbooks.example/clockskew#clockskewtierunreachable
      - {eval_time: 14m, alertname: ClockSkewTierDegraded, exp_alerts: []}
      - eval_time: 15m
        alertname: ClockSkewTierDegraded
        exp_alerts:
          - exp_labels: {severity: warning, cluster: one-of-two}
            exp_annotations:
              summary: Only 1 NTP server is usable
              description: The others are down or unsynchronised, and too few remain to outvote a wrong one.
              runbook: docs/runbook.md#clockskewtierdegraded
              runbook_url: https://runbooks.example/clockskew#clockskewtierdegraded
          - exp_labels: {severity: warning, cluster: two-of-four}
            exp_annotations:
              summary: Only 2 NTP servers are usable
              description: The others are down or unsynchronised, and too few remain to outvote a wrong one.
              runbook: docs/runbook.md#clockskewtierdegraded
              runbook_url: https://runbooks.example/clockskew#clockskewtierdegraded

  - name: a cluster proven off its tier warns
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="fast", instance="a"}', values: 0.005x20}
      - {series: 'clockskew_ntp_cluster_offset_seconds{cluster="fast", instance="a"}', values: 0.0061x20}
      - {series: 'clockskew_ntp_cluster_offset_error_seconds{cluster="fast", instance="a"}', values: 0.001x20}
      - {series: 'clockskew_budget_seconds{cluster="slow", instance="a"}', values: 0.005x20}
      - {series: 'clockskew_ntp_cluster_offset_seconds{cluster="slow", instance="a"}', values: -0.0061x20}
      - {series: 'clockskew_ntp_cluster_offset_error_seconds{cluster="slow", instance="a"}', values: 0.001x20}
      - {series: 'clockskew_budget_seconds{cluster="near-fast", instance="a"}', values: 0.005x20}
      - {series: 'clockskew_ntp_cluster_offset_seconds{cluster="near-fast", instance="a"}', values: 0.0059x20}
      - {series: 'clockskew_ntp_cluster_offset_error_seconds{cluster="near-fast", instance="a"}', values: 0.001x20}
      - {series: 'clockskew_budget_seconds{cluster="near-slow", instance="a"}', values: 0.005x20}
      - {series: 'clockskew_ntp_cluster_offset_seconds{cluster="near-slow", instance="a"}', values: -0.0059x20}
      - {series: 'clockskew_ntp_cluster_offset_error_seconds{cluster="near-slow", instance="a"}', values: 0.001x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: ClockSkewClusterOffTier, exp_alerts: []}
      - eval_time: 11m
        alertname: ClockSkewClusterOffTier
        exp_alerts:
          - exp_labels: {severity: warning, cluster: fast}
            exp_annotations:
              summary: The cluster is at least 5.1ms ahead of the NTP tier
              description: The hosts agree with each other but not with their servers.
              runbook: docs/runbook.md#clockskewclusterofftier
              runbook_url: https://runbooks.example/clockskew#clockskewclusterofftier
          - exp_labels: {severity: warning, cluster: slow}
            exp_annotations:
              summary: The cluster is at least 5.1ms behind the NTP tier
              description: The hosts agree with each other but not with their servers.
              runbook: docs/runbook.md#clockskewclusterofftier
              runbook_url: https://runbooks.example/clockskew#clockskewclusterofftier
