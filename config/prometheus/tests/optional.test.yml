rule_files: [../recording.rules.yml, ../optional.rules.yml]
evaluation_interval: 1m
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.limits]

tests:
  - name: half of a hybrid logical clock's offset warns
    interval: 1m
    input_series:
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="over", instance="a"}', values: 0.255x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="under", instance="a"}', values: 0.245x9}
    alert_rule_test:
      - {eval_time: 2m, alertname: ClockSkewHeadroomLow, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewHeadroomLow
        exp_alerts:
          - exp_labels: {severity: warning, cluster: over, limit: hlc_max_offset}
            exp_annotations:
              summary: Skew leaves 49% of the hlc_max_offset limit
              description: Past that limit, more than the order of writes breaks.
              runbook: docs/runbook.md#clockskewheadroomlow
              runbook_url: https://runbooks.example/clockskew#clockskewheadroomlow

  - name: half of a lease margin warns
    interval: 1m
    input_series:
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="over", instance="a"}', values: 0.51x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="under", instance="a"}', values: 0.49x9}
    promql_expr_test:
      - eval_time: 5m
        expr: group by (cluster) (ALERTS{alertstate="firing", limit="lease_margin"})
        exp_samples:
          - {labels: '{cluster="over"}', value: 1}

  - name: half of Cassandra's internode timeout warns
    interval: 1m
    input_series:
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="over", instance="a"}', values: 1.02x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="under", instance="a"}', values: 0.98x9}
    promql_expr_test:
      - eval_time: 5m
        expr: group by (cluster) (ALERTS{alertstate="firing", limit="cassandra_internode_timeout"})
        exp_samples:
          - {labels: '{cluster="over"}', value: 1}

  - name: half of the five minutes of a signed request warns, in either direction
    interval: 1m
    input_series:
      - {series: 'clockskew_ntp_offset_seconds{cluster="slow", instance="a", server="x"}', values: 154x9}
      - {series: 'clockskew_ntp_offset_error_seconds{cluster="slow", instance="a", server="x"}', values: 1x9}
      - {series: 'clockskew_ntp_offset_seconds{cluster="fast", instance="a", server="x"}', values: -154x9}
      - {series: 'clockskew_ntp_offset_error_seconds{cluster="fast", instance="a", server="x"}', values: 1x9}
      - {series: 'clockskew_ntp_offset_seconds{cluster="near-slow", instance="a", server="x"}', values: 150x9}
      - {series: 'clockskew_ntp_offset_error_seconds{cluster="near-slow", instance="a", server="x"}', values: 1x9}
      - {series: 'clockskew_ntp_offset_seconds{cluster="near-fast", instance="a", server="x"}', values: -150x9}
      - {series: 'clockskew_ntp_offset_error_seconds{cluster="near-fast", instance="a", server="x"}', values: 1x9}
      - {series: 'clockskew_ntp_offset_seconds{cluster="bad-server", instance="a", server="x"}', values: 3600x9}
      - {series: 'clockskew_ntp_offset_error_seconds{cluster="bad-server", instance="a", server="x"}', values: 1x9}
      - {series: 'clockskew_ntp_offset_seconds{cluster="bad-server", instance="a", server="y"}', values: 0x9}
      - {series: 'clockskew_ntp_offset_error_seconds{cluster="bad-server", instance="a", server="y"}', values: 1x9}
    alert_rule_test:
      - eval_time: 5m
        alertname: ClockSkewHeadroomLow
        exp_alerts:
          - exp_labels: {severity: warning, cluster: slow, limit: aws_signed_request}
            exp_annotations:
              summary: Skew leaves 49% of the aws_signed_request limit
              description: Past that limit, more than the order of writes breaks.
              runbook: docs/runbook.md#clockskewheadroomlow
              runbook_url: https://runbooks.example/clockskew#clockskewheadroomlow
          - exp_labels: {severity: warning, cluster: fast, limit: aws_signed_request}
            exp_annotations:
              summary: Skew leaves 49% of the aws_signed_request limit
              description: Past that limit, more than the order of writes breaks.
              runbook: docs/runbook.md#clockskewheadroomlow
              runbook_url: https://runbooks.example/clockskew#clockskewheadroomlow

  - name: the distance from the tier is known without the series of each server
    interval: 1m
    input_series:
      - {series: 'clockskew_node_offset_seconds{cluster="over", instance="a"}', values: 53x9}
      - {series: 'clockskew_node_offset_error_seconds{cluster="over", instance="a"}', values: 1x9}
      - {series: 'clockskew_ntp_cluster_offset_seconds{cluster="over", instance="a"}', values: 100x9}
      - {series: 'clockskew_ntp_cluster_offset_error_seconds{cluster="over", instance="a"}', values: 1x9}
      - {series: 'clockskew_node_offset_seconds{cluster="under", instance="a"}', values: 51x9}
      - {series: 'clockskew_node_offset_error_seconds{cluster="under", instance="a"}', values: 1x9}
      - {series: 'clockskew_ntp_cluster_offset_seconds{cluster="under", instance="a"}', values: 100x9}
      - {series: 'clockskew_ntp_cluster_offset_error_seconds{cluster="under", instance="a"}', values: 1x9}
    promql_expr_test:
      - eval_time: 5m
        expr: group by (cluster) (ALERTS{alertstate="firing", limit="aws_signed_request"})
        exp_samples:
          - {labels: '{cluster="over"}', value: 1}
