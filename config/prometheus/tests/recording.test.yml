# Spreads are compared in whole microseconds.
rule_files: [../recording.rules.yml]
evaluation_interval: 10s
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.bounds]

tests:
  - name: instances are compared through a common reference
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-1", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-2", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="d"}', values: 0.0019x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-1", id="d"}', values: 0.0021x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-2", id="d"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="d"}', values: -0.0009x9}
      - {series: 'clockskew_offset_spread_seconds{instance="app-1"}', values: 0.002x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{}', value: 2800}]
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: [{labels: '{}', value: 3200}]
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:max)
        exp_samples: [{labels: '{}', value: 2800}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples: [{labels: '{}', value: 1}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{}', value: 0}]

  - name: without a common reference the verdict is unknown
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-1", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-2", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="d"}', values: 0.0019x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-1", id="d"}', values: 0.0021x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-2", id="e"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="e"}', values: -0.0009x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{}', value: 1900}]
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: []
      - eval_time: 90s
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples: [{labels: '{}', value: 0.5}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{}', value: 1}]

  - name: a node that cannot tell, as when a peer is an ordinary NTP server, leaves the verdict unknown
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-1", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-2", scope="cluster"}', values: 1x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="d"}', values: 0.0019x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-1", id="d"}', values: 0.0021x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-2", id="d"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="d"}', values: -0.0009x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: [{labels: '{}', value: 3200}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples: [{labels: '{}', value: 1}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{}', value: 1}]

  - name: hosts that are each within budget of their peers need not be of each other
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="a", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="a"}', values: 0.002x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="a"}', values: 0.003x9}
      - {series: 'clockskew_budget_seconds{instance="b"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="b", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="b"}', values: 0.002x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="b"}', values: 0.003x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="a", id="d"}', values: 0.002x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="a", id="d"}', values: 0.003x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="b", id="d"}', values: -0.003x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="b", id="d"}', values: -0.002x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: [{labels: '{}', value: 6000}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{}', value: 1}]

  - name: a target that cannot be scraped leaves the verdict unknown
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-1", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-2", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="d"}', values: 0.0019x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-1", id="d"}', values: 0.0021x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-2", id="d"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="d"}', values: -0.0009x9}
      - {series: 'up{job="clockskew", instance="app-3"}', values: 0x9}
    promql_expr_test:
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{}', value: 1}]

  - name: a reference that restarts is lost only while its ids differ
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-1", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_budget_seconds{instance="app-2"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-2", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-2"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-2"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="old"}', values: 0.0019x5 stale}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="new"}', values: _x6 0.0019x3}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="old"}', values: -0.0009x2 stale}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="new"}', values: _x3 -0.0009x6}
    promql_expr_test:
      - eval_time: 20s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{}', value: 2800}]
      - eval_time: 50s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{}', value: 1900}]
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{}', value: 2800}]

  - name: an exporter scraped by two jobs counts once
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{job="clockskew", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{job="clockskew", instance="a", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{job="clockskew", instance="a"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{job="clockskew", instance="a"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{job="clockskew", instance="a", id="b"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{job="clockskew", instance="a", id="b"}', values: -0.0009x9}
      - {series: 'clockskew_budget_seconds{job="pods", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{job="pods", instance="a", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{job="pods", instance="a"}', values: 0.0009x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{job="pods", instance="a"}', values: 0.0011x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{job="pods", instance="a", id="b"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{job="pods", instance="a", id="b"}', values: -0.0009x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{}', value: 900}]
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:upper_bound)
        exp_samples: [{labels: '{}', value: 1100}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples: [{labels: '{}', value: 1}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{}', value: 0}]

  - name: clusters that share a reference are not compared with each other
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="east", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{cluster="east", instance="a", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="east", instance="a"}', values: 0.003x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{cluster="east", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="east", instance="a", id="d"}', values: 0.003x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="east", instance="a", id="d"}', values: 0.005x9}
      - {series: 'clockskew_budget_seconds{cluster="west", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{cluster="west", instance="a", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{cluster="west", instance="a"}', values: 0.003x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{cluster="west", instance="a"}', values: 0.005x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{cluster="west", instance="a", id="d"}', values: -0.005x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{cluster="west", instance="a", id="d"}', values: -0.003x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * cluster:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{cluster="east"}', value: 3000}, {labels: '{cluster="west"}', value: 3000}]

  - name: a cluster whose exporters are all down is unknown
    interval: 10s
    input_series:
      - {series: 'up{job="clockskew", cluster="east", instance="a"}', values: 0x9}
    promql_expr_test:
      - eval_time: 90s
        expr: 1 * cluster:clockskew_verdict:code
        exp_samples: [{labels: '{cluster="east"}', value: 1}]
      - eval_time: 90s
        expr: 1 * cluster:clockskew_coverage:ratio
        exp_samples: [{labels: '{cluster="east"}', value: 0}]

  - name: a target that goes down leaves only its own zone unknown
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a-1"}', values: 0.005x12}
      - {series: 'clockskew_zone_info{instance="a-1", clock_zone="a"}', values: 1x12}
      - {series: 'clockskew_verdict_code{instance="a-1", scope="zone"}', values: 0x12}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="a-1", clock_zone="a", id="a"}', values: 0x12}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="a-1", clock_zone="a", id="a"}', values: 0.0001x12}
      - {series: 'clockskew_budget_seconds{instance="b-1"}', values: 0.005x12}
      - {series: 'clockskew_zone_info{instance="b-1", clock_zone="b"}', values: 1x12}
      - {series: 'clockskew_verdict_code{instance="b-1", scope="zone"}', values: 0x12}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="b-1", clock_zone="b", id="b"}', values: 0x12}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="b-1", clock_zone="b", id="b"}', values: 0.0001x12}
      - {series: 'clockskew_budget_seconds{instance="b-2"}', values: 0.005x5 stale}
      - {series: 'clockskew_zone_info{instance="b-2", clock_zone="b"}', values: 1x5 stale}
      - {series: 'clockskew_verdict_code{instance="b-2", scope="zone"}', values: 0x5 stale}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="b-2", clock_zone="b", id="b"}', values: 0x5 stale}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="b-2", clock_zone="b", id="b"}', values: 0.0001x5 stale}
      - {series: 'up{job="clockskew", instance="b-2"}', values: 1x5 0x6}
    promql_expr_test:
      - eval_time: 50s
        expr: 1 * cluster_zone:clockskew_verdict:code
        exp_samples: [{labels: '{clock_zone="a"}', value: 0}, {labels: '{clock_zone="b"}', value: 0}]
      - eval_time: 2m
        expr: 1 * cluster_zone:clockskew_verdict:code
        exp_samples: [{labels: '{clock_zone="a"}', value: 0}, {labels: '{clock_zone="b"}', value: 1}]

  - name: the series of each instance keep their labels
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="app-1"}', values: 0.005x9}
      - {series: 'clockskew_verdict_code{instance="app-1", scope="cluster"}', values: 0x9}
      - {series: 'clockskew_offset_spread_lower_bound_seconds{instance="app-1"}', values: 0.0019x9}
      - {series: 'clockskew_offset_spread_upper_bound_seconds{instance="app-1"}', values: 0.0021x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-1", id="d"}', values: 0.0019x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-1", id="d"}', values: 0.0021x9}
      - {series: 'clockskew_reference_offset_lower_bound_seconds{instance="app-2", id="d"}', values: -0.0011x9}
      - {series: 'clockskew_reference_offset_upper_bound_seconds{instance="app-2", id="d"}', values: -0.0009x9}
      - {series: 'clockskew_peer_info{instance="app-1", peer="db", id="d"}', values: 1x9}
    promql_expr_test:
      - eval_time: 90s
        expr: round(1e6 * instance:clockskew_offset_spread_seconds:lower_bound)
        exp_samples: [{labels: '{instance="app-1"}', value: 1900}]
      - eval_time: 90s
        expr: round(1e6 * instance_id:clockskew_offset_seconds:lower_bound)
        exp_samples: [{labels: '{instance="app-1", peer="db", id="d"}', value: 1900}, {labels: '{instance="app-2", id="d"}', value: -1100}]
      - eval_time: 90s
        expr: round(1e6 * instance_id:clockskew_offset_seconds:upper_bound)
        exp_samples: [{labels: '{instance="app-1", peer="db", id="d"}', value: 2100}, {labels: '{instance="app-2", id="d"}', value: -900}]
