global:
  evaluation_interval: 10s

rule_files:
  - clockskew/recording.rules.yml
  - clockskew/alerts.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: clockskew
    scrape_interval: 10s
    static_configs:
      - targets: ["node-1:10123", "node-2:10123", "node-3:10123"]
        labels:
          cluster: compose
