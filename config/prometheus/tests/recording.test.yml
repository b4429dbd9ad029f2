# Spreads are compared in whole microseconds.
rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 10s
group_eval_order: [clockskew.fleet]

tests:
  - name: instances are compared through an id, however they spell its name
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_relative_skew_seconds{instance="app-1", peer="db"}', values: -0.002x9}
      - {series: 'clockskew_relative_skew_seconds{instance="app-2", peer="db.example"}', values: 0.001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="app-1", peer="db"}', values: 0.0001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="app-2", peer="db.example"}', values: 0.0001x9}
      - {series: 'clockskew_offset_spread_seconds{instance="app-1"}', values: 0.002x9}
      - {series: 'clockskew_peer_info{instance="app-1", peer="db", id="d"}', values: 1x9}
      - {series: 'clockskew_peer_info{instance="app-2", peer="db.example", id="d"}', values: 1x9}
    promql_expr_test:
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{}', value: 2800}
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples:
          - {labels: '{}', value: 3200}
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:max)
        exp_samples:
          - {labels: '{}', value: 2800}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples:
          - {labels: '{}', value: 1}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 0}

  - name: one name for two hosts joins nothing, and leaves the verdict unknown
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_relative_skew_seconds{instance="app-1", peer="db"}', values: -0.002x9}
      - {series: 'clockskew_relative_skew_seconds{instance="app-2", peer="db"}', values: 0.001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="app-1", peer="db"}', values: 0.0001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="app-2", peer="db"}', values: 0.0001x9}
      - {series: 'clockskew_peer_info{instance="app-1", peer="db", id="d"}', values: 1x9}
      - {series: 'clockskew_peer_info{instance="app-2", peer="db", id="e"}', values: 1x9}
    promql_expr_test:
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{}', value: 1900}
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: []
      - eval_time: 1m
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples:
          - {labels: '{}', value: 0.5}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 1}

  - name: an ordinary NTP server is no reference
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_budget_seconds{instance="b"}', values: 0.005x9}
      - {series: 'clockskew_node_info{instance="a", id="a"}', values: 1x9}
      - {series: 'clockskew_node_info{instance="b", id="b"}', values: 1x9}
      - {series: 'clockskew_relative_skew_seconds{instance="a", peer="ntp"}', values: -0.2x9}
      - {series: 'clockskew_relative_skew_seconds{instance="b", peer="ntp"}', values: 0.2x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="a", peer="ntp"}', values: 0.0001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="b", peer="ntp"}', values: 0.0001x9}
    promql_expr_test:
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: []
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: []
      - eval_time: 1m
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples:
          - {labels: '{}', value: 0}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 1}

  - name: a reference that restarts is lost only while its ids differ
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_relative_skew_seconds{instance="app-1", peer="db"}', values: -0.002x9}
      - {series: 'clockskew_relative_skew_seconds{instance="app-2", peer="db"}', values: 0.001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="app-1", peer="db"}', values: 0.0001x9}
      - {series: 'clockskew_relative_skew_error_seconds{instance="app-2", peer="db"}', values: 0.0001x9}
      # Without a stale marker, app-1 has both ids at once.
      - {series: 'clockskew_peer_info{instance="app-1", peer="db", id="old"}', values: 1x3}
      - {series: 'clockskew_peer_info{instance="app-1", peer="db", id="new"}', values: _x4 1x5}
      - {series: 'clockskew_peer_info{instance="app-2", peer="db", id="old"}', values: 1x2 stale}
      - {series: 'clockskew_peer_info{instance="app-2", peer="db", id="new"}', values: _x3 1x6}
    promql_expr_test:
      - eval_time: 20s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{}', value: 2800}
      - eval_time: 30s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{}', value: 1900}
      - eval_time: 40s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{}', value: 2800}

  - name: an exporter scraped by two jobs counts once
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{job="clockskew", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_node_info{job="clockskew", instance="a", id="a"}', values: 1x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{job="clockskew", instance="a"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{job="clockskew", instance="a"}', values: 0.0011x9}
      - {series: 'clockskew_relative_skew_seconds{job="clockskew", instance="a", peer="b"}', values: 0.001x9}
      - {series: 'clockskew_relative_skew_error_seconds{job="clockskew", instance="a", peer="b"}', values: 0.0001x9}
      - {series: 'clockskew_peer_info{job="clockskew", instance="a", peer="b", id="b"}', values: 1x9}
      - {series: 'clockskew_budget_seconds{job="pods", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_node_info{job="pods", instance="a", id="a"}', values: 1x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{job="pods", instance="a"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{job="pods", instance="a"}', values: 0.0011x9}
      - {series: 'clockskew_relative_skew_seconds{job="pods", instance="a", peer="b"}', values: 0.001x9}
      - {series: 'clockskew_relative_skew_error_seconds{job="pods", instance="a", peer="b"}', values: 0.0001x9}
      - {series: 'clockskew_peer_info{job="pods", instance="a", peer="b", id="b"}', values: 1x9}
    promql_expr_test:
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{}', value: 900}
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples:
          - {labels: '{}', value: 1100}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples:
          - {labels: '{}', value: 1}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 0}

  - name: clusters that share a reference are not compared with each other
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="east", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="east", instance="a"}', values: 0.003x9}
      - {series: 'clockskew_relative_skew_seconds{cluster="east", instance="a", peer="db"}', values: 0.004x9}
      - {series: 'clockskew_relative_skew_error_seconds{cluster="east", instance="a", peer="db"}', values: 0.001x9}
      - {series: 'clockskew_peer_info{cluster="east", instance="a", peer="db", id="d"}', values: 1x9}
      - {series: 'clockskew_budget_seconds{cluster="west", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="west", instance="a"}', values: 0.003x9}
      - {series: 'clockskew_relative_skew_seconds{cluster="west", instance="a", peer="db"}', values: -0.004x9}
      - {series: 'clockskew_relative_skew_error_seconds{cluster="west", instance="a", peer="db"}', values: 0.001x9}
      - {series: 'clockskew_peer_info{cluster="west", instance="a", peer="db", id="d"}', values: 1x9}
    promql_expr_test:
      - eval_time: 1m
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples:
          - {labels: '{cluster="east"}', value: 3000}
          - {labels: '{cluster="west"}', value: 3000}

  - name: within budget needs a proof and every clock measured
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_node_info{instance="a", id="a"}', values: 1x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="a"}', values: 0.0049 0.0049 0.0051 0.0049x6}
      - {series: 'clockskew_peers{instance="a", state="down"}', values: 0 0 0 1 0x5}
      - {series: 'up{job="clockskew", instance="b"}', values: _x5 0x4}
    promql_expr_test:
      - eval_time: 10s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 0}
      - eval_time: 20s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 1}
      - eval_time: 30s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 1}
      - eval_time: 40s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 0}
      - eval_time: 50s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{}', value: 1}

  - name: a cluster whose exporters are all down is unknown
    interval: 10s
    input_series:
      - {series: 'up{job="clockskew", cluster="east", instance="a"}', values: 0x9}
    promql_expr_test:
      - eval_time: 1m
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples:
          - {labels: '{cluster="east"}', value: 1}
      - eval_time: 1m
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples:
          - {labels: '{cluster="east"}', value: 0}
