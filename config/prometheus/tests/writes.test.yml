rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 10s
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.commit_log, clockskew.skew, clockskew.writes]

tests:
  - name: future writes page when they keep coming, until five minutes after the last
    interval: 10s
    input_series:
      - {series: 'clockskew_writes_future_total{instance="a", keyspace="shop", table="cart"}', values: _x6 10+10x3 40x23 41x40}
      - {series: 'clockskew_writes_future_total{instance="b", keyspace="shop", table="cart"}', values: _x6 10+10x3 40x64}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", keyspace="shop", table="cart"}', values: _x6 0.03x45}
    alert_rule_test:
      - {eval_time: 70s, alertname: ClockSkewWriterAhead, exp_alerts: []}
      - eval_time: 90s
        alertname: ClockSkewWriterAhead
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: A writer to shop.cart is 30ms ahead
              description: Writes keep arriving with timestamps in the future, and any later write to their cells is lost until then. Look for a client that runs no exporter.
              runbook: docs/runbook.md#clockskewwriterahead
              runbook_url: https://runbooks.example/clockskew#clockskewwriterahead
      - eval_time: 10m
        alertname: ClockSkewWriterAhead
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: A writer to shop.cart is 30ms ahead
              description: Writes keep arriving with timestamps in the future, and any later write to their cells is lost until then. Look for a client that runs no exporter.
              runbook: docs/runbook.md#clockskewwriterahead
              runbook_url: https://runbooks.example/clockskew#clockskewwriterahead
      - {eval_time: 11m, alertname: ClockSkewWriterAhead, exp_alerts: []}

  - name: one blip of future writes does not page
    interval: 10s
    input_series:
      - {series: 'clockskew_writes_future_total{instance="a", keyspace="shop", table="cart"}', values: 5x40 50 90x20}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", keyspace="shop", table="cart"}', values: _x41 4.3x15}
    alert_rule_test:
      - {eval_time: 7m, alertname: ClockSkewWriterAhead, exp_alerts: []}
      - {eval_time: 8m, alertname: ClockSkewWriterAhead, exp_alerts: []}

  - name: future writes that a page for a clock explains do not page again
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x90}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0 0 0 0.03x20 0x66}
      - {series: 'clockskew_writes_future_total{instance="a", keyspace="shop", table="cart"}', values: _x3 10+10x20 210x66}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", keyspace="shop", table="cart"}', values: 0.03x50}
    alert_rule_test:
      - {eval_time: 1m, alertname: ClockSkewWriterAhead, exp_alerts: []}
      - {eval_time: 3m, alertname: ClockSkewWriterAhead, exp_alerts: []}
      - {eval_time: 6m, alertname: ClockSkewWriterAhead, exp_alerts: []}
      - {eval_time: 8m, alertname: ClockSkewWriterAhead, exp_alerts: []}
      - {eval_time: 11m, alertname: ClockSkewWriterAhead, exp_alerts: []}
