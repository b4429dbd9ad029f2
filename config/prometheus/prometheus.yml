# A complete Prometheus configuration. To extend your own, take the rule files and the job.

global:
  evaluation_interval: 10s
  # Where your copy of docs/runbook.md is, for each alert's `runbook_url`.
  # external_labels:
  #   clockskew_runbook: https://wiki.example/clockskew/runbook.md

rule_files:
  - recording.rules.yml
  - alerts.rules.yml
  # Edit the limits in this file before you load it.
  # - optional.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]

scrape_configs:
  # The rules find missing exporters by this job name.
  - job_name: clockskew
    # The rules work with up to 1m, but a page takes two scrapes.
    scrape_interval: 10s
    static_configs:
      # Every host that stamps writes: database nodes and application hosts.
      - targets: ["localhost:10123"]
        labels:
          # Hosts whose clocks must agree share a value. With one cluster it can be left out.
          cluster: main
