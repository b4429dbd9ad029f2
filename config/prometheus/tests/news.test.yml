rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 10s
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.bounds, clockskew.evidence, clockskew.skew, clockskew.news]

tests:
  - name: a second host is news, and both descriptions give each likely cause
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x16}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.2x16}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="b"}', values: 0.2x16}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: _x6 -0.02x10}
      - {series: 'clockskew_likely_cause_info{instance="c", cause="daemon_dead"}', values: _x10 1 stale}
      - {series: 'clockskew_likely_cause_info{instance="c", cause="stepped"}', values: _x11 1 stale}
      - {series: 'clockskew_likely_cause_info{instance="c", cause="paused"}', values: _x12 1 stale}
      - {series: 'clockskew_likely_cause_info{instance="c", cause="other_server", source="10.0.0.9"}', values: _x13 1 stale}
      - {series: 'clockskew_likely_cause_info{instance="c", cause="server_wrong", source="10.0.0.9"}', values: _x14 1 stale}
      - {series: 'clockskew_likely_cause_info{instance="c", cause="slewing"}', values: _x15 1 stale}
      - {series: 'clockskew_recovery_seconds{instance="c"}', values: _x12 199.2 stale _ 199.2}
    alert_rule_test:
      - {eval_time: 70s, alertname: ClockSkewSecondFault, exp_alerts: []}
      - eval_time: 100s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 200ms ahead, c is 20ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. Likely cause on c: its time daemon has stopped correcting it."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - eval_time: 100s
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms behind
              description: "The page that was already open did not name this host. Likely cause on c: its time daemon has stopped correcting it."
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault
      - eval_time: 110s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 200ms ahead, c is 20ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. Likely cause on c: its clock was stepped."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - eval_time: 110s
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms behind
              description: "The page that was already open did not name this host. Likely cause on c: its clock was stepped."
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault
      - eval_time: 120s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 200ms ahead, c is 20ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. Likely cause on c: it was paused, as a VM is. It should be within budget in 3m 20s."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - eval_time: 120s
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms behind
              description: "The page that was already open did not name this host. Likely cause on c: it was paused, as a VM is. It should be within budget in 3m 20s."
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault
      - eval_time: 130s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 200ms ahead, c is 20ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. Likely cause on c: it follows 10.0.0.9, and its peers keep the time of other servers."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - eval_time: 130s
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms behind
              description: "The page that was already open did not name this host. Likely cause on c: it follows 10.0.0.9, and its peers keep the time of other servers."
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault
      - eval_time: 140s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 200ms ahead, c is 20ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. Likely cause on c: its server 10.0.0.9 is wrong."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - eval_time: 140s
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms behind
              description: "The page that was already open did not name this host. Likely cause on c: its server 10.0.0.9 is wrong."
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault
      - eval_time: 150s
        alertname: ClockSkewOverBudget
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: b is 200ms ahead, c is 20ms behind
              description: "Clocks are proven at least 200ms apart, against a budget of 5ms. A later write can lose to an earlier one. Likely cause on c: it is still slewing back. It should be within budget in 3m 20s."
              runbook: docs/runbook.md#clockskewoverbudget
              runbook_url: https://runbooks.example/clockskew#clockskewoverbudget
      - eval_time: 150s
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms behind
              description: "The page that was already open did not name this host. Likely cause on c: it is still slewing back. It should be within budget in 3m 20s."
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault

  - name: a host that has been right for five minutes is news again
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x60}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.2x60}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="b"}', values: 0.2x60}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: 0.02x5 stale _x9 0.02x3 stale _x34 0.02x5}
    alert_rule_test:
      - {eval_time: 190s, alertname: ClockSkewSecondFault, exp_alerts: []}
      - eval_time: 10m
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms ahead
              description: The page that was already open did not name this host.
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault

  - name: a first name that is far from the size that paged is news
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x12}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.1x12}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: _x6 0.02x6}
    alert_rule_test:
      - eval_time: 2m
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: host, instance: c}
            exp_annotations:
              summary: c is now 20ms ahead
              description: The page that was already open did not name this host.
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault

  - name: a zone that leaves its tier well into the page for a host is news
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x45}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.2x45}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: 0.2x45}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{instance="a-1", clock_zone="a"}', values: 0x45}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{instance="a-1", clock_zone="a"}', values: 0x45}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{instance="b-1", clock_zone="b"}', values: 0x24 0.02x20}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{instance="b-1", clock_zone="b"}', values: 0x24 0.02x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewSecondFault, exp_alerts: []}
      - eval_time: 7m
        alertname: ClockSkewSecondFault
        exp_alerts:
          - exp_labels: {severity: critical, fault: zone, clock_zone: b}
            exp_annotations:
              summary: Zone b is now off its NTP servers
              description: The page that was already open is for a single host.
              runbook: docs/runbook.md#clockskewsecondfault
              runbook_url: https://runbooks.example/clockskew#clockskewsecondfault

  - name: a zone that left its tier with the page is not
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x30}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.2x30}
      - {series: 'clockskew_node_outlier_offset_seconds{instance="c"}', values: 0.2x30}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{instance="a-1", clock_zone="a"}', values: 0x30}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{instance="a-1", clock_zone="a"}', values: 0x30}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{instance="b-1", clock_zone="b"}', values: 0.02x30}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{instance="b-1", clock_zone="b"}', values: 0.02x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: ClockSkewSecondFault, exp_alerts: []}

  - name: five times the spread that paged is news, until the page resolves
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x30}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.01x5 0.049x5 0.051x5 0x12}
    alert_rule_test:
      - {eval_time: 110s, alertname: ClockSkewMuchWorse, exp_alerts: []}
      - eval_time: 170s
        alertname: ClockSkewMuchWorse
        exp_alerts:
          - exp_labels: {severity: critical, factor: "5"}
            exp_annotations:
              summary: The skew has grown from 10ms to 51ms
              description: The proven spread has reached over 5 times that of the page which is already open.
              runbook: docs/runbook.md#clockskewmuchworse
              runbook_url: https://runbooks.example/clockskew#clockskewmuchworse
      - {eval_time: 270s, alertname: ClockSkewMuchWorse, exp_alerts: []}

  - name: a zone's page stays open while its servers are silent
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x40}
      - {series: 'clockskew_zone_info{instance="a-1", clock_zone="a"}', values: 1x40}
      - {series: 'clockskew_zone_info{instance="b-1", clock_zone="b"}', values: 1x40}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{instance="a-1", clock_zone="a"}', values: 0x40}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{instance="a-1", clock_zone="a"}', values: 0x40}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{instance="b-1", clock_zone="b"}', values: 0.02x9 stale _x19 0x10}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{instance="b-1", clock_zone="b"}', values: 0.02x9 stale _x19 0x10}
    alert_rule_test:
      - eval_time: 290s
        alertname: ClockSkewZoneOffTier
        exp_alerts:
          - exp_labels: {severity: critical, clock_zone: b}
            exp_annotations:
              summary: Zone b is at least 20ms ahead of its NTP servers
              description: If each zone's servers are as good as they claim, it is over budget against another zone. That was its last reading. The evidence is lost, so this page stays open until there is more, for an hour at most.
              runbook: docs/runbook.md#clockskewzoneofftier
              runbook_url: https://runbooks.example/clockskew#clockskewzoneofftier
      - {eval_time: 6m, alertname: ClockSkewZoneOffTier, exp_alerts: []}
