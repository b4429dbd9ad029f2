rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 1m
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.settings]

tests:
  - name: budgets may differ between clusters but not within one
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="mixed", instance="a"}', values: 0.005x30}
      - {series: 'clockskew_budget_seconds{cluster="mixed", instance="b"}', values: 0.01x30}
      - {series: 'clockskew_budget_seconds{cluster="same", instance="a"}', values: 0.02x30}
      - {series: 'clockskew_budget_seconds{cluster="same", instance="b"}', values: 0.02x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: ClockSkewBudgetsDiffer, exp_alerts: []}
      - eval_time: 30m
        alertname: ClockSkewBudgetsDiffer
        exp_alerts:
          - exp_labels: {severity: warning, cluster: mixed}
            exp_annotations:
              summary: Budgets differ within the cluster, up to 10ms
              description: The rules use the lowest, while each exporter votes with its own.
              runbook: docs/runbook.md#clockskewbudgetsdiffer
              runbook_url: https://runbooks.example/clockskew#clockskewbudgetsdiffer

  - name: a simulated offset left on warns
    interval: 1m
    input_series:
      - {series: 'clockskew_simulated_offset_seconds{instance="fast"}', values: 0.2x30}
      - {series: 'clockskew_simulated_offset_seconds{instance="slow"}', values: -0.2x30}
      - {series: 'clockskew_simulated_offset_seconds{instance="real"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: ClockSkewSimulatedOffset, exp_alerts: []}
      - eval_time: 30m
        alertname: ClockSkewSimulatedOffset
        exp_alerts:
          - exp_labels: {severity: warning, instance: fast}
            exp_annotations:
              summary: fast still simulates an offset of 200ms
              description: It runs with --simulate-offset, so its readings are not those of its clock.
              runbook: docs/runbook.md#clockskewsimulatedoffset
              runbook_url: https://runbooks.example/clockskew#clockskewsimulatedoffset
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations:
              summary: slow still simulates an offset of -200ms
              description: It runs with --simulate-offset, so its readings are not those of its clock.
              runbook: docs/runbook.md#clockskewsimulatedoffset
              runbook_url: https://runbooks.example/clockskew#clockskewsimulatedoffset

  - name: a refused reload warns
    interval: 1m
    input_series:
      - {series: 'clockskew_config_last_reload_successful{instance="a"}', values: 0x10}
      - {series: 'clockskew_config_last_reload_successful{instance="b"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: ClockSkewReloadFailed, exp_alerts: []}
      - eval_time: 10m
        alertname: ClockSkewReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a refused its new configuration
              description: It runs on the old one, and will not start again until the file is fixed.
              runbook: docs/runbook.md#clockskewreloadfailed
              runbook_url: https://runbooks.example/clockskew#clockskewreloadfailed

  - name: a failing discovery source warns once
    interval: 1m
    input_series:
      - {series: 'clockskew_discovery_up{instance="a", mechanism="dns", source="db.example"}', values: 0x15}
      - {series: 'clockskew_discovery_up{instance="b", mechanism="dns", source="db.example"}', values: 0x15}
      - {series: 'clockskew_discovery_up{instance="a", mechanism="file", source="peers.json"}', values: 1x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: ClockSkewDiscoveryFailing, exp_alerts: []}
      - eval_time: 15m
        alertname: ClockSkewDiscoveryFailing
        exp_alerts:
          - exp_labels: {severity: warning, mechanism: dns, source: db.example}
            exp_annotations:
              summary: Peer discovery from db.example fails on 2 hosts
              description: The last good list is in use, so new peers are not probed.
              runbook: docs/runbook.md#clockskewdiscoveryfailing
              runbook_url: https://runbooks.example/clockskew#clockskewdiscoveryfailing

  - name: a panic warns until the exporter is restarted
    interval: 1m
    input_series:
      - {series: 'clockskew_panics_total{instance="a"}', values: 0 1 1 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: ClockSkewExporterPanicked, exp_alerts: []}
      - eval_time: 2m
        alertname: ClockSkewExporterPanicked
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A part of the exporter on a has panicked
              description: That is a bug. The part was restarted, and the log says where it failed.
              runbook: docs/runbook.md#clockskewexporterpanicked
              runbook_url: https://runbooks.example/clockskew#clockskewexporterpanicked
      - {eval_time: 3m, alertname: ClockSkewExporterPanicked, exp_alerts: []}
