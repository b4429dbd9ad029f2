rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 10s
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.skew, clockskew.hosts]

tests:
  - name: a lead that outlasts a backward step pages
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x20}
      - {series: 'clockskew_future_timestamp_seconds{instance="hour", cause="step_back"}', values: 3600-10x20}
      - {series: 'clockskew_future_timestamp_seconds{instance="over", cause="step_back"}', values: 0.0051x20}
      - {series: 'clockskew_future_timestamp_seconds{instance="under", cause="step_back"}', values: 0.0049x20}
      - {series: 'clockskew_future_timestamp_seconds{instance="caught-up", cause="step_back"}', values: 30 20 10 0x17}
      - {series: 'clockskew_future_timestamp_seconds{instance="fast", cause="ahead"}', values: 3600x20}
    alert_rule_test:
      - {eval_time: 50s, alertname: ClockSkewStampingAhead, exp_alerts: []}
      - eval_time: 80s
        alertname: ClockSkewStampingAhead
        exp_alerts:
          - exp_labels: {severity: critical, instance: hour}
            exp_annotations:
              summary: hour still stamps writes 58m 40s ahead
              description: Its clock stepped back, and running processes keep stamping from the old time. Restart them.
              runbook: docs/runbook.md#clockskewstampingahead
              runbook_url: https://runbooks.example/clockskew#clockskewstampingahead
          - exp_labels: {severity: critical, instance: over}
            exp_annotations:
              summary: over still stamps writes 5.1ms ahead
              description: Its clock stepped back, and running processes keep stamping from the old time. Restart them.
              runbook: docs/runbook.md#clockskewstampingahead
              runbook_url: https://runbooks.example/clockskew#clockskewstampingahead

  - name: a clock that drifts at 50 ppm is warned of before it is over budget
    interval: 10s
    input_series:
      - {series: 'clockskew_node_time_to_budget_seconds{instance="drifting"}', values: _x4 60-10x6}
      - {series: 'clockskew_node_time_to_budget_seconds{instance="soon"}', values: 899x10}
      - {series: 'clockskew_node_time_to_budget_seconds{instance="later"}', values: 901x10}
      - {series: 'clockskew_node_time_to_budget_seconds{instance="already"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 30s, alertname: ClockSkewBudgetForecast, exp_alerts: []}
      - eval_time: 80s
        alertname: ClockSkewBudgetForecast
        exp_alerts:
          - exp_labels: {severity: warning, instance: drifting}
            exp_annotations:
              summary: drifting will be over budget in 20s
              description: Its clock is drifting away from most of its peers.
              runbook: docs/runbook.md#clockskewbudgetforecast
              runbook_url: https://runbooks.example/clockskew#clockskewbudgetforecast
          - exp_labels: {severity: warning, instance: soon}
            exp_annotations:
              summary: soon will be over budget in 14m 59s
              description: Its clock is drifting away from most of its peers.
              runbook: docs/runbook.md#clockskewbudgetforecast
              runbook_url: https://runbooks.example/clockskew#clockskewbudgetforecast

  - name: wander that looks like drift for half a minute at a time does not warn
    interval: 10s
    input_series:
      - {series: 'clockskew_node_time_to_budget_seconds{instance="a"}', values: 600x3 stale _x6 600x3 stale _x6 600x3 stale}
    promql_expr_test:
      - eval_time: 5m
        expr: group by (alertstate) (max_over_time(ALERTS{alertname="ClockSkewBudgetForecast"}[10m]))
        exp_samples: [{labels: '{alertstate="pending"}', value: 1}]

  - name: a step in either direction warns for five minutes
    interval: 10s
    input_series:
      - {series: 'clockskew_clock_steps_total{instance="a", direction="forward"}', values: 0 1x40}
      - {series: 'clockskew_clock_last_step_seconds{instance="a"}', values: _ 4.3x40}
      - {series: 'clockskew_clock_steps_total{instance="b", direction="backward"}', values: 0 1x40}
      - {series: 'clockskew_clock_last_step_seconds{instance="b"}', values: _ -1x40}
      - {series: 'clockskew_clock_steps_total{instance="long-ago", direction="forward"}', values: 3x41}
      - {series: 'clockskew_clock_last_step_seconds{instance="long-ago"}', values: 2x41}
      - {series: 'clockskew_clock_steps_total{instance="restarted", direction="forward"}', values: 3 0x40}
      - {series: 'clockskew_clock_last_step_seconds{instance="restarted"}', values: 2 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: ClockSkewStep, exp_alerts: []}
      - eval_time: 2m
        alertname: ClockSkewStep
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a stepped its clock 4.3s forward
              description: The clock was set in the last five minutes. The size is that of the last step.
              runbook: docs/runbook.md#clockskewstep
              runbook_url: https://runbooks.example/clockskew#clockskewstep
          - exp_labels: {severity: warning, instance: b}
            exp_annotations:
              summary: b stepped its clock 1s back
              description: The clock was set in the last five minutes. The size is that of the last step.
              runbook: docs/runbook.md#clockskewstep
              runbook_url: https://runbooks.example/clockskew#clockskewstep
      - {eval_time: 6m, alertname: ClockSkewStep, exp_alerts: []}

  - name: a jump of over half the budget warns unless a step explains it
    interval: 10s
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x40}
      - {series: 'clockskew_node_jumps_total{instance="forward"}', values: 0 1x40}
      - {series: 'clockskew_node_last_jump_seconds{instance="forward"}', values: _ 0.0026x40}
      - {series: 'clockskew_node_jumps_total{instance="paused"}', values: 0 1x40}
      - {series: 'clockskew_node_last_jump_seconds{instance="paused"}', values: _ -0.0026x40}
      - {series: 'clockskew_node_jumps_total{instance="small-forward"}', values: 0 1x40}
      - {series: 'clockskew_node_last_jump_seconds{instance="small-forward"}', values: _ 0.0024x40}
      - {series: 'clockskew_node_jumps_total{instance="small-back"}', values: 0 1x40}
      - {series: 'clockskew_node_last_jump_seconds{instance="small-back"}', values: _ -0.0024x40}
      - {series: 'clockskew_node_jumps_total{instance="stepped"}', values: 0 1x40}
      - {series: 'clockskew_node_last_jump_seconds{instance="stepped"}', values: _ 1x40}
      - {series: 'clockskew_clock_steps_total{instance="stepped", direction="forward"}', values: 0 1x40}
    alert_rule_test:
      - eval_time: 2m
        alertname: ClockSkewJump
        exp_alerts:
          - exp_labels: {severity: warning, instance: forward}
            exp_annotations:
              summary: forward jumped 2.6ms forward
              description: It moved against all its peers at once without being set, as a paused VM does.
              runbook: docs/runbook.md#clockskewjump
              runbook_url: https://runbooks.example/clockskew#clockskewjump
          - exp_labels: {severity: warning, instance: paused}
            exp_annotations:
              summary: paused jumped 2.6ms back
              description: It moved against all its peers at once without being set, as a paused VM does.
              runbook: docs/runbook.md#clockskewjump
              runbook_url: https://runbooks.example/clockskew#clockskewjump
      - {eval_time: 6m, alertname: ClockSkewJump, exp_alerts: []}

  - name: a dead time daemon warns
    interval: 10s
    input_series:
      - {series: 'clockskew_time_daemon_up{instance="dead"}', values: 0x20}
      - {series: 'clockskew_time_daemon_up{instance="alive"}', values: 1x20}
      - {series: 'clockskew_time_daemon_up{instance="restarted"}', values: 0x5 1x14}
    alert_rule_test:
      - {eval_time: 110s, alertname: ClockSkewTimeDaemonDown, exp_alerts: []}
      - eval_time: 2m
        alertname: ClockSkewTimeDaemonDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: dead}
            exp_annotations:
              summary: Nothing steers the clock of dead
              description: Its time daemon has stopped or lost its sources, so the clock will drift.
              runbook: docs/runbook.md#clockskewtimedaemondown
              runbook_url: https://runbooks.example/clockskew#clockskewtimedaemondown
